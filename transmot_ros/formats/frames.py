"""A recording's images, from a folder of frames or from a video, one at a time.

OpenCV is imported with the first image, since that takes a quarter of a second, and scoring needs none.
"""

import math
import re
from collections.abc import Iterator
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from transmot_ros.formats.sequence import Sequence

if TYPE_CHECKING:
    from transmot_ros.formats.video import VideoReader

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp"}


class Footage(NamedTuple):
    length: int
    size: tuple[int, int]  # width and height
    stamps: np.ndarray | None  # (length,) a video's own seconds


def read_frames(sequence: Sequence) -> Iterator[np.ndarray | None]:
    """An (H, W, 3) BGR image for each stamp, or None for each where the sequence has no images."""
    count = len(sequence.stamps)
    if sequence.images is None:
        return repeat(None, count)
    kept = np.arange(count) if sequence.source_frames is None else sequence.source_frames
    return (_folder_frames if sequence.images.is_dir() else _video_frames)(sequence.images, kept.tolist())


def image_files(folder: Path) -> list[Path]:
    """The folder's images, in the order of the numbers in their names."""
    files = [path for path in folder.iterdir() if path.suffix.lower() in IMAGE_SUFFIXES and path.name[0] != "."]
    return sorted(files, key=lambda path: ([int(digits) for digits in re.findall(r"\d+", path.stem)], path.name))


def describe_images(images: Path) -> Footage:
    """A video is read to its end for this."""
    if images.is_dir():
        files = image_files(images)
        if not files:
            raise ValueError(f"{images} holds no images")
        height, width = _read_image(files[0]).shape[:2]
        return Footage(len(files), (width, height), None)
    video = _open_video(images)
    times = video.times()
    first, (height, width) = next(times), video.image().shape[:2]
    stamps = np.array([first, *times])
    return Footage(len(stamps), (width, height), stamps if np.isfinite(stamps).all() else None)


def even_stamps(count: int, rate: float) -> np.ndarray:
    """Seconds in whole nanoseconds, so that a sequence's bag has the very same times."""
    if not 0 < rate < math.inf:
        raise ValueError(f"the frame rate must be above 0, not {rate:g}")
    return np.round(np.arange(count) / rate, 9)


def _folder_frames(folder: Path, kept: list[int]) -> Iterator[np.ndarray]:
    files = image_files(folder)
    if len(files) <= kept[-1]:
        raise ValueError(f"{folder} has {len(files)} images for {kept[-1] + 1} frames")
    return (_read_image(files[index]) for index in kept)


def _video_frames(path: Path, kept: list[int]) -> Iterator[np.ndarray]:
    video, wanted = _open_video(path), set(kept)
    times = video.times()
    for index in range(kept[-1] + 1):
        if next(times, None) is None:
            raise ValueError(f"{path} ends after {index} of {kept[-1] + 1} frames")
        if index in wanted:
            yield video.image()


def _open_video(path: Path) -> "VideoReader":
    from transmot_ros.formats.video import VideoReader

    return VideoReader(path)


def _read_image(path: Path) -> np.ndarray:
    import cv2

    image = cv2.imread(str(path))
    if image is None:
        raise ValueError(f"{path} is not a readable image")
    return image
