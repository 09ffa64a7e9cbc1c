"""What every type of detection message is read into and written from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from transmot_ros.stream.header import Header

IMAGE_BOX_SIZE, CUBOID_SIZE = 4, 7  # the numbers in a row of `boxes`
NO_LIMIT = 1_000_000  # the largest `max_detections`


class Attachments(NamedTuple):
    """Each detection's fields that the tracker does not read, such as a mask, still serialized."""

    body: np.ndarray  # of the message that they came in
    spans: np.ndarray  # (N, 2) offsets into it; equal for a detection that has none


@dataclass(frozen=True)
class DetectionMessage:
    """One message as arrays. Each detection has its best hypothesis only. A malformed box is NaN."""

    header: Header
    boxes: np.ndarray  # (N, 4) x1 y1 x2 y2 before any turn, or (N, 7) x y z length width height yaw
    scores: np.ndarray  # (N,) 1 without a hypothesis, 0 for a score that is not finite
    classes: np.ndarray  # (N,) text, empty without a class; integers are written as text
    angles: np.ndarray | None = None  # (N,) radians by which image boxes are turned; None if all are zero
    poses: np.ndarray | None = None  # (N, 43) as in poses.py; None if all are `NO_POSE`
    orientations: np.ndarray | None = None  # (N, 4) of cuboids, x y z w, in place of the yaw; None if all are pure yaw
    pose_frame: str = ""  # the tf frame of `poses`, if the message names one apart from its header's
    dropped_poses: int = 0  # that were malformed, and are `NO_POSE` now
    labels: Mapping[str, tuple[int, str]] | None = None  # each class's number and name, in a type that has both
    attachments: Attachments | None = None


class Reader(Protocol):
    def __call__(self, data: bytes, limit: int = NO_LIMIT) -> DetectionMessage:
        """The message's arrays, or a ValueError if it is malformed or has more than `limit` detections."""


class Writer(Protocol):
    def __call__(self, detections: DetectionMessage, ids: np.ndarray | None = None, pose_frame: str = "") -> bytes:
        """The serialized message. `ids` are positive integers, and `pose_frame` is the tf frame of the poses."""


class Codec(NamedTuple):
    """How to read and write one message type, whose first field must be a std_msgs/Header."""

    name: str  # as ROS spells it: package/msg/Type
    read: Reader
    write: Writer
    read_ids: Callable[[bytes], list[str]]
    box_size: int = IMAGE_BOX_SIZE  # of the boxes that it usually holds
