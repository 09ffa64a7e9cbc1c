"""vision_msgs/Detection2DArray."""

import numpy as np

from transmot_ros.stream.codecs import vision_array
from transmot_ros.stream.codecs.fields import CENTRED_BOX, centred, cornered
from transmot_ros.stream.codecs.message import NO_LIMIT, Codec, DetectionMessage


def read_detections(data: bytes, limit: int = NO_LIMIT) -> DetectionMessage:
    """The arrays of a serialized message. ValueError if it is malformed or has more than `limit` detections."""
    header, numbers, scores, classes, poses, dropped, _ = vision_array.read_fields(data, limit, CENTRED_BOX)
    boxes, angles = cornered(numbers)
    return DetectionMessage(header, boxes, scores, classes, angles, poses, dropped_poses=dropped)


def read_ids(data: bytes) -> list[str]:
    """Each detection's `id` in a serialized message."""
    return vision_array.read_ids(data, CENTRED_BOX)


def write_detections(detections: DetectionMessage, ids: np.ndarray | None = None, pose_frame: str = "") -> bytes:
    """The serialized message. `ids` are positive integers; `pose_frame` goes into each detection's own header."""
    return vision_array.write_fields(detections, centred(detections.boxes, detections.angles), ids, pose_frame)


DETECTION_2D_ARRAY = Codec("vision_msgs/msg/Detection2DArray", read_detections, write_detections, read_ids)
