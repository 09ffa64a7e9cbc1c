"""Videos, folders of images and cameras, whose detections come from a detector that is run on them."""

import math
import re
import signal
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np

from transmot_ros.formats import motchallenge
from transmot_ros.formats.convert import header_at
from transmot_ros.formats.frames import read_frames
from transmot_ros.formats.options import ReadOptions
from transmot_ros.formats.video import VideoReader
from transmot_ros.stream.codecs.message import IMAGE_BOX_SIZE
from transmot_ros.stream.coordinates import Size
from transmot_ros.stream.frame import Frame
from transmot_ros.stream.pipeline import Pipeline
from transmot_ros.stream.trackless import all_filtered_out
from transmot_ros.tracking.tracks import Tracks

CAMERA_RATE = 15.0  # frames a second in a camera's video, where each picture is shown for as long as it took to detect

Images = Iterator[tuple[float, np.ndarray]]  # each with its seconds since the first


def camera_index(path: Path) -> int | None:
    """0 for `0`, unless a file is called that, and for `/dev/video0`."""
    found = re.fullmatch(r"(/dev/video)?(\d{1,3})", str(path))
    return int(found[2]) if found and (found[1] or not path.exists()) else None


class DetectedRecording:
    def __init__(self, path: Path, options: ReadOptions, pipeline: Pipeline) -> None:
        from transmot_ros.detector import Detector

        assert options.detector is not None
        pipeline.fit(IMAGE_BOX_SIZE)
        self._pipeline, self._use_images = pipeline, options.use_images
        self.message_type = pipeline.codec.name
        self._images: Callable[[], Images]
        self.length: int  # 0 where it is unknown. A video's is only an estimate.
        if (index := camera_index(path)) is not None:
            self.length, self.rate = 0, CAMERA_RATE
            self._images = lambda: _camera_images(index, pipeline.warn)
        elif path.is_dir():
            footage = motchallenge.read_footage(path, rate=options.rate)
            self.length, self.rate = len(footage.stamps), footage.rate
            self._images = lambda: zip(footage.stamps.tolist(), read_frames(footage), strict=True)  # type: ignore[arg-type]
        else:
            video = VideoReader(path)
            self.length, self.rate = video.length, options.rate or video.rate or math.nan
            if math.isnan(self.rate):
                raise ValueError(f"{path} does not give its frame rate: add --rate")
            self._images = lambda: _video_images(VideoReader(path), options.rate)
        self._detect = Detector(options.detector, pipeline.tracker.settings.device)

    def image_size(self) -> Size | None:
        return None

    def boxes(self) -> Iterable[np.ndarray]:
        """None are known beforehand. Every frame has an image to draw on."""
        return ()

    def track(self) -> Iterator[tuple[int, Frame]]:
        """Each frame's tracks, with the nanoseconds at which it was recorded."""
        names, any_wanted = set[str](), False
        for seconds, image in self._images():
            boxes, scores, classes = self._detect(image)
            rows, seen = self._pipeline.settings.wanted_rows(classes), image if self._use_images else None
            tracks = self._pipeline.tracker.update(boxes[rows], scores[rows], classes[rows], stamp=seconds, image=seen)
            names.update(classes.tolist())
            any_wanted |= len(classes[rows]) > 0
            yield recorded_frame(seconds, tracks, image)
        if names and not any_wanted:
            self._pipeline.warn(all_filtered_out(names))

    def retrack(self, tracks_in: Callable[[int], Tracks]) -> Iterator[tuple[int, Frame]]:
        """The same frames with other tracks."""
        for number, (seconds, image) in enumerate(self._images()):
            yield recorded_frame(seconds, tracks_in(number), image)


def recorded_frame(seconds: float, tracks: Tracks, image: np.ndarray | None) -> tuple[int, Frame]:
    """A frame that came from no message, and the nanoseconds at which it would have been recorded."""
    header = header_at(seconds)
    return header.stamp, Frame(header, seconds, tracks, image=image)


def _video_images(video: VideoReader, rate: float | None) -> Images:
    for number, seconds in enumerate(video.times()):
        yield number / rate if rate else seconds, video.image()


def _camera_images(index: int, warn: Callable[[str], object]) -> Images:
    """Until Ctrl-C or SIGTERM, which end the recording between two frames. A second one abandons it."""
    camera = cv2.VideoCapture(index)
    if not camera.isOpened():
        raise ValueError(f"camera {index} cannot be opened: is it plugged in, and not in use?")
    camera.set(cv2.CAP_PROP_BUFFERSIZE, 1)  # Detection is slower than the camera, so queued frames would be stale.
    stops: list[int] = []

    def stop(number: int, _: object) -> None:
        stops.append(number)
        signal.signal(number, signal.default_int_handler)

    handlers = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        first = None
        while not stops:
            found, image = camera.read()
            if not found:
                if first is None:
                    raise ValueError(f"camera {index} gives no images")
                if not stops:
                    warn("The camera has stopped. What it gave is kept.")
                return
            now = time.monotonic()
            first = first or now
            yield now - first, image
    finally:
        camera.release()
        for number, handler in handlers.items():
            signal.signal(number, handler)
