"""Reading videos as players show them, and writing MP4 videos."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from transmot_ros.runtime.output import atomic

VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".ts", ".mts", ".wmv", ".flv"}
_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}
# OpenCV 4.6 reads a rotation tag with the wrong sign, and 4.11 does not apply it unasked, so it is applied here.
_TAG_SIGN = -1 if cv2.__version__.startswith("4.6.") else 1


class VideoReader:
    """A video's frames until it ends. The count and the rate in its header are only estimates."""

    def __init__(self, path: Path) -> None:
        self._capture = cv2.VideoCapture(str(path.resolve(strict=True)), cv2.CAP_FFMPEG)
        self._path = path
        if not self._capture.isOpened():
            raise ValueError(f"{path} is not a readable video")
        self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 0)
        self._turn = _TURNS.get(_TAG_SIGN * round(self._capture.get(cv2.CAP_PROP_ORIENTATION_META)) % 360)
        rate = self._capture.get(cv2.CAP_PROP_FPS)
        self.rate = rate if 0 < rate < 1000 else None  # A stream without times gives its clock's rate.
        self.length = max(int(self._capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)

    def times(self) -> Iterator[float]:
        """Step to each frame, and give its seconds since the first. They are NaN if the video has no times or rate."""
        seconds, step, first = 0.0, 1 / (self.rate or np.nan), None
        while self._capture.grab():
            own = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            if first is None:
                first = own
            else:  # Before 4.7, OpenCV gives the last few frames no time. They follow at the latest pace.
                step = own - first - seconds if own - first > seconds else step
                seconds += step
            yield round(seconds, 9)
        if first is None:
            raise ValueError(f"{self._path} is not a readable video: it has no frames")

    def image(self) -> np.ndarray:
        """The frame that `times` is at, as (H, W, 3) BGR."""
        found, image = self._capture.retrieve()
        if not found:
            raise ValueError(f"{self._path} has a frame that cannot be decoded")
        return image if self._turn is None else cv2.rotate(image, self._turn)


@contextmanager
def write_video(path: Path, rate: float) -> Iterator[Callable[[np.ndarray], None]]:
    """The function that adds a BGR image to a new video. The first image sets the size, and later ones are fitted."""
    video, size, count = cv2.VideoWriter(), (0, 0), 0
    # MPEG-4 is the codec that every build of OpenCV can write; its time base has only 16 bits.
    codec, rate = cv2.VideoWriter.fourcc(*"mp4v"), round(min(max(rate, 1.0), 240.0), 2)

    def write(image: np.ndarray) -> None:
        nonlocal size, count
        if not video.isOpened():
            size = image.shape[1], image.shape[0]
            if not video.open(str(draft.resolve()), cv2.CAP_FFMPEG, codec, rate, size):
                raise OSError(f"OpenCV cannot write {path} at {size[0]}×{size[1]}")
        video.write(image if image.shape[1::-1] == size else cv2.resize(image, size))
        count += 1

    with atomic(path) as draft:
        try:
            yield write
        finally:
            video.release()
        # OpenCV reports no failed write. The index of frames comes last, so it shows whether all were written.
        if not count or cv2.VideoCapture(str(draft.resolve()), cv2.CAP_FFMPEG).get(cv2.CAP_PROP_FRAME_COUNT) != count:
            raise OSError(f"could not write {path}: " + ("is the disk full?" if count else "it has no frames"))
