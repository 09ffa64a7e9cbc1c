"""vision_msgs/Detection2DArray between its serialized bytes and arrays, with no message objects in between."""

from dataclasses import dataclass

import numpy as np

from transmot_ros.stream import cdr
from transmot_ros.stream.header import ENCAPSULATION, Header
from transmot_ros.stream.poses import NO_POSE


@dataclass(frozen=True)
class Detections:
    """One message. Each detection has its best hypothesis only."""

    header: Header
    boxes: np.ndarray  # (N, 4) x1 y1 x2 y2
    scores: np.ndarray  # (N,) 1 without a hypothesis, 0 for a score that is not finite
    classes: np.ndarray  # (N,) text, empty without a class; integers are written as text
    angles: np.ndarray | None = None  # (N,) radians; None if all are zero
    poses: np.ndarray | None = None  # (N, 43) as in poses.py; None if all are `NO_POSE`


def read_detections(data: bytes, limit: int = 1_000_000) -> Detections:
    """The arrays of a serialized message. ValueError if it is malformed or has more than `limit` detections."""
    header = Header.read(data)
    boxes, scores, angles, poses, class_spans, _, turned, posed = cdr.read(_body(data), limit)
    classes = np.array(_texts(data, class_spans), dtype=str)
    return Detections(header, boxes, scores, classes, angles if turned else None, poses if posed else None)


def read_ids(data: bytes) -> list[str]:
    """Each detection's `id` in a serialized message."""
    return _texts(data, cdr.read(_body(data), len(data))[5])


def write_detections(detections: Detections, ids: np.ndarray | None = None, pose_frame: str = "") -> bytes:
    """The serialized message. `ids` are positive integers; `pose_frame` goes into each detection's own header."""
    count = len(detections.boxes)
    header = detections.header
    own_header = header._replace(frame_id=pose_frame) if pose_frame else header
    body = cdr.write(
        np.frombuffer(header.serialized(), np.uint8),
        np.frombuffer(own_header.serialized(), np.uint8),
        _floats(detections.boxes).reshape(count, 4),
        _floats(detections.scores),
        np.frombuffer("".join([f"{name}\0" for name in detections.classes.tolist()]).encode(), np.uint8),
        np.zeros(count) if detections.angles is None else _floats(detections.angles),
        NO_POSE[None] if detections.poses is None else _floats(detections.poses),
        np.zeros(count, np.int64) if ids is None else np.array(ids, np.int64),
    )
    return ENCAPSULATION + body.tobytes()


def _body(data: bytes) -> np.ndarray:
    return np.frombuffer(bytes(data), np.uint8, offset=len(ENCAPSULATION))


def _texts(data: bytes, spans: np.ndarray) -> list[str]:
    return [data[start:end].decode(errors="ignore") for start, end in (spans + len(ENCAPSULATION)).tolist()]


def _floats(values: np.ndarray) -> np.ndarray:
    """A copy in the one layout that the kernel is compiled for."""
    return np.array(values, np.float64, order="C")
