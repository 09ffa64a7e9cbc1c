"""A bag, tracked from start to end."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from transmot_ros.formats.bag import Bag
from transmot_ros.formats.bag_inputs import BagInputs
from transmot_ros.formats.options import ReadOptions
from transmot_ros.stream.calibration import Calibration
from transmot_ros.stream.codecs.message import IMAGE_BOX_SIZE, DetectionMessage
from transmot_ros.stream.codecs.table import CODECS
from transmot_ros.stream.coordinates import Size, onto_image
from transmot_ros.stream.frame import Frame, Origin
from transmot_ros.stream.header import BLANK_HEADER, SECOND, Header
from transmot_ros.stream.images import read_bgr
from transmot_ros.stream.localizer import Localizer
from transmot_ros.stream.pairing import ImageBuffer
from transmot_ros.stream.pipeline import Pipeline
from transmot_ros.stream.recording import Recorded, feed, localizer_inputs, track_recording
from transmot_ros.stream.upright import boxes_of, to_upright
from transmot_ros.tracking.tracks import Tracks


class _Tracked(NamedTuple):
    """What the pipeline made of a message, which reading it again would not tell."""

    header: Header
    seconds: float | None  # None if it was refused or came out of order
    axes: np.ndarray | None  # as in `Frame`


class BagRecording:
    """A bag, tracked by the node's own pipeline. Its frames are its detection messages."""

    def __init__(self, path: Path, options: ReadOptions, pipeline: Pipeline) -> None:
        bag, self._pipeline = Bag(path, pipeline.warn), pipeline
        self._inputs = BagInputs(bag, options, pipeline.warn, tf=bool(pipeline.settings.target_frame))
        self._tracked: list[_Tracked] = []
        detections = self._inputs.detections
        self.message_type = bag.definition(detections)
        self.length = detections.count
        self.rate = max(self.length - 1, 1) / bag.seconds
        pipeline.use(CODECS[detections.type])
        if self._inputs.box_size:
            pipeline.fit(self._inputs.box_size)

    def image_size(self) -> Size | None:
        for message in self._inputs.messages("image"):
            if (image := _picture(message.image)) is not None:
                return image.shape[1], image.shape[0]
        return next(
            (Calibration.of(message.camera_info).size for message in self._inputs.messages("camera_info")), None
        )

    def boxes(self) -> Iterable[np.ndarray]:
        """Each frame's detections, in the form of its tracks."""
        for message in self._detections():
            if message.boxes.shape[1] == IMAGE_BOX_SIZE:
                yield onto_image(message.boxes, None, self._pipeline.settings)
            else:
                yield boxes_of(message)

    def track(self) -> Iterator[tuple[int, Frame]]:
        """Each frame's tracks, with the nanoseconds at which it was recorded."""
        arrivals: deque[int] = deque()

        def messages() -> Iterator[Recorded]:
            for message in self._inputs.messages():
                if message.detections is not None:
                    arrivals.append(message.arrival)
                yield message

        for frame in track_recording(self._pipeline, messages()):
            self._tracked.append(_Tracked(frame.header, frame.seconds if frame.origin else None, frame.axes))
            yield arrivals.popleft(), frame

    def retrack(self, tracks_in: Callable[[int], Tracks]) -> Iterator[tuple[int, Frame]]:
        """The frames that `track` gave, with other tracks. These get positions, and their detections' masks."""
        settings, images, localizer = self._pipeline.settings, ImageBuffer(), Localizer(self._pipeline.warn)
        localizer.target_frame, localizer.image_size = settings.target_frame, self._pipeline.localizer.image_size
        inputs = {
            "image": lambda message: images.add(message, 0),
            "depth": lambda message: localizer.depths.add(message, 0),
            **localizer_inputs(localizer),
        }
        frame, poses_frame = Frame.empty(BLANK_HEADER), ""
        messages = feed(self._inputs.messages("detections", *inputs), inputs)
        for number, ((arrival, data), tracked) in enumerate(zip(messages, self._tracked, strict=True)):
            header, seconds = tracked.header, frame.seconds if tracked.seconds is None else tracked.seconds
            if seconds < frame.seconds:  # Time started again.
                localizer.locator.reset()
            origin = None if tracked.seconds is None else self._origin(data, tracked.axes)
            image = _picture(images.take(header.stamp, settings.image_tolerance_ns))
            bare = replace(Frame.empty(header), seconds=seconds, origin=origin, image=image, axes=tracked.axes)
            frame = bare.with_tracks(tracks_in(number), frame)
            if origin and origin.message.poses is not None:
                poses_frame = origin.message.pose_frame
            if frame.is_3d:
                yield arrival, frame
            else:
                view = localizer.observe(header, round(settings.depth_tolerance * SECOND), None)
                yield arrival, localizer.located(frame, view, "" if poses_frame == header.frame_id else poses_frame)

    def _detections(self) -> Iterator[DetectionMessage]:
        for message in self._inputs.messages("detections"):
            with suppress(ValueError):  # The pipeline warns of an unreadable message.
                yield self._pipeline.codec.read(message.content()[1], self._pipeline.tracker.settings.max_detections)

    def _origin(self, data: bytes, axes: np.ndarray | None) -> Origin:
        message = self._pipeline.codec.read(data)
        tilts = None if axes is None else to_upright(message, axes)[1]
        return Origin(message, self._pipeline.settings.wanted_rows(message.classes), tilts)


def _picture(message: object) -> np.ndarray | None:
    with suppress(ValueError):  # The pipeline warns of an unreadable image.
        return None if message is None else read_bgr(message)
    return None
