"""vision_msgs/Detection2DArray, whose fields are listed in `../vision_msgs/`.

The bytes are read and written directly, since rclpy's message objects cost more than tracking does
(`benchmarks/node_latency.py` measures both).
"""

import numpy as np

from transmot_ros.runtime.kernels import kernel
from transmot_ros.stream.codecs.cdr import (
    align,
    body_of,
    checked_end,
    find_terminator,
    message_of,
    read_count,
    read_string,
    skip_header,
    strings_at,
    write_bytes,
    write_count,
    write_decimal,
)
from transmot_ros.stream.codecs.message import Codec, DetectionMessage
from transmot_ros.stream.header import Header
from transmot_ros.stream.poses import NO_POSE, POSE_SIZE

MAX_CLASS_BYTES = (
    255  # bytes. Some limit is needed, because every entry of a NumPy text array is as wide as the longest.
)
_BOX_SIZE = 5  # float64 values in a BoundingBox2D: centre x, centre y, angle, width, height
_SMALLEST_DETECTION = 60  # bytes: a header (12), a count of hypotheses (4), a box (40) and an id's length (4)
_LARGEST_VALUE = 1e30  # Anything larger counts as infinite, because float32 arithmetic overflows at 3e38.


def read_detections(data: bytes, limit: int = 1_000_000) -> DetectionMessage:
    """The arrays of a serialized message. ValueError if it is malformed or has more than `limit` detections."""
    header = Header.read(data)
    body = body_of(data)
    count, start = _read_length(body)
    if count > limit:
        raise ValueError(f"it has {count} boxes, and max_detections is {limit}")
    boxes, scores, angles, poses, class_spans, _, any_angle, any_pose = _read(body, count, start)
    classes = np.array(strings_at(data, class_spans), dtype=str)
    return DetectionMessage(header, boxes, scores, classes, angles if any_angle else None, poses if any_pose else None)


def read_ids(data: bytes) -> list[str]:
    """Each detection's `id` in a serialized message."""
    body = body_of(data)
    return strings_at(data, _read(body, *_read_length(body))[5])


def write_detections(detections: DetectionMessage, ids: np.ndarray | None = None, pose_frame: str = "") -> bytes:
    """The serialized message. `ids` are positive integers; `pose_frame` goes into each detection's own header."""
    count = len(detections.boxes)
    header = detections.header
    own_header = header._replace(frame_id=pose_frame) if pose_frame else header
    body = _write(
        np.frombuffer(header.serialized(), np.uint8),
        np.frombuffer(own_header.serialized(), np.uint8),
        _floats(detections.boxes).reshape(count, 4),
        _floats(detections.scores),
        np.frombuffer("".join([f"{name}\0" for name in detections.classes.tolist()]).encode(), np.uint8),
        np.zeros(count) if detections.angles is None else _floats(detections.angles),
        NO_POSE[None] if detections.poses is None else _floats(detections.poses),
        np.zeros(count, np.int64) if ids is None else np.array(ids, np.int64),
    )
    return message_of(body)


DETECTION_2D_ARRAY = Codec(read_detections, write_detections)


def _floats(values: np.ndarray) -> np.ndarray:
    """A copy in the one layout that the kernel is compiled for."""
    return np.array(values, np.float64, order="C")


@kernel
def _all_finite(values: np.ndarray) -> bool:
    for value in values:  # noqa: SIM110  (numba compiles no generator)
        if not abs(value) < _LARGEST_VALUE:
            return False
    return True


@kernel
def _read_length(body: np.ndarray) -> tuple[int, int]:
    """How many detections there are, and where the first one starts."""
    count, at = read_count(body, skip_header(body, 0))
    checked_end(body, at + count * _SMALLEST_DETECTION)
    return count, at


@kernel
def _read(body: np.ndarray, count: int, at: int) -> tuple:
    """Boxes, scores, angles, poses, the spans of classes and ids, and whether any angle and any pose is set."""
    floats = body[: len(body) & -8].view(np.float64)
    boxes, scores, angles = np.empty((count, 4)), np.ones(count), np.zeros(count)
    poses = np.zeros((count, POSE_SIZE))
    poses[:, 6] = 1.0  # the quaternion's w
    classes, ids = np.zeros((count, 2), np.int64), np.zeros((count, 2), np.int64)
    any_angle = any_pose = False
    for row in range(count):
        hypotheses, at = read_count(body, skip_header(body, at))
        best = -1
        for _ in range(hypotheses):
            name, name_end = read_string(body, at)
            first = align(name_end, 8) // 8
            at = checked_end(body, 8 * (first + 1 + POSE_SIZE))
            score = floats[first] if abs(floats[first]) < _LARGEST_VALUE else 0.0
            if best < 0 or score > scores[row]:
                best, scores[row] = first, score
                classes[row, 0], classes[row, 1] = name, find_terminator(body, name, name_end)
        if classes[row, 1] - classes[row, 0] > MAX_CLASS_BYTES:
            raise ValueError("a class_id is longer than 255 bytes")
        if best >= 0:
            pose = floats[best + 1 : best + 1 + POSE_SIZE]
            if (pose[0] or pose[1] or pose[2] or pose[3] or pose[4] or pose[5]) and _all_finite(pose):
                any_pose = True
                for column in range(POSE_SIZE):
                    poses[row, column] = pose[column]

        first = align(at, 8) // 8
        name, at = read_string(body, 8 * (first + _BOX_SIZE))
        ids[row, 0], ids[row, 1] = name, find_terminator(body, name, at)
        x, y, angle, width, height = floats[first : first + _BOX_SIZE]
        boxes[row, 0], boxes[row, 1] = x - width / 2, y - height / 2
        boxes[row, 2], boxes[row, 3] = x + width / 2, y + height / 2
        if 0 < abs(angle) < _LARGEST_VALUE:
            any_angle, angles[row] = True, angle
    return boxes, scores, angles, poses, classes, ids, any_angle, any_pose


@kernel
def _write(
    header: np.ndarray,  # serialized, as is `own_header`, which every detection repeats
    own_header: np.ndarray,
    boxes: np.ndarray,
    scores: np.ndarray,
    classes: np.ndarray,  # every detection's terminated string, one after another
    angles: np.ndarray,
    poses: np.ndarray,  # a row for each detection, or one for all
    ids: np.ndarray,
) -> np.ndarray:
    """The body of a message with one hypothesis for each box."""
    count = len(boxes)
    if not len(scores) == len(angles) == len(ids) == count or len(poses) not in (1, count):
        raise ValueError("the arrays of a message differ in length")
    # The three counts, an id of 19 digits with its terminator, and all the padding fit in 48 bytes.
    most_per_detection = len(own_header) + 8 * (1 + POSE_SIZE + _BOX_SIZE) + 48
    body = np.zeros(align(len(header) + 4 + count * most_per_detection + len(classes), 8), np.uint8)
    floats = body.view(np.float64)
    at = write_count(body, write_bytes(body, 0, header), count)
    name = 0
    for row in range(count):
        at = write_count(body, write_bytes(body, align(at, 4), own_header), 1)
        name_end = checked_end(classes, find_terminator(classes, name, len(classes)) + 1)
        at = write_bytes(body, write_count(body, at, name_end - name), classes[name:name_end])
        name = name_end

        first = align(at, 8) // 8
        floats[first] = scores[row]
        for column in range(POSE_SIZE):
            floats[first + 1 + column] = poses[row % len(poses), column]
        first += 1 + POSE_SIZE
        x1, y1, x2, y2 = boxes[row]
        floats[first], floats[first + 1], floats[first + 2] = (x1 + x2) / 2, (y1 + y2) / 2, angles[row]
        floats[first + 3], floats[first + 4] = x2 - x1, y2 - y1
        at = write_decimal(body, 8 * (first + _BOX_SIZE), ids[row])
    return body[:at]
