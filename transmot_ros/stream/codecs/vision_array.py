"""The layout that vision_msgs' Detection2DArray and Detection3DArray share. Only the numbers of a box differ.

The fields are listed in `../vision_msgs/`. The bytes are read and written directly, since rclpy's message objects cost
more than tracking does (`benchmarks/node_latency.py` measures both).
"""

from typing import NamedTuple

import numpy as np

from transmot_ros.runtime.kernels import kernel
from transmot_ros.stream.codecs.cdr import (
    align,
    checked_end,
    message_of,
    read_count,
    read_string,
    skip_header,
    strings_at,
    write_bytes,
    write_count,
    write_decimal,
    write_floats,
    write_text,
)
from transmot_ros.stream.codecs.fields import (
    as_floats,
    as_ids,
    check_class,
    copy_pose,
    finite_score,
    open_list,
    read_text,
    terminated,
    unset_poses,
)
from transmot_ros.stream.codecs.message import NO_LIMIT, DetectionMessage
from transmot_ros.stream.header import Header
from transmot_ros.stream.poses import NO_POSE, POSE_SIZE

_BESIDES_THE_BOX = 20  # bytes of a detection at least: a header (12), a count of hypotheses (4) and an id's length (4)


class Fields(NamedTuple):
    """A message whose boxes are still as it spells them. The rest is as in `DetectionMessage`."""

    header: Header
    numbers: np.ndarray  # (N, the float64 values in a box)
    scores: np.ndarray
    classes: np.ndarray
    poses: np.ndarray | None
    dropped_poses: int
    id_spans: np.ndarray


def read_fields(data: bytes, limit: int, box_numbers: int) -> Fields:
    """ValueError if the message is malformed or has more than `limit` detections."""
    header, body, count, start = open_list(data, limit, _BESIDES_THE_BOX + 8 * box_numbers)
    numbers, scores, poses, class_spans, id_spans, posed, dropped = _read(body, count, start, box_numbers)
    classes = np.array(strings_at(data, class_spans), dtype=str)
    return Fields(header, numbers, scores, classes, poses if posed else None, dropped, id_spans)


def read_ids(data: bytes, box_numbers: int) -> list[str]:
    """Each detection's `id`."""
    return strings_at(data, read_fields(data, NO_LIMIT, box_numbers).id_spans)


def write_fields(detections: DetectionMessage, numbers: np.ndarray, ids: np.ndarray | None, pose_frame: str) -> bytes:
    """The serialized message with `numbers` for its boxes. `pose_frame` goes into each detection's own header."""
    header = detections.header
    own_header = header._replace(frame_id=pose_frame) if pose_frame else header
    body = _write(
        np.frombuffer(header.serialized(), np.uint8),
        np.frombuffer(own_header.serialized(), np.uint8),
        numbers,
        as_floats(detections.scores),
        terminated(detections.classes.tolist()),
        NO_POSE[None] if detections.poses is None else as_floats(detections.poses),
        as_ids(ids, len(numbers)),
    )
    return message_of(body)


@kernel
def _read(body: np.ndarray, count: int, at: int, box_numbers: int) -> tuple:
    """Boxes, scores, poses, the spans of classes and ids, and how many poses are set and how many malformed."""
    floats = body[: len(body) & -8].view(np.float64)
    numbers, scores, poses = np.empty((count, box_numbers)), np.ones(count), unset_poses(count)
    classes, ids = np.zeros((count, 2), np.int64), np.zeros((count, 2), np.int64)
    posed = dropped = 0
    for row in range(count):
        hypotheses, at = read_count(body, skip_header(body, at))
        best = -1
        for _ in range(hypotheses):
            name, first = at, align(read_string(body, at)[1], 8) // 8
            at = checked_end(body, 8 * (first + 1 + POSE_SIZE))
            score = finite_score(floats[first])
            if best < 0 or score > scores[row]:
                best, scores[row] = first, score
                read_text(body, name, classes[row])
        check_class(classes[row])
        if best >= 0:
            copied, malformed = copy_pose(floats[best + 1 : best + 1 + POSE_SIZE], poses[row])
            posed, dropped = posed + copied, dropped + malformed

        first = align(at, 8) // 8
        at = read_text(body, 8 * (first + box_numbers), ids[row])
        for column in range(box_numbers):
            numbers[row, column] = floats[first + column]
    return numbers, scores, poses, classes, ids, posed, dropped


@kernel
def _write(
    header: np.ndarray,  # serialized, as is `own_header`, which every detection repeats
    own_header: np.ndarray,
    numbers: np.ndarray,
    scores: np.ndarray,
    classes: np.ndarray,  # every detection's terminated string, one after another
    poses: np.ndarray,  # a row for each detection, or one for all
    ids: np.ndarray,
) -> np.ndarray:
    """The body of a message with one hypothesis for each box."""
    count = len(numbers)
    if not len(scores) == len(ids) == count or len(poses) not in (1, count) or poses.shape[1] != POSE_SIZE:
        raise ValueError("the arrays of a message differ in length")
    # The three counts, an id of 19 digits with its terminator, and all the padding fit in 48 bytes.
    most_per_detection = len(own_header) + 8 * (1 + POSE_SIZE + numbers.shape[1]) + 48
    body = np.zeros(align(len(header) + 4 + count * most_per_detection + len(classes), 8), np.uint8)
    floats = body.view(np.float64)
    at = write_count(body, write_bytes(body, 0, header), count)
    name = 0
    for row in range(count):
        at = write_count(body, write_bytes(body, align(at, 4), own_header), 1)
        at, name = write_text(body, at, classes, name)
        at = write_floats(floats, at, scores[row : row + 1])
        at = write_floats(floats, at, poses[row % len(poses)])
        at = write_decimal(body, write_floats(floats, at, numbers[row]), ids[row])
    return body[:at]
