"""The tracker for each kind of box. Each is loaded when it is first needed, so nobody waits for one that is not."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from transmot_ros.stream.cuboid_feed import CuboidFeed
from transmot_ros.stream.feed import Feed
from transmot_ros.stream.image_feed import ImageFeed
from transmot_ros.stream.localizer import Localizer
from transmot_ros.stream.paired_inputs import PairedInputs

_KINDS: dict[int, type[Feed]] = {kind.box_size: kind for kind in (ImageFeed, CuboidFeed)}


class Feeds:
    """All have the `settings` that the user gave. For the others, each tracker has the defaults of its own weights."""

    def __init__(
        self, settings: Mapping[str, Any], inputs: PairedInputs, localizer: Localizer, counts: Counter[str]
    ) -> None:
        self._settings, self._shared = dict(settings), (inputs, localizer, counts)
        self._opened: dict[int, Feed] = {}
        self._refusals: dict[int, str] = {}

    def open(self, box_size: int) -> Feed:
        """The feed for boxes of this many numbers, or a ValueError that says why the settings allow none."""
        if box_size in self._refusals:
            raise ValueError(self._refusals[box_size])
        if box_size not in self._opened:
            try:
                self._opened[box_size] = _KINDS[box_size](self._settings, *self._shared)
            except ValueError as error:
                self._refusals[box_size] = str(error)
                raise
        return self._opened[box_size]

    def first(self, box_size: int) -> Feed:
        """The same, before any detections are known: the user's weights may be for the other kind."""
        for size in sorted(_KINDS, key=lambda size: size != box_size):
            with suppress(ValueError):
                return self.open(size)
        raise ValueError(self._refusals[box_size])

    def configure(self, changes: Mapping[str, Any]) -> None:
        """Change the trackers' settings. A ValueError changes nothing, since all refuse the same values."""
        for feed in self._opened.values():
            feed.tracker.configure(**changes)
        self._settings.update(changes)
