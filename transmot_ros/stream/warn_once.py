"""Warnings that are given once, however many messages cause them."""

import re
from collections.abc import Callable

# Warnings quote their input, so new kinds could come for ever. This is several times the number in the source.
_MAX_KINDS = 200


class WarnOnce:
    """Passes on the first warning of each kind. Warnings that differ only in their numbers are one kind."""

    def __init__(self, log: Callable[[str], object]) -> None:
        self._log = log
        self._logged: set[str] = set()

    def __call__(self, warning: str) -> None:
        kind = re.sub(r"-?[\d.]+", "", warning)
        if kind not in self._logged and len(self._logged) < _MAX_KINDS:
            self._logged.add(kind)
            self._log(warning)
