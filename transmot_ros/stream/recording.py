"""Recorded messages in an order that loses no image, for tracking in place or for playing into a node."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from transmot_ros.stream.frame import Frame
from transmot_ros.stream.pipeline import Pipeline

# Detections are held back for at most this many images. It was chosen by judgement: at 30 Hz it is three times the
# default `image_wait`, so a recording gets every image that the node would have waited for.
_LOOKAHEAD = 8


class Recorded(NamedTuple):
    """One message of a recording."""

    arrival: int  # nanoseconds
    detections: bytes | None = None  # a serialized Detection2DArray, or else
    image: Any = None  # an Image or a CompressedImage


def images_first(messages: Iterable[Recorded]) -> Iterator[Recorded]:
    """The messages, with each one of detections moved behind the images that closely follow it."""
    held, passed = None, 0
    for message in messages:
        if held and (message.detections is not None or passed == _LOOKAHEAD):
            yield held
            held = None
        if message.detections is None:
            passed += 1
            yield message
        else:
            held, passed = message, 0
    if held:
        yield held


def track_recording(pipeline: Pipeline, messages: Iterable[Recorded]) -> Iterator[Frame]:
    """A frame for each message of detections."""
    for message in images_first(messages):
        if message.detections is None:
            pipeline.add_image(message.image)
        else:
            yield pipeline.track(message.detections, message.arrival)
