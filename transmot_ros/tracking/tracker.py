"""The tracker for boxes in an image."""

from typing import Any

import numpy as np

from transmot_ros.geometry.rectangle import RECTANGLE
from transmot_ros.runtime.weights import Weights
from transmot_ros.tracking.base import BaseTracker
from transmot_ros.tracking.detections import (
    Detections,
    read_boxes,
    read_depths,
    read_embeddings,
    read_scores,
    with_angles,
)
from transmot_ros.tracking.frame_inputs import FrameInputs, read_image
from transmot_ros.tracking.tracks import Tracks
from transmot_ros.vision.appearance import Appearance
from transmot_ros.vision.camera_motion import CameraMotion


class Tracker(BaseTracker):
    """Gives detections ids that last from frame to frame. Takes any of `Settings` by name."""

    geometry = RECTANGLE
    encoder_weights: Weights

    def update(
        self,
        boxes: Any,
        scores: Any = None,
        classes: Any = None,
        *,
        stamp: float | None = None,
        image: Any = None,
        embeddings: Any = None,
        angles: Any = None,
        depths: Any = None,
    ) -> Tracks:
        """Take one frame's detections, and return the tracks that are visible now.

        `boxes` is (N, 4), x1 y1 x2 y2 in pixels; `scores` and `classes` (integers or strings) are (N,). `stamp` is in
        seconds. `image` is (H, W, 3) BGR. `embeddings`, (N, any width), stand in for the appearance encoder.
        `angles` (N,) turn each box about its centre, in radians from x toward y. `depths` (N,) are NaN where unknown.
        Boxes that are not finite or have no size are dropped, and counted in `dropped_boxes`.
        A ValueError changes nothing.
        """
        boxes = with_angles(read_boxes(self.geometry, boxes, self.settings.max_detections), angles)
        scores, embeddings = read_scores(scores, len(boxes)), read_embeddings(embeddings, len(boxes))
        given = Detections(boxes, scores, classes, embeddings, read_depths(depths, len(boxes)))
        self.dropped_boxes += self._step(given, stamp, read_image(image))
        return self._report(True, 0.0)

    def _open_inputs(self, device: str) -> FrameInputs:
        appearance = Appearance(self.settings.encoder_for(self.weights.licence), device)
        self.encoder_weights = appearance.weights
        return FrameInputs(appearance, CameraMotion())

    def _rehearse(self, stamp: float) -> None:
        image = np.random.default_rng(0).integers(256, size=(180, 320, 3), dtype=np.uint8)
        self.update([[20, 20, 60, 120], [50, 30, 90, 130], [200, 20, 240, 120]], stamp=stamp, image=image)
