"""The fields that all types of detection message have: a list of detections, scores, classes, poses and image boxes."""

from collections.abc import Iterable

import numpy as np

from transmot_ros.runtime.kernels import kernel
from transmot_ros.stream.codecs.cdr import body_of, checked_end, find_terminator, read_count, read_string, skip_header
from transmot_ros.stream.header import Header
from transmot_ros.stream.poses import POSE_SIZE

MAX_CLASS_BYTES = 255  # Some limit is needed, because every entry of a NumPy text array is as wide as the longest.
LARGEST_VALUE = 1e30  # Anything larger counts as infinite, because float32 arithmetic overflows at 3e38.
CENTRED_BOX = 5  # float64 values in a BoundingBox2D: centre x, centre y, angle, width, height


def open_list(data: bytes, limit: int, smallest: int) -> tuple[Header, np.ndarray, int, int]:
    """A message's header and body, how many detections of at least `smallest` bytes follow, and where they start."""
    header, body = Header.read(data), body_of(data)
    count, start = _read_length(body, smallest)
    if count > limit:
        raise ValueError(f"it has {count} boxes, and max_detections is {limit}")
    return header, body, count, start


def as_floats(values: np.ndarray) -> np.ndarray:
    """A copy in the one layout that the kernels are compiled for."""
    return np.array(values, np.float64, order="C")


def as_ids(ids: np.ndarray | None, count: int) -> np.ndarray:
    """The same for ids. Zero is written as no id."""
    return np.zeros(count, np.int64) if ids is None else np.array(ids, np.int64)


def terminated(names: Iterable[object]) -> np.ndarray:
    """Each name's text and a zero byte, one after another."""
    return np.frombuffer("".join([f"{name}\0" for name in names]).encode(), np.uint8)


def centred(boxes: np.ndarray, angles: np.ndarray | None) -> np.ndarray:
    """(N, 5) image boxes as the messages have them."""
    count = len(boxes)
    return _centred(as_floats(boxes).reshape(count, 4), np.zeros(count) if angles is None else as_floats(angles))


def cornered(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The reverse: boxes and angles as `DetectionMessage` has them."""
    boxes, angles, any_angle = _cornered(numbers)
    return boxes, angles if any_angle else None


@kernel
def read_text(body: np.ndarray, at: int, span: np.ndarray) -> int:
    """Put the offsets of the next string's text into `span`, and return where the string ends."""
    start, end = read_string(body, at)
    span[0], span[1] = start, find_terminator(body, start, end)
    return end


@kernel
def check_class(span: np.ndarray) -> None:
    if span[1] - span[0] > MAX_CLASS_BYTES:
        raise ValueError("a class is longer than 255 bytes")


@kernel
def finite_score(score: float) -> float:
    return score if abs(score) < LARGEST_VALUE else 0.0


@kernel
def unset_poses(count: int) -> np.ndarray:
    poses = np.zeros((count, POSE_SIZE))
    for row in range(count):
        poses[row, 6] = 1.0  # the quaternion's w
    return poses


@kernel
def copy_pose(source: np.ndarray, target: np.ndarray) -> tuple[int, int]:
    """Copy a pose that is set and finite. Returns how many were copied and how many dropped, each 0 or 1."""
    if not (source[0] or source[1] or source[2] or source[3] or source[4] or source[5]):
        return 0, 0
    for value in source:
        if not abs(value) < LARGEST_VALUE:
            return 0, 1
    for column in range(len(source)):
        target[column] = source[column]
    return 1, 0


@kernel
def _read_length(body: np.ndarray, smallest: int) -> tuple[int, int]:
    count, at = read_count(body, skip_header(body, 0))
    checked_end(body, at + count * smallest)
    return count, at


@kernel
def _cornered(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    boxes, angles, any_angle = np.empty((len(numbers), 4)), np.zeros(len(numbers)), False
    for row in range(len(numbers)):
        x, y, angle, width, height = numbers[row]
        if not abs(angle) < LARGEST_VALUE:
            x = np.nan
        elif angle:
            any_angle, angles[row] = True, angle
        boxes[row, 0], boxes[row, 1] = x - width / 2, y - height / 2
        boxes[row, 2], boxes[row, 3] = x + width / 2, y + height / 2
    return boxes, angles, any_angle


@kernel
def _centred(boxes: np.ndarray, angles: np.ndarray) -> np.ndarray:
    if len(angles) != len(boxes):
        raise ValueError("the arrays of a message differ in length")
    numbers = np.empty((len(boxes), CENTRED_BOX))
    for row in range(len(boxes)):
        x1, y1, x2, y2 = boxes[row]
        numbers[row, 0], numbers[row, 1], numbers[row, 2] = (x1 + x2) / 2, (y1 + y2) / 2, angles[row]
        numbers[row, 3], numbers[row, 4] = x2 - x1, y2 - y1
    return numbers
