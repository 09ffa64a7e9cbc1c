"""The tracker for boxes in space."""

from typing import Any, ClassVar

import numpy as np

from transmot_ros.geometry.cuboid import CUBOID
from transmot_ros.geometry.poses import from_fixed, is_rigid, to_fixed
from transmot_ros.runtime.weights import OTHER_NAMES
from transmot_ros.tracking.base import BaseTracker
from transmot_ros.tracking.detections import Detections, as_array, read_boxes, read_embeddings, read_scores
from transmot_ros.tracking.tracks import Tracks


class Tracker3D(BaseTracker):
    """`Tracker` for lidar and stereo boxes. With poses it tracks in their fixed frame, and answers in the sensor's."""

    geometry = CUBOID
    _shipped_weights: ClassVar[dict[str, str]] = dict.fromkeys(["default", "research", *OTHER_NAMES], "default-3d")
    _pose: np.ndarray | None  # the sensor's latest, in the frame that tracks are kept in
    _anchor: np.ndarray | None  # from the caller's fixed frame to that one, if they differ

    def update(
        self,
        boxes: Any,
        scores: Any = None,
        classes: Any = None,
        *,
        stamp: float | None = None,
        pose: Any = None,
        embeddings: Any = None,
    ) -> Tracks:
        """Take one frame's detections, and return the tracks that are visible now.

        `boxes` is (N, 7): the centre's x y z, length, width, height and yaw, in metres and radians, with z up. `scores`
        may be logits. `pose` (4, 4) takes points from the boxes' frame to a fixed one; without it, the latest holds.
        The rest is as for `Tracker.update`.
        """
        boxes = read_boxes(self.geometry, boxes, self.settings.max_detections).astype(float, order="C")
        scores, embeddings = read_scores(scores, len(boxes)), read_embeddings(embeddings, len(boxes))
        anchor, pose = self._read_pose(pose)
        if pose is not None:
            to_fixed(boxes, pose)
        self.dropped_boxes += self._step(Detections(boxes, scores, classes, embeddings, pose=pose), stamp)
        self._anchor, self._pose = anchor, pose
        return self._tracks(True, 0.0)

    def _read_pose(self, pose: Any) -> tuple[np.ndarray | None, np.ndarray | None]:
        """The anchor, and the sensor's pose in the frame that tracks are kept in."""
        if pose is None:
            return self._anchor, self._pose
        pose = as_array(pose).astype(float, order="C")
        if pose.shape != (4, 4) or not is_rigid(pose):
            raise ValueError("pose must be a finite (4, 4) rotation and translation, with a last row of 0 0 0 1")
        is_late = self._pose is None and self._first is not None  # Tracks so far are in the sensor's frame.
        anchor = np.linalg.inv(pose) if is_late else self._anchor
        return anchor, pose if anchor is None else anchor @ pose

    def _restart(self, first_id: int) -> None:
        super()._restart(first_id)
        self._pose = self._anchor = None

    def _tracks(self, reported: bool, ahead: float) -> Tracks:
        tracks = self._report(reported, ahead)
        if self._pose is not None:
            from_fixed(tracks.boxes, tracks.velocities, self._pose)
            tracks.angles[:] = tracks.boxes[:, 6]
        return tracks

    def _rehearse(self, stamp: float) -> None:
        self.update([[9, 0, 1, 4, 2, 2, 0], [11, 1, 1, 4, 2, 2, 1], [9, 8, 1, 1, 1, 2, 0]], stamp=stamp, pose=np.eye(4))
