"""A bag, tracked from start to end."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from transmot_ros.formats.bag import Bag
from transmot_ros.formats.bag_inputs import BagInputs
from transmot_ros.formats.options import ReadOptions
from transmot_ros.stream.codecs.table import CODECS
from transmot_ros.stream.coordinates import Size, onto_image
from transmot_ros.stream.frame import Frame
from transmot_ros.stream.header import SECOND, Header
from transmot_ros.stream.images import read_bgr
from transmot_ros.stream.localizer import Localizer
from transmot_ros.stream.pairing import ImageBuffer
from transmot_ros.stream.pipeline import Pipeline
from transmot_ros.stream.recording import Recorded, feed, localizer_inputs, track_recording


class BagRecording:
    """A bag, tracked by the node's own pipeline. Its frames are its detection messages."""

    def __init__(self, path: Path, options: ReadOptions, pipeline: Pipeline) -> None:
        bag, self._pipeline = Bag(path, pipeline.warn), pipeline
        self._inputs = BagInputs(bag, options, pipeline.warn, tf=bool(pipeline.localizer.target_frame))
        detections = self._inputs.detections
        self.message_type = bag.definition(detections)
        self.length = detections.count
        self.rate = max(self.length - 1, 1) / bag.seconds
        pipeline.codec = CODECS[detections.type]

    def image_size(self) -> Size | None:
        for message in self._inputs.messages("image"):
            with suppress(ValueError):  # The pipeline warns of an unreadable image.
                height, width = read_bgr(message.image).shape[:2]
                return width, height
        return None

    def boxes(self) -> Iterable[np.ndarray]:
        """Each frame's detections."""
        for message in self._inputs.messages("detections"):
            with suppress(ValueError):  # The pipeline warns of an unreadable message.
                yield onto_image(self._pipeline.codec.read(message.content()[1]).boxes, None, self._pipeline.settings)

    def track(self) -> Iterator[tuple[int, Frame]]:
        """Each frame's tracks, with the nanoseconds at which it was recorded."""
        arrivals: deque[int] = deque()

        def messages() -> Iterator[Recorded]:
            for message in self._inputs.messages():
                if message.detections is not None:
                    arrivals.append(message.arrival)
                yield message

        count = 0
        for frame in track_recording(self._pipeline, messages()):
            count += 1
            yield arrivals.popleft(), frame
        self.length = count  # A damaged bag holds fewer than it lists.

    def images(self) -> Iterator[np.ndarray | None]:
        """Each frame's image, without tracking."""
        buffer, tolerance = ImageBuffer(), round(self._pipeline.settings.image_tolerance * SECOND)
        messages = self._inputs.messages("detections", "image")
        for _, data in feed(messages, {"image": lambda message: buffer.add(message, tolerance)}):
            image, message = None, buffer.take(Header.read_or_blank(data).stamp, tolerance)
            with suppress(ValueError):
                image = None if message is None else read_bgr(message)
            yield image

    def located(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """Every frame of this recording, with other tracks than the pipeline gave it, and those tracks' positions."""
        pipeline = self._pipeline
        localizer, tolerance = Localizer(pipeline.warn), round(pipeline.settings.depth_tolerance * SECOND)
        localizer.target_frame = pipeline.localizer.target_frame
        inputs = {"depth": lambda message: localizer.depths.add(message, 0), **localizer_inputs(localizer)}
        seconds = -np.inf
        for frame, _ in zip(frames, feed(self._inputs.messages("detections", *inputs), inputs), strict=True):
            if not len(frame.tracks):
                yield frame
                continue
            if frame.seconds < seconds:
                localizer.locator.reset()
            seconds = frame.seconds
            view = localizer.observe(frame.header, tolerance, pipeline.localizer.image_size)
            yield localizer.located(replace(frame, locations=None), view)
