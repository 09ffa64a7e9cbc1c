"""yolo_msgs/DetectionArray, which yolo_ros publishes.

A detection is a class's number and name, a score, an id and an image box, and then a 3D box, a mask, keypoints and 3D
keypoints. Those last four start at a multiple of 8 bytes in every message, so an answer copies their bytes as they are.
"""

import struct

import numpy as np

from transmot_ros.runtime.kernels import kernel
from transmot_ros.stream.codecs.cdr import (
    align,
    checked_end,
    message_of,
    read_count,
    read_string,
    strings_at,
    write_bytes,
    write_count,
    write_decimal,
    write_floats,
    write_text,
)
from transmot_ros.stream.codecs.fields import (
    CENTRED_BOX,
    as_floats,
    as_ids,
    centred,
    check_class,
    copy_pose,
    cornered,
    finite_score,
    open_list,
    read_text,
    terminated,
    unset_poses,
)
from transmot_ros.stream.codecs.message import NO_LIMIT, Attachments, Codec, DetectionMessage

UNKNOWN_CLASS = -1  # the number of a class that no detection has had
_SMALLEST_DETECTION = 168  # bytes: 16 float64 values, and 10 integers, counts and lengths
_MAX_PADDING = 16  # bytes. A middleware may round a message's size up, but not by as much as a further field takes.
# A 3D box at the origin with no size and no frame, a mask of no size and no points, and no keypoints of either kind.
_NOTHING_ATTACHED = np.frombuffer(struct.pack("<10dI4x6Ix", *[0] * 6, 1, 0, 0, 0, 1, *[0] * 5, 1), np.uint8)


def read_detections(data: bytes, limit: int = NO_LIMIT) -> DetectionMessage:
    """The arrays of a serialized message. A class is its name, or else its number. A pose is a 3D box's centre."""
    header, body, count, start = open_list(data, limit, _SMALLEST_DETECTION)
    numbers, scores, class_numbers, poses, names, _, spans, frame, posed, dropped = _read(body, count, start)
    labels = list(zip(class_numbers.tolist(), strings_at(data, names), strict=True))
    classes = [name or str(number) for number, name in labels]
    boxes, angles = cornered(numbers)
    return DetectionMessage(
        header,
        boxes,
        scores,
        np.array(classes, dtype=str),
        angles,
        poses if posed else None,
        pose_frame=strings_at(data, frame)[0],
        dropped_poses=dropped,
        labels=dict(zip(classes, labels, strict=True)),
        attachments=Attachments(body, spans),
    )


def read_ids(data: bytes) -> list[str]:
    """Each detection's `id` in a serialized message."""
    return strings_at(data, _read(*open_list(data, NO_LIMIT, _SMALLEST_DETECTION)[1:])[5])


def write_detections(detections: DetectionMessage, ids: np.ndarray | None = None, pose_frame: str = "") -> bytes:
    """The serialized message. The 3D boxes stay the detector's, so neither `poses` nor `pose_frame` is written."""
    count, known = len(detections.boxes), detections.labels or {}
    labels = [known.get(name, (UNKNOWN_CLASS, name)) for name in map(str, detections.classes.tolist())]
    source, spans = detections.attachments or (_NOTHING_ATTACHED, np.zeros((count, 2)))
    body = _write(
        np.frombuffer(detections.header.serialized(), np.uint8),
        centred(detections.boxes, detections.angles),
        as_floats(detections.scores),
        np.array([number for number, _ in labels], np.int64),
        terminated(name for _, name in labels),
        as_ids(ids, count),
        source,
        np.array(spans, np.int64, order="C"),
    )
    return message_of(body)


YOLO_ARRAY = Codec("yolo_msgs/msg/DetectionArray", read_detections, write_detections, read_ids)


@kernel
def _skip_points(body: np.ndarray, at: int, prefix: int, floats: int) -> int:
    """Where the next list ends, each of whose items is `prefix` bytes and then this many float64 values."""
    count, at = read_count(body, at)
    if count:
        at = align(at + prefix, 8) + 8 * floats + (count - 1) * (align(prefix, 8) + 8 * floats)
    return checked_end(body, at)


@kernel
def _read(body: np.ndarray, count: int, at: int) -> tuple:
    """Boxes, scores, class numbers, poses; the spans of names, ids, attachments and the poses' frame; pose counts."""
    floats = body[: len(body) & -8].view(np.float64)
    numbers, scores, poses = np.empty((count, CENTRED_BOX)), np.empty(count), unset_poses(count)
    names, ids, spans = np.zeros((count, 2), np.int64), np.zeros((count, 2), np.int64), np.zeros((count, 2), np.int64)
    class_numbers, frame = np.empty(count, np.int32), np.zeros((1, 2), np.int64)
    posed = dropped = 0
    for row in range(count):
        class_numbers[row], at = read_count(body, at)
        score = align(read_text(body, at, names[row]), 8) // 8
        check_class(names[row])
        box = align(read_text(body, 8 * (score + 1), ids[row]), 8) // 8
        pose = box + CENTRED_BOX
        frame_at = 8 * (pose + 10)
        at = read_string(body, frame_at)[1]  # This also shows that the numbers before it are all there.
        at = _skip_points(body, align(at, 4) + 8, 0, 2)  # the mask, after its height and width
        at = _skip_points(body, _skip_points(body, at, 4, 3), 4, 4)  # keypoints: an id, a point and a score
        at = read_string(body, at)[1]

        scores[row], spans[row, 0], spans[row, 1] = finite_score(floats[score]), 8 * pose, at
        for column in range(CENTRED_BOX):
            numbers[row, column] = floats[box + column]
        copied, malformed = copy_pose(floats[pose : pose + 7], poses[row])
        posed, dropped = posed + copied, dropped + malformed
        if copied:
            read_text(body, frame_at, frame[0])
    if len(body) - at > _MAX_PADDING:
        raise ValueError("the message has fields that yolo_msgs/DetectionArray of yolo_ros 4 does not")
    return numbers, scores, class_numbers, poses, names, ids, spans, frame, posed, dropped


@kernel
def _write(
    header: np.ndarray,  # serialized
    numbers: np.ndarray,
    scores: np.ndarray,
    class_numbers: np.ndarray,
    names: np.ndarray,  # every detection's terminated string, one after another
    ids: np.ndarray,
    source: np.ndarray,  # with `spans`, the attachments
    spans: np.ndarray,
) -> np.ndarray:
    count = len(numbers)
    if not len(scores) == len(class_numbers) == len(ids) == len(spans) == count:
        raise ValueError("the arrays of a message differ in length")
    # The class's number, two lengths, an id of 19 digits with its terminator, and all the padding fit in 56 bytes.
    size = len(header) + 4 + len(names) + count * (8 * (1 + CENTRED_BOX) + 56 + len(_NOTHING_ATTACHED))
    for row in range(count):
        size += len(source[spans[row, 0] : spans[row, 1]])
    body = np.zeros(align(size, 8), np.uint8)
    floats = body.view(np.float64)
    at = write_count(body, write_bytes(body, 0, header), count)
    name = 0
    for row in range(count):
        at, name = write_text(body, write_count(body, at, class_numbers[row]), names, name)
        at = write_decimal(body, write_floats(floats, at, scores[row : row + 1]), ids[row])
        at = write_floats(floats, at, numbers[row])
        attached = source[spans[row, 0] : spans[row, 1]]
        at = write_bytes(body, at, attached) if len(attached) else write_bytes(body, at, _NOTHING_ATTACHED)
    return body[:at]
