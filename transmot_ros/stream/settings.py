"""Settings for how messages reach the tracker."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from transmot_ros.declaration import Declared, setting
from transmot_ros.stream.header import SECOND

SIDE_LIMITS = (1, 100_000)  # pixels


@dataclass(frozen=True)
class StreamSettings(Declared):
    """What `Pipeline` takes by name, besides the tracker's own settings."""

    classes: str = setting("", "Track only these values of class_id, separated by commas. Empty tracks all.")
    ignore_classes: str = setting("", "Never track these values of class_id, separated by commas.")
    box_coordinates: str = setting(
        "image",
        "What the detector's boxes are measured in: image pixels, fractions of the image, or the network's input "
        "with the image stretched over it, letterboxed in its middle or padded at its right and bottom.",
        choices=("image", "normalized", "stretched", "letterboxed", "padded"),
    )
    network_width: int = setting(640, "Width of the detector's input, for `box_coordinates`.", limits=SIDE_LIMITS)
    network_height: int = setting(640, "Height of the detector's input, for `box_coordinates`.", limits=SIDE_LIMITS)
    # Ten microseconds allow for a stamp that was rounded to microseconds or went through a float.
    image_tolerance: float = setting(
        1e-5, "Seconds by which an image's stamp may differ from that of its detections.", limits=(0.0, 1.0)
    )
    # This is a little over one frame at 30 Hz, since depth and colour need not be captured together.
    depth_tolerance: float = setting(
        0.04, "Seconds by which a depth image's stamp may differ from that of the detections.", limits=(0.0, 1.0)
    )
    # Chosen by judgement, to bridge one dropped frame of a detector that runs at 1 Hz.
    max_prediction: float = setting(
        2.0, "Seconds after the latest detections for which boxes are still predicted.", limits=(0.0, 60.0)
    )
    target_frame: str = setting(
        "", "The fixed tf frame in which to track 3D boxes and filter positions. Empty is the sensor's frame."
    )

    @cached_property
    def image_tolerance_ns(self) -> int:
        """`image_tolerance` in the unit of stamps."""
        return round(self.image_tolerance * SECOND)

    def wanted_rows(self, classes: np.ndarray) -> np.ndarray | slice:
        """The rows of `classes` that pass the class filters."""
        if not (self.classes or self.ignore_classes):
            return slice(None)
        wanted, ignored = _names(self.classes), _names(self.ignore_classes)
        return np.flatnonzero([(name in wanted or not wanted) and name not in ignored for name in classes.tolist()])


def split(settings: Mapping[str, Any], group: type[Declared]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The settings that belong to `group`, and the rest."""
    own = {name: settings[name] for name in group.declarations() if name in settings}
    return own, {name: value for name, value in settings.items() if name not in own}


def _names(listed: str) -> set[str]:
    return {name.strip() for name in listed.split(",")} - {""}
