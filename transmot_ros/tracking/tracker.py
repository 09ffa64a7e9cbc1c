"""The tracker that programs use."""

import math
from typing import Any

import numpy as np

from transmot_ros.geometry.upright import UPRIGHT
from transmot_ros.model.config import KIND, ModelConfig
from transmot_ros.model.engine import open_network
from transmot_ros.runtime.devices import resolve_device
from transmot_ros.runtime.weights import open_weights
from transmot_ros.tracking.assignment import assign
from transmot_ros.tracking.cascade import Cascade
from transmot_ros.tracking.classes import ClassNames
from transmot_ros.tracking.clock import USUAL_STEP
from transmot_ros.tracking.detections import Detections, read_boxes, read_embeddings, read_scores
from transmot_ros.tracking.frame_inputs import FrameInputs, read_image
from transmot_ros.tracking.report import report
from transmot_ros.tracking.settings import Settings
from transmot_ros.tracking.tracks import Tracks
from transmot_ros.vision.appearance import Appearance
from transmot_ros.vision.camera_motion import CameraMotion

STAMP_DIGITS = 5  # Bound: coarser than a float's error on a Unix time, so that the clock's origin changes no track.
LONGEST_SPAN = 1e10  # Bound: more seconds than any clock has counted.


class Tracker:
    """Gives detections ids that last from frame to frame. Takes any of `Settings` by name."""

    def __init__(self, **settings: Any) -> None:
        given = Settings().changed(settings)
        self.device = resolve_device(given.device)
        self.weights = open_weights(given.weights, KIND)
        self._config = ModelConfig.of(self.weights)
        self.settings = Settings().changed(self._config.default_settings | settings)
        device = "cpu" if self.device == "cpu" else self.settings.device  # `auto` leaves small work to the CPU.
        self._engine = open_network(self.weights, device)
        appearance = Appearance(self.settings.encoder_for(self.weights.licence), device)
        self.encoder_weights = appearance.weights
        self._inputs = FrameInputs(appearance, CameraMotion())
        self.dropped_boxes = 0
        self._first: float | None  # the stream's first stamp
        self._restart(first_id=1)
        self._warm_up()
        self._restart(first_id=1)

    def update(
        self,
        boxes: Any,
        scores: Any = None,
        classes: Any = None,
        *,
        stamp: float | None = None,
        image: Any = None,
        embeddings: Any = None,
    ) -> Tracks:
        """Take one frame's detections, and return the tracks that are visible now.

        `boxes` is (N, 4), x1 y1 x2 y2 in pixels; `scores` and `classes` (integers or strings) are (N,). `stamp` is in
        seconds. `image` is (H, W, 3) BGR. `embeddings`, (N, any width), stand in for the appearance encoder.
        Boxes that are not finite or have no size are dropped, and counted in `dropped_boxes`.
        A ValueError changes nothing.
        """
        lifecycle = self._cascade.lifecycle
        boxes = read_boxes(lifecycle.geometry, boxes, self.settings.max_detections)
        scores, embeddings = read_scores(scores, len(boxes)), read_embeddings(embeddings, len(boxes))
        image, (first, now) = read_image(image), self._read_stamp(stamp)
        labels = self._classes.to_labels(classes, len(boxes), lifecycle.tracklets)  # It is the last that can refuse.

        self._first, self._now = first, now
        if embeddings is not None and not self._inputs.own_embeddings:
            self._inputs.own_embeddings = True
            self._cascade.gallery.forget()
        self._inputs.set_image(image)
        self._cascade.step(Detections(boxes, scores, labels, embeddings), now, self._inputs, self.settings)
        self.dropped_boxes += lifecycle.dropped_boxes
        return self._tracks(True, 0.0)

    def configure(self, **changes: Any) -> None:
        """Change settings from the next frame on. Tracks live on. A ValueError changes nothing."""
        self.settings = self.settings.changed(changes, running=True)

    def occluded(self) -> Tracks:
        """The tracks that are remembered but were not reported in the latest frame, at their predicted boxes."""
        return self._tracks(False, 0.0)

    def predict(self, stamp: float) -> Tracks:
        """The latest frame's tracks, moved to where they should be at `stamp`. Changes nothing."""
        return self._tracks(True, self._since_first(stamp) - self._now)

    def reset(self) -> None:
        """Forget every track and the clock. Ids go on from where they were."""
        self._restart(first_id=int(self._cascade.lifecycle.stream_stats["ids"][0]) + 1)

    def _restart(self, first_id: int) -> None:
        self._cascade = Cascade(UPRIGHT, self._config, self._engine, first_id)
        self._classes = ClassNames()
        self._inputs.set_image(None)
        self._inputs.own_embeddings = False
        self._first = None
        self._now = 0.0

    def _since_first(self, stamp: float) -> float:
        elapsed = float(stamp) - (float(stamp) if self._first is None else self._first)
        if math.isnan(elapsed) or abs(elapsed) > LONGEST_SPAN:
            raise ValueError(f"stamp must be a finite time in seconds, not {stamp}")
        return round(elapsed, STAMP_DIGITS)

    def _read_stamp(self, stamp: float | None) -> tuple[float, float]:
        """The stream's first stamp, and the seconds from that to this one."""
        if stamp is None:
            stamp = 0.0 if self._first is None else self._first + self._now + USUAL_STEP
        now = self._since_first(stamp)
        if now < self._now:
            raise ValueError(f"stamp {stamp} is {self._now - now:g} s before the previous one; reset() starts afresh")
        return float(stamp) if self._first is None else self._first, now

    def _tracks(self, reported: bool, ahead: float) -> Tracks:
        state = self._cascade.lifecycle
        ids, boxes, scores, labels, *rest = report(state.geometry, state.tracklets, state.stream_stats, reported, ahead)
        return Tracks(ids, boxes, scores, self._classes.to_classes(labels), *rest)

    def _warm_up(self) -> None:
        """Load every kernel and network now, so that no real frame waits for one."""
        assign(np.array([[0, 0], [0, 1]]), np.ones(2))  # A tie brings in scipy's solver.
        chosen, self.settings = self.settings, Settings()
        image = np.random.default_rng(0).integers(256, size=(180, 320, 3), dtype=np.uint8)
        boxes = np.array([[20, 20, 60, 120], [50, 30, 90, 130], [200, 20, 240, 120]])
        for stamp in (0.0, 0.1, 0.2, 0.3, 0.4, 4.0):  # The pause brings in stage 3.
            self.update(boxes, stamp=stamp, image=image)
        self.settings = chosen
