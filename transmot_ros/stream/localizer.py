"""3D positions for tracks, from depth images or from the detector's own poses."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from transmot_ros.stream.coordinates import Size
from transmot_ros.stream.frame import Frame
from transmot_ros.stream.header import Header
from transmot_ros.stream.images import read_depth
from transmot_ros.stream.pairing import UNPAIRED_FRAMES, ImageBuffer
from transmot_ros.stream.poses import Transform, split_poses
from transmot_ros.tracking.locator import Locator


class TargetFrame(Protocol):
    """A fixed tf frame, and a way to look up the camera's pose in it."""

    frame_id: str

    def camera(self, header: Header) -> Transform | None: ...


class Calibration(NamedTuple):
    """What a CameraInfo says."""

    intrinsics: np.ndarray  # (3, 3)
    size: Size
    frame_id: str


class Localizer:
    """Holds depth images and the calibration, and filters each track's position in `target` or the camera's frame."""

    def __init__(self, warn: Callable[[str], object]) -> None:
        self.depths = ImageBuffer()
        self.calibration: Calibration | None = None
        self.target: TargetFrame | None = None
        self.locator = Locator()
        self._warn = warn
        self._in_use = False

    def calibrate(self, camera_info: Any) -> None:
        """Take in a CameraInfo."""
        intrinsics = np.array(camera_info.k, float).reshape(3, 3)
        self.calibration = Calibration(intrinsics, (camera_info.width, camera_info.height), camera_info.header.frame_id)

    def set_target_frame(self, target: TargetFrame | None) -> None:
        """Filter in another frame from now on."""
        self.target = target
        self.locator.reset()

    def measured(self, frame: Frame, tolerance: int | None) -> Frame:
        """`frame` with positions. Its depth image is within `tolerance` nanoseconds; with None, it has none."""
        self._in_use |= bool(self.depths.received) or frame.poses is not None
        if not self._in_use:
            return frame
        # Some detectors leave frame_id empty.
        camera_frame = frame.header.frame_id or (self.calibration.frame_id if self.calibration else "")
        camera = self.target.camera(frame.header._replace(frame_id=camera_frame)) if self.target else None
        frame = dataclasses.replace(frame, pose_frame=self.target.frame_id if self.target else camera_frame)
        if self.target and camera is None:
            return self.predicted(frame)
        positions, covariances = (None, None) if frame.poses is None else split_poses(frame.poses)
        try:
            depth = None if tolerance is None else self._depth(frame.header.stamp, tolerance)
            intrinsics, size, _ = self.calibration or (None, None, "")
            locations = self.locator.update(
                frame.tracks,
                frame.seconds,
                depth,
                intrinsics,
                image_size=size,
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

    def _depth(self, stamp: int, tolerance: int) -> np.ndarray | None:
        if not self.depths.received:
            return None
        message = self.depths.take(stamp, tolerance)
        if self.calibration is None:
            self._warn("Depth images arrive, but no camera_info yet. Positions need both.")
            return None
        if self.depths.misses == UNPAIRED_FRAMES:
            self._warn("No depth image is within depth_tolerance of the detections' stamp. Positions are not measured.")
        return None if message is None else read_depth(message)
