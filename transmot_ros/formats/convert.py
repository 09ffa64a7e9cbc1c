"""A sequence as the messages that a camera and a detector would have published."""

from collections.abc import Iterator
from typing import Any, Literal

import cv2
import numpy as np

from transmot_ros.formats import bag
from transmot_ros.formats.frames import read_frames
from transmot_ros.formats.sequence import Sequence
from transmot_ros.stream.codecs.detection2d_array import write_detections
from transmot_ros.stream.codecs.message import DetectionMessage
from transmot_ros.stream.header import SECOND, Header

ImageFormat = Literal["raw", "jpeg", "png"]

START = 1_700_000_000 * SECOND  # nanoseconds; a stamp of zero would mean "not set"
FRAME_ID = "camera"
DETECTION_TOPIC, IMAGE_TOPIC, COMPRESSED_TOPIC = "/detections", "/image", "/image/compressed"


def topic_types(sequence: Sequence, images: ImageFormat) -> dict[str, str]:
    """The node's default input topics."""
    types = {DETECTION_TOPIC: bag.DETECTIONS}
    if sequence.images:
        types |= {IMAGE_TOPIC: bag.IMAGE} if images == "raw" else {COMPRESSED_TOPIC: bag.COMPRESSED_IMAGE}
    return types


def header_at(seconds: float) -> Header:
    """The header of a sequence's frame."""
    return Header.at(START + round(seconds * SECOND), FRAME_ID)


def frame_messages(sequence: Sequence, images: ImageFormat) -> Iterator[list[tuple[str, int, bytes]]]:
    """Each frame's messages as (topic, nanoseconds at which to play it, bytes)."""
    table = sequence.detections
    frames = read_frames(sequence)
    for seconds, rows, image in zip(sequence.stamps.tolist(), sequence.rows_by_frame(table), frames, strict=True):
        header = header_at(seconds)
        names = table.classes[rows].astype(str)
        classes = np.where(names == "-1", "", names)
        detections = write_detections(DetectionMessage(header, table.boxes[rows], table.scores[rows], classes))
        messages = [] if image is None else [_image_message(header, image, images)]
        # A nanosecond later, so that every player sends the image first.
        yield [*messages, (DETECTION_TOPIC, header.stamp + 1, detections)]


def _image_message(when: Header, image: np.ndarray, images: ImageFormat) -> tuple[str, int, bytes]:
    store = bag.typestore()
    types: Any = store.types
    header = types["std_msgs/msg/Header"](types["builtin_interfaces/msg/Time"](when.sec, when.nanosec), when.frame_id)
    if images == "raw":
        height, width = image.shape[:2]
        topic, message = IMAGE_TOPIC, types[bag.IMAGE](header, height, width, "bgr8", 0, 3 * width, image.ravel())
    else:
        data = cv2.imencode(f".{images}", image)[1].ravel()
        topic, message = COMPRESSED_TOPIC, types[bag.COMPRESSED_IMAGE](header, f"bgr8; {images} compressed bgr8", data)
    return topic, when.stamp, bytes(store.serialize_cdr(message, message.__msgtype__, little_endian=True))
