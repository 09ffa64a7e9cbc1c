"""Kernels that walk the CDR layout of a Detection2DArray, whose fields are listed in `vision_msgs/`.

A number sits at a multiple of its own size. A string is a 4-byte length, its bytes and a terminator, and a list is a
4-byte count and its items.
"""

import numpy as np

from transmot_ros.runtime.kernels import kernel

POSE_SIZE = 43  # float64 values in a PoseWithCovariance
LONGEST_CLASS = 255  # bytes; arrays of text are as wide as their longest entry
_BOX_SIZE = 5  # centre x, centre y, angle, width, height
_SMALLEST_DETECTION = 60  # bytes
_LARGEST_VALUE = 1e30  # leaves room for arithmetic in float32


@kernel
def _aligned(at: int, size: int) -> int:
    return (at + size - 1) & -size


@kernel
def _within(data: np.ndarray, end: int) -> int:
    if end > len(data):
        raise ValueError("the message is shorter than its own counts say")
    return end


@kernel
def _count(data: np.ndarray, at: int) -> tuple[int, int]:
    """The next 4-byte number, and where it ends."""
    end = _within(data, _aligned(at, 4) + 4)
    return data[end - 4] | data[end - 3] << 8 | data[end - 2] << 16 | np.int64(data[end - 1]) << 24, end


@kernel
def _string(data: np.ndarray, at: int) -> tuple[int, int]:
    """Where the next string's bytes start, and where it ends."""
    length, start = _count(data, at)
    return start, _within(data, start + length)


@kernel
def _after_header(data: np.ndarray, at: int) -> int:
    return _string(data, _aligned(at, 4) + 8)[1]


@kernel
def _terminator(data: np.ndarray, at: int, end: int) -> int:
    while at < end and data[at]:
        at += 1
    return at


@kernel
def _usable(values: np.ndarray) -> bool:
    for value in values:  # noqa: SIM110  (numba compiles no generator)
        if not abs(value) < _LARGEST_VALUE:
            return False
    return True


@kernel
def read(data: np.ndarray, limit: int) -> tuple:
    """Boxes, scores, angles, poses, the spans of classes and ids, and whether any angle and any pose is set."""
    floats = data[: len(data) & -8].view(np.float64)
    count, at = _count(data, _after_header(data, 0))
    _within(data, at + count * _SMALLEST_DETECTION)
    if count > limit:
        raise ValueError("the message has more boxes than max_detections")
    boxes, scores, angles = np.empty((count, 4)), np.ones(count), np.zeros(count)
    poses = np.zeros((count, POSE_SIZE))
    poses[:, 6] = 1.0
    classes, ids = np.zeros((count, 2), np.int64), np.zeros((count, 2), np.int64)
    turned = posed = False
    for row in range(count):
        hypotheses, at = _count(data, _after_header(data, at))
        best = -1
        for _ in range(hypotheses):
            name, name_end = _string(data, at)
            first = _aligned(name_end, 8) // 8
            at = _within(data, 8 * (first + 1 + POSE_SIZE))
            score = floats[first] if abs(floats[first]) < _LARGEST_VALUE else 0.0
            if best < 0 or score > scores[row]:
                best, scores[row] = first, score
                classes[row, 0], classes[row, 1] = name, _terminator(data, name, name_end)
        if classes[row, 1] - classes[row, 0] > LONGEST_CLASS:
            raise ValueError("a class_id is longer than 255 bytes")
        if best >= 0:
            pose = floats[best + 1 : best + 1 + POSE_SIZE]
            if (pose[0] or pose[1] or pose[2] or pose[3] or pose[4] or pose[5]) and _usable(pose):
                posed = True
                for column in range(POSE_SIZE):
                    poses[row, column] = pose[column]

        first = _aligned(at, 8) // 8
        name, at = _string(data, 8 * (first + _BOX_SIZE))
        ids[row, 0], ids[row, 1] = name, _terminator(data, name, at)
        x, y, angle, width, height = floats[first : first + _BOX_SIZE]
        boxes[row, 0], boxes[row, 1] = x - width / 2, y - height / 2
        boxes[row, 2], boxes[row, 3] = x + width / 2, y + height / 2
        if 0 < abs(angle) < _LARGEST_VALUE:
            turned, angles[row] = True, angle
    return boxes, scores, angles, poses, classes, ids, turned, posed


@kernel
def _put_count(data: np.ndarray, at: int, count: int) -> int:
    at = _aligned(at, 4)
    for byte in range(4):
        data[at + byte] = count >> 8 * byte & 0xFF
    return at + 4


@kernel
def _put_bytes(data: np.ndarray, at: int, values: np.ndarray) -> int:
    for index in range(len(values)):
        data[at + index] = values[index]
    return at + len(values)


@kernel
def _put_decimal(data: np.ndarray, at: int, number: int) -> int:
    """`number` as a string; zero is the empty one."""
    digits, rest = 0, number
    while rest > 0:
        digits, rest = digits + 1, rest // 10
    at = _put_count(data, at, digits + 1)
    for place in range(digits - 1, -1, -1):
        data[at + place], number = 48 + number % 10, number // 10
    return at + digits + 1


@kernel
def write(
    header: np.ndarray,  # serialized, as is `own_header`, which every detection repeats
    own_header: np.ndarray,
    boxes: np.ndarray,
    scores: np.ndarray,
    classes: np.ndarray,  # every detection's terminated string, one after another
    angles: np.ndarray,
    poses: np.ndarray,  # a row for each detection, or one for all
    ids: np.ndarray,
) -> np.ndarray:
    """The bytes of a message with one hypothesis for each box."""
    count = len(boxes)
    if not len(scores) == len(angles) == len(ids) == count or len(poses) not in (1, count):
        raise ValueError("the arrays of a message differ in length")
    room = len(own_header) + 8 * (1 + POSE_SIZE + _BOX_SIZE) + 48  # 48 holds the counts, an id and the padding
    data = np.zeros(_aligned(len(header) + 4 + count * room + len(classes), 8), np.uint8)
    floats = data.view(np.float64)
    at = _put_count(data, _put_bytes(data, 0, header), count)
    name = 0
    for row in range(count):
        at = _put_count(data, _put_bytes(data, _aligned(at, 4), own_header), 1)
        name_end = _within(classes, _terminator(classes, name, len(classes)) + 1)
        at = _put_bytes(data, _put_count(data, at, name_end - name), classes[name:name_end])
        name = name_end

        first = _aligned(at, 8) // 8
        floats[first] = scores[row]
        for column in range(POSE_SIZE):
            floats[first + 1 + column] = poses[row % len(poses), column]
        first += 1 + POSE_SIZE
        x1, y1, x2, y2 = boxes[row]
        floats[first], floats[first + 1], floats[first + 2] = (x1 + x2) / 2, (y1 + y2) / 2, angles[row]
        floats[first + 3], floats[first + 4] = x2 - x1, y2 - y1
        at = _put_decimal(data, 8 * (first + _BOX_SIZE), ids[row])
    return data[:at]
