"""Writing MP4 videos."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from transmot_ros.runtime.output import atomic


@contextmanager
def write_video(path: Path, rate: float) -> Iterator[Callable[[np.ndarray], None]]:
    """The function that adds a BGR image to a new video. The first image sets the size, and later ones are fitted."""
    video, size = cv2.VideoWriter(), (0, 0)
    # MPEG-4 is the codec that every build of OpenCV can write; its time base has only 16 bits.
    codec, rate = cv2.VideoWriter.fourcc(*"mp4v"), round(min(max(rate, 1.0), 240.0), 2)

    def write(image: np.ndarray) -> None:
        nonlocal size
        if not video.isOpened():
            size = image.shape[1], image.shape[0]
            if not video.open(str(draft.resolve()), cv2.CAP_FFMPEG, codec, rate, size):
                raise OSError(f"OpenCV cannot write {path} at {size[0]}×{size[1]}")
        video.write(image if image.shape[1::-1] == size else cv2.resize(image, size))

    with atomic(path) as draft:
        try:
            yield write
        finally:
            video.release()
