"""3D positions for tracks, from depth images or from the detector's own poses."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from transmot_ros.stream.calibration import Calibration
from transmot_ros.stream.coordinates import Size
from transmot_ros.stream.frame import Frame
from transmot_ros.stream.header import Header
from transmot_ros.stream.images import read_depth
from transmot_ros.stream.pairing import UNPAIRED_FRAMES, ImageBuffer
from transmot_ros.stream.poses import POSITION, Transform, split_poses
from transmot_ros.stream.tf import TransformTree
from transmot_ros.tracking.locator import Locator
from transmot_ros.vision.depth import object_depths


class DepthView(NamedTuple):
    """One frame's depth image, which is decoded once, for matching and then for positions."""

    image: np.ndarray | None = None  # (H, W), as `read_depth` gives it
    size: Size | None = None  # of the image in which the boxes are measured

    def depths(self, boxes: np.ndarray, angles: np.ndarray | None, poses: np.ndarray | None) -> np.ndarray | None:
        """(N,) metres along the optical axis, or NaN. The detector's `poses` come first. None if there is no source."""
        if self.image is None and poses is None:
            return None
        metres = np.full(len(boxes), np.nan)
        if self.image is not None:
            metres = object_depths(self.image, boxes, metres, self.size, angles)
        if poses is not None:
            stated = poses[:, POSITION][:, 2]
            metres = np.where(stated > 0, stated, metres)
        return metres


_NO_DEPTH = DepthView()


class Localizer:
    """Holds depth images, the calibration and tf. Filters positions in `target_frame`, or else the camera's frame."""

    def __init__(self, warn: Callable[[str], object]) -> None:
        self.depths = ImageBuffer()
        self.calibration: Calibration | None = None
        self.transforms = TransformTree(warn)
        self.locator = Locator()
        self._target_frame = ""
        self.image_size: Size | None = None  # of the latest picture that the boxes fitted
        self._warn = warn
        self._in_use = False

    @property
    def target_frame(self) -> str:
        """The fixed tf frame, or none. Changing it starts every position afresh."""
        return self._target_frame

    @target_frame.setter
    def target_frame(self, frame_id: str) -> None:
        if frame_id != self._target_frame:
            self._target_frame = frame_id
            self.locator.reset()

    @property
    def calibrated_size(self) -> Size | None:
        """That of the camera's images, by its latest CameraInfo."""
        return self.calibration.size if self.calibration else None

    def calibrate(self, camera_info: Any) -> None:
        """Take in a CameraInfo."""
        self.calibration = Calibration.of(camera_info)

    def sensor_pose(self, header: Header) -> Transform | None:
        """From `header`'s frame into `target_frame` at its stamp. None without one, or after a warning."""
        if not self._target_frame:
            return None
        try:
            return self.transforms.look_up(self._target_frame, self._sensor_frame(header), header.stamp)
        except LookupError as error:
            self._warn(f"No transform into target_frame, so no positions are measured in it: {error}.")
            return None

    def observe(self, header: Header, tolerance: int | None, image_size: Size | None) -> DepthView:
        """The depth image within `tolerance` nanoseconds of a frame that is about to be tracked; with None, none.

        `image_size` is that of the frame's picture, if it has one that the boxes fit.
        """
        self.image_size = image_size or self.image_size
        if tolerance is None or not self.depths.received:
            return _NO_DEPTH
        message = self.depths.take(header.stamp, tolerance)
        if self.calibration is None:
            self._warn("Depth images arrive, but no camera_info yet. Positions need both.")
        elif self.depths.misses == UNPAIRED_FRAMES:
            self._warn("No depth image is within depth_tolerance of the detections' stamp. Positions are not measured.")
        if message is None:
            return _NO_DEPTH
        try:
            return DepthView(read_depth(message), self.image_size or self.calibrated_size)
        except ValueError as error:
            self._warn(f"Cannot measure positions: {error}.")
            return _NO_DEPTH

    def located(self, frame: Frame, view: DepthView, poses_frame: str = "") -> Frame:
        """`frame` with positions, measured in what `observe` gave for it.

        `poses_frame` is that of the detector's poses, if it is not the camera's. Positions cannot be filtered in two
        frames at once, so depth images then come first.
        """
        if poses_frame and self.depths.received:
            frame, poses_frame = dataclasses.replace(frame, poses=None), ""
        self._in_use |= bool(self.depths.received) or frame.poses is not None
        if not self._in_use:
            return frame
        camera_frame = poses_frame or self._sensor_frame(frame.header)
        camera = self.sensor_pose(frame.header._replace(frame_id=camera_frame))
        frame = dataclasses.replace(frame, pose_frame=self._target_frame or camera_frame)
        if self._target_frame and camera is None:
            return self.predicted(frame)
        positions, covariances = (None, None) if frame.poses is None else split_poses(frame.poses)
        depth = projection = None
        if self.calibration and view.image is not None:
            depth, projection = view.image, self.calibration.seen_from(camera_frame, view.size).projection
        try:
            locations = self.locator.update(
                frame.tracks,
                frame.seconds,
                depth,
                projection,
                image_size=view.size,
                camera_pose=None if camera is None else camera.matrix(),
                positions=positions,
                covariances=covariances,
            )
        except ValueError as error:
            self._warn(f"Cannot measure positions: {error}.")
            return self.predicted(frame)
        return dataclasses.replace(frame, locations=locations, camera=camera)

    def predicted(self, frame: Frame) -> Frame:
        """`frame` with positions extrapolated from earlier ones."""
        if not self._in_use:
            return frame
        return dataclasses.replace(frame, locations=self.locator.predict(frame.tracks, frame.seconds))

    def _sensor_frame(self, header: Header) -> str:
        """Some detectors leave frame_id empty."""
        return header.frame_id or (self.calibration.frame_id if self.calibration else "")
