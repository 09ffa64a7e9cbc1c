"""A recording's images, from a folder of frames or from a video, one at a time."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import repeat
from pathlib import Path

import cv2
import numpy as np

from transmot_ros.formats.sequence import Sequence

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp"}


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


def describe_images(images: Path) -> tuple[int, tuple[int, int], float | None]:
    """How many frames there are, their width and height, and a video's frames a second."""
    if images.is_dir():
        files = image_files(images)
        if not files:
            raise ValueError(f"{images} holds no images")
        height, width = _read_image(files[0]).shape[:2]
        return len(files), (width, height), None
    with _open_video(images) as video:
        size = int(video.get(cv2.CAP_PROP_FRAME_WIDTH)), int(video.get(cv2.CAP_PROP_FRAME_HEIGHT))
        return int(video.get(cv2.CAP_PROP_FRAME_COUNT)), size, video.get(cv2.CAP_PROP_FPS) or None


def _folder_frames(folder: Path, kept: list[int]) -> Iterator[np.ndarray]:
    files, count = image_files(folder), kept[-1] + 1
    if len(files) < count:
        raise ValueError(f"{folder} has {len(files)} images for {count} frames")
    return (_read_image(files[index]) for index in kept)


def _video_frames(path: Path, kept: list[int]) -> Iterator[np.ndarray]:
    wanted, count = set(kept), kept[-1] + 1
    with _open_video(path) as video:
        for index in range(count):
            found, image = video.read()
            if not found:
                raise ValueError(f"{path} ends after {index} of {count} frames")
            if index in wanted:
                yield image


def _read_image(path: Path) -> np.ndarray:
    image = cv2.imread(str(path))
    if image is None:
        raise ValueError(f"{path} is not a readable image")
    return image


@contextmanager
def _open_video(path: Path) -> Iterator[cv2.VideoCapture]:
    video = cv2.VideoCapture(str(path.resolve(strict=True)), cv2.CAP_FFMPEG)
    try:
        if not video.isOpened():
            raise ValueError(f"{path} is not a readable video")
        yield video
    finally:
        video.release()
