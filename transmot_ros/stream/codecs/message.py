"""What every type of detection message is read into and written from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from transmot_ros.stream.header import Header


@dataclass(frozen=True)
class DetectionMessage:
    """One message as arrays. Each detection has its best hypothesis only."""

    header: Header
    boxes: np.ndarray  # (N, 4) x1 y1 x2 y2
    scores: np.ndarray  # (N,) 1 without a hypothesis, 0 for a score that is not finite
    classes: np.ndarray  # (N,) text, empty without a class; integers are written as text
    angles: np.ndarray | None = None  # (N,) radians; None if all are zero
    poses: np.ndarray | None = None  # (N, 43) as in poses.py; None if all are `NO_POSE`


class Codec(NamedTuple):
    """How `Pipeline` reads and writes one message type, whose first field must be a std_msgs/Header.

    `read(data, limit)` raises a ValueError if the message is malformed or has more than `limit` detections.
    `write(message, ids, pose_frame)` is given the tracks, their ids, and the tf frame of their poses.
    """

    read: Callable[[bytes, int], DetectionMessage]
    write: Callable[[DetectionMessage, np.ndarray, str], bytes]
