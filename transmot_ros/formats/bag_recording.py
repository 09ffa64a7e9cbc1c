"""A bag, tracked from start to end."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from transmot_ros.formats.bag import DETECTIONS, Bag, typestore
from transmot_ros.formats.options import ReadOptions
from transmot_ros.stream.codecs.detection2d_array import read_detections
from transmot_ros.stream.coordinates import Size, onto_image
from transmot_ros.stream.frame import Frame
from transmot_ros.stream.images import read_bgr
from transmot_ros.stream.pipeline import Pipeline
from transmot_ros.stream.recording import Recorded, track_recording


class BagRecording:
    """A bag, tracked by the node's own pipeline. Its frames are its detection messages."""

    def __init__(self, path: Path, options: ReadOptions, pipeline: Pipeline) -> None:
        self._bag, self._pipeline = Bag(path), pipeline
        self._detections = self._bag.detection_topic(options.detection_topic)
        images = self._bag.image_topic(options.image_topic) if options.use_images else None
        self._images = [images] if images else []
        self.length = self._detections.count
        self.rate = max(self.length - 1, 1) / self._bag.seconds

    def image_size(self) -> Size | None:
        for topic, _, data in self._bag.messages(*self._images):
            with suppress(ValueError):  # The pipeline warns of an unreadable image.
                height, width = read_bgr(typestore().deserialize_cdr(data, topic.type)).shape[:2]
                return width, height
        return None

    def boxes(self) -> Iterable[np.ndarray]:
        """Each frame's detections."""
        for _, _, data in self._bag.messages(self._detections):
            with suppress(ValueError):  # The pipeline warns of an unreadable message.
                yield onto_image(read_detections(data).boxes, None, self._pipeline.settings)

    def track(self) -> Iterator[tuple[int, Frame]]:
        """Each frame's tracks, with the nanoseconds at which it was recorded."""
        arrivals: deque[int] = deque()

        def messages() -> Iterator[Recorded]:
            for topic, arrival, data in self._bag.messages(self._detections, *self._images):
                if topic.type == DETECTIONS:
                    arrivals.append(arrival)
                    yield Recorded(arrival, detections=data)
                else:
                    yield Recorded(arrival, image=typestore().deserialize_cdr(data, topic.type))

        return ((arrivals.popleft(), frame) for frame in track_recording(self._pipeline, messages()))
