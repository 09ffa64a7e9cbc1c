"""A sequence as the messages that a camera and a detector would have published."""

from collections.abc import Iterator
from typing import Any, Literal

import cv2
import numpy as np

from transmot_ros.formats import bag
from transmot_ros.formats.bag_types import TF, new_message, serialized
from transmot_ros.formats.frames import read_frames
from transmot_ros.formats.sequence import MeasuredDetections, Sequence
from transmot_ros.stream.codecs.message import DetectionMessage
from transmot_ros.stream.codecs.table import CODECS
from transmot_ros.stream.header import SECOND, Header
from transmot_ros.stream.upright import rotation_class

ImageFormat = Literal["raw", "jpeg", "png"]

START = 1_700_000_000 * SECOND  # nanoseconds; a stamp of zero would mean "not set"
_EARLIEST_DATE = 1e8  # Bound: seconds. No recording lasts three years, so a later time counts from 1970.
FRAME_ID, FIXED_FRAME, TF_TOPIC = "camera", "odom", "/tf"
DETECTION_TOPIC, IMAGE_TOPIC, COMPRESSED_TOPIC = "/detections", "/image", "/image/compressed"


def topic_types(sequence: Sequence, images: ImageFormat) -> dict[str, str]:
    """The node's default input topics."""
    types = {DETECTION_TOPIC: bag.DETECTIONS_3D if sequence.is_3d else bag.DETECTIONS}
    if sequence.poses is not None:
        types[TF_TOPIC] = TF
    if sequence.images:
        types |= {IMAGE_TOPIC: bag.IMAGE} if images == "raw" else {COMPRESSED_TOPIC: bag.COMPRESSED_IMAGE}
    return types


def header_at(seconds: float) -> Header:
    """The header of a sequence's frame. `seconds` count from its start, unless they are a date already."""
    return Header.at((START if seconds < _EARLIEST_DATE else 0) + round(seconds * SECOND), FRAME_ID)


def frame_messages(sequence: Sequence, images: ImageFormat) -> Iterator[list[tuple[str, int, bytes]]]:
    """Each frame's messages as (topic, nanoseconds at which to play it, bytes)."""
    table, codec = sequence.detections, CODECS[topic_types(sequence, images)[DETECTION_TOPIC]]
    frames = zip(sequence.stamps.tolist(), sequence.rows_by_frame(table), read_frames(sequence), strict=True)
    for number, (seconds, rows, image) in enumerate(frames):
        header, names = header_at(seconds), table.classes[rows].astype(str)
        classes = np.where(names == "-1", "", names)
        angles = table.angles[rows] if isinstance(table, MeasuredDetections) else None
        detections = codec.write(DetectionMessage(header, table.boxes[rows], table.scores[rows], classes, angles))
        messages = [] if image is None else [_image_message(header, image, images)]
        if sequence.poses is not None:
            messages.append(_tf_message(header, sequence.poses[number]))
        # A nanosecond later, so that every player sends the others first.
        yield [*messages, (DETECTION_TOPIC, header.stamp + 1, detections)]


def _header_message(header: Header) -> Any:
    time = new_message("builtin_interfaces/Time", header.sec, header.nanosec)
    return new_message("std_msgs/Header", time, header.frame_id)


def _image_message(when: Header, image: np.ndarray, images: ImageFormat) -> tuple[str, int, bytes]:
    header, (height, width) = _header_message(when), image.shape[:2]
    if images == "raw":
        topic, message = IMAGE_TOPIC, new_message(bag.IMAGE, header, height, width, "bgr8", 0, 3 * width, image.ravel())
    else:
        form, data = f"bgr8; {images} compressed bgr8", cv2.imencode(f".{images}", image)[1].ravel()
        topic, message = COMPRESSED_TOPIC, new_message(bag.COMPRESSED_IMAGE, header, form, data)
    return topic, when.stamp, serialized(message)


def _tf_message(when: Header, pose: np.ndarray) -> tuple[str, int, bytes]:
    shift = new_message("geometry_msgs/Vector3", *pose[:3, 3])
    turn = new_message("geometry_msgs/Quaternion", *rotation_class().from_matrix(pose[:3, :3]).as_quat())
    header = _header_message(when._replace(frame_id=FIXED_FRAME))
    transform = new_message("geometry_msgs/Transform", shift, turn)
    stamped = new_message("geometry_msgs/TransformStamped", header, when.frame_id, transform)
    return TF_TOPIC, when.stamp, serialized(new_message(TF, [stamped]))
