"""Boxes in space go to a `Tracker3D`, upright and with the sensor's pose in `target_frame`."""

import dataclasses
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from transmot_ros import Tracker3D, Tracks
from transmot_ros.stream.codecs.message import CUBOID_SIZE
from transmot_ros.stream.continuity import Boxes
from transmot_ros.stream.feed import Feed
from transmot_ros.stream.frame import Frame, Origin
from transmot_ros.stream.header import SECOND, Header
from transmot_ros.stream.poses import Transform
from transmot_ros.stream.settings import StreamSettings
from transmot_ros.stream.upright import level_axes, named_axes, rotation_class, to_upright
from transmot_ros.tracking.locator import Locations


class CuboidFeed(Feed):
    """While tf does not know its pose, the sensor is taken to stay where it was, and nothing is located."""

    box_size = CUBOID_SIZE
    tracker: Tracker3D

    def forget(self) -> None:
        super().forget()
        self._sensor = ""  # its frame_id, which some detectors leave out of an empty array
        self._axes = np.eye(4)  # as `Frame.axes`
        self._has_pose = False

    def boxes_at(self, origin: Origin, settings: StreamSettings, seconds: float) -> Boxes:
        boxes = to_upright(origin.message, self._view_at(seconds)[0])[0][origin.rows]
        return Boxes(boxes, boxes[:, 6])

    def update(self, origin: Origin, settings: StreamSettings, seconds: float, stamped: bool) -> Frame:
        detections, rows, header, pose = origin.message, origin.rows, origin.message.header, None
        self._sensor = header.frame_id or self._sensor
        camera = self._localizer.sensor_pose(Header.at(header.stamp if stamped else 0, self._sensor))
        if camera is not None:
            world_from_sensor = named_axes(settings.target_frame).T @ camera.matrix()
            self._axes, self._has_pose = level_axes(self._sensor, world_from_sensor), True
            pose = world_from_sensor @ self._axes
        elif not self._has_pose:
            self._axes = named_axes(self._sensor)
        self._counts["frames without a transform"] += bool(settings.target_frame) and camera is None

        boxes, tilts = to_upright(detections, self._axes)
        embeddings = self._inputs.take_embeddings(origin, settings, self.tracker.check_embeddings) if stamped else None
        tracks = self.tracker.update(
            boxes[rows],
            detections.scores[rows],
            detections.classes[rows],
            stamp=seconds,
            pose=pose,
            embeddings=embeddings,
        )
        frame = self.latest.next_frame(header, seconds, tracks, origin._replace(tilts=tilts))
        self.latest = self._located(frame, self._axes, camera)
        return self.latest

    def provisional(self, origin: Origin, settings: StreamSettings, seconds: float, tracks: Tracks) -> Frame:
        axes, camera = self._view_at(seconds)
        origin = origin._replace(tilts=to_upright(origin.message, axes)[1])
        return self._located(self.latest.next_frame(origin.message.header, seconds, tracks, origin), axes, camera)

    def extrapolated(self, header: Header, seconds: float) -> Frame:
        frame = self.latest.extrapolated(header._replace(frame_id=self._sensor), seconds, self.tracker.predict(seconds))
        return self._located(frame, *self._view_at(seconds))

    def locate(self, tracks: Tracks, frame: Frame) -> Locations:
        count = len(tracks)
        if frame.axes is None or (frame.camera is None and self._localizer.target_frame):
            return Locations(np.zeros(count, bool), np.zeros((count, 3)), np.zeros((count, 3)), np.zeros((count, 3, 3)))
        matrix = frame.axes if frame.camera is None else frame.camera.matrix() @ frame.axes
        rotation, shift = matrix[:3, :3].T, matrix[:3, 3]
        positions, velocities = tracks.boxes[:, :3] @ rotation + shift, tracks.velocities @ rotation
        return Locations(np.ones(count, bool), positions, velocities, np.zeros((count, 3, 3)))

    def _open_tracker(self, settings: Mapping[str, Any]) -> Tracker3D:
        rotation_class()  # No real frame should wait for the import.
        return Tracker3D(**settings)

    def _located(self, frame: Frame, axes: np.ndarray, camera: Transform | None) -> Frame:
        pose_frame = self._localizer.target_frame or self._sensor
        # Tracks go on through an empty array with a blank header, and their boxes need a frame.
        header = frame.header._replace(frame_id=self._sensor)
        frame = dataclasses.replace(frame, header=header, axes=axes, camera=camera, pose_frame=pose_frame)
        return dataclasses.replace(frame, locations=self.locate(frame.tracks, frame))

    def _view_at(self, seconds: float) -> tuple[np.ndarray, Transform | None]:
        """`Frame.axes` and `camera` at another moment. The tracker's boxes stay in the axes of the latest frame."""
        latest, localizer = self.latest, self._localizer
        if latest.camera is not None:
            with suppress(LookupError):
                stamp = latest.header.stamp + round((seconds - latest.seconds) * SECOND)
                camera = localizer.transforms.look_up(localizer.target_frame, self._sensor, stamp)
                return camera.inverse().after(latest.camera).matrix() @ self._axes, camera
        return self._axes, latest.camera
