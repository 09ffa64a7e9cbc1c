"""Boxes in an image go to a `Tracker`, with the image, their angles and their depths."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from transmot_ros import Tracker, Tracks
from transmot_ros.stream.codecs.message import IMAGE_BOX_SIZE
from transmot_ros.stream.continuity import Boxes
from transmot_ros.stream.coordinates import turned_onto_image
from transmot_ros.stream.feed import Feed
from transmot_ros.stream.frame import Frame, Origin
from transmot_ros.stream.header import SECOND, Header
from transmot_ros.stream.localizer import DepthView
from transmot_ros.stream.poses import POSITION
from transmot_ros.stream.settings import StreamSettings
from transmot_ros.tracking.locator import Locations


class ImageFeed(Feed):
    """Positions in 3D come from the `Localizer`."""

    box_size = IMAGE_BOX_SIZE
    tracker: Tracker

    def forget(self) -> None:
        super().forget()
        self._localizer.locator.reset()
        self._other_frame = ""  # of the detector's poses, if it is not the camera's; yolo_ros gives them in base_link

    def boxes_at(self, origin: Origin, settings: StreamSettings, seconds: float) -> Boxes:
        message, rows = origin.message, origin.rows
        size = self._inputs.image_size or self._localizer.calibrated_size
        angles = None if message.angles is None else message.angles[rows]
        return Boxes(*turned_onto_image(message.boxes[rows], angles, size, settings))

    def update(self, origin: Origin, settings: StreamSettings, seconds: float, stamped: bool) -> Frame:
        inputs, detections, rows, header = self._inputs, origin.message, origin.rows, origin.message.header
        message = inputs.take_image(header.stamp, settings.image_tolerance_ns) if stamped else None
        image = inputs.decoded(message)
        boxes, angles = self.boxes_at(origin, settings, seconds)
        usable = image is not None and inputs.fits(boxes, header, Header.of(message), settings)
        self._counts["frames with an image"] += usable
        depth_tolerance = round(settings.depth_tolerance * SECOND) if stamped else None
        view = self._localizer.observe(header, depth_tolerance, inputs.image_size if usable else None)
        poses = None if detections.poses is None else detections.poses[rows]
        if poses is not None:
            self._other_frame = "" if detections.pose_frame == header.frame_id else detections.pose_frame

        tracks = self.tracker.update(
            boxes,
            detections.scores[rows],
            detections.classes[rows],
            stamp=seconds,
            image=image if usable else None,
            embeddings=inputs.take_embeddings(origin, settings, self.tracker.check_embeddings) if stamped else None,
            angles=angles,
            depths=self._depths(view, boxes, angles, poses),
        )
        frame = self.latest.next_frame(header, seconds, tracks, origin, image)
        self.latest = self._localizer.located(frame, view, self._other_frame)
        return self.latest

    def provisional(self, origin: Origin, settings: StreamSettings, seconds: float, tracks: Tracks) -> Frame:
        latest, header = self.latest, origin.message.header
        image = self._inputs.decoded(self._inputs.images.find(header.stamp, settings.image_tolerance_ns))
        frame = latest.next_frame(header, seconds, tracks, origin, image)
        return self._localizer.predicted(dataclasses.replace(frame, pose_frame=latest.pose_frame, camera=latest.camera))

    def extrapolated(self, header: Header, seconds: float) -> Frame:
        return self._localizer.predicted(self.latest.extrapolated(header, seconds, self.tracker.predict(seconds)))

    def locate(self, tracks: Tracks, frame: Frame) -> Locations:
        return self._localizer.locator.predict(tracks, frame.seconds)

    def _open_tracker(self, settings: Mapping[str, Any]) -> Tracker:
        return Tracker(**settings)

    def _depths(
        self, view: DepthView, boxes: np.ndarray, angles: np.ndarray | None, poses: np.ndarray | None
    ) -> np.ndarray | None:
        if not self._other_frame:
            return view.depths(boxes, angles, poses)
        if self._localizer.depths.received or poses is None:
            return view.depths(boxes, angles, None)
        # The camera's axis is not known in that frame, but the distance tells near from far as well.
        distances = np.linalg.norm(poses[:, POSITION], axis=1)
        return np.where(distances > 0, distances, np.nan)
