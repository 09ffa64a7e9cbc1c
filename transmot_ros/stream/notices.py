"""Warnings that are given once, however many messages cause them."""

import re
from collections.abc import Callable

_MOST_KINDS = 200  # quoted input could make new kinds for ever


class Notices:
    """Passes on the first warning of each kind. Warnings that differ only in their numbers are one kind."""

    def __init__(self, log: Callable[[str], object]) -> None:
        self._log = log
        self._said: set[str] = set()

    def __call__(self, warning: str) -> None:
        kind = re.sub(r"-?[\d.]+", "", warning)
        if kind not in self._said and len(self._said) < _MOST_KINDS:
            self._said.add(kind)
            self._log(warning)
