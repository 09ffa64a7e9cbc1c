"""The tracker for each kind of box. Each is loaded when it is first needed, so nobody waits for one that is not."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from transmot_ros.model.config import KIND, ModelConfig
from transmot_ros.runtime.weights import open_weights
from transmot_ros.stream.codecs.message import CUBOID_SIZE, IMAGE_BOX_SIZE
from transmot_ros.stream.cuboid_feed import CuboidFeed
from transmot_ros.stream.feed import Feed
from transmot_ros.stream.image_feed import ImageFeed
from transmot_ros.stream.localizer import Localizer
from transmot_ros.stream.paired_inputs import PairedInputs
from transmot_ros.tracking.graphs.schema import geometry_of
from transmot_ros.tracking.settings import Settings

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
        weights = open_weights(Settings().changed(self._settings).weights, KIND)
        if len(geometry_of(ModelConfig.of(weights)).NUMBERS) == CUBOID_SIZE:
            return self.open(CUBOID_SIZE)
        with suppress(ValueError):  # A file for image boxes is right for a Detection3DArray that holds pixels.
            return self.open(box_size)
        return self.open(IMAGE_BOX_SIZE)

    def configure(self, changes: Mapping[str, Any]) -> None:
        """Change the trackers' settings. A ValueError changes nothing, since all refuse the same values."""
        for feed in self._opened.values():
            feed.tracker.configure(**changes)
        self._settings.update(changes)
