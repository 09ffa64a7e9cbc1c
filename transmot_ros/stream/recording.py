"""Recorded messages in an order that loses no image, for tracking in place or for playing into a node."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from transmot_ros.stream.frame import Frame
from transmot_ros.stream.header import SECOND
from transmot_ros.stream.localizer import Localizer
from transmot_ros.stream.pipeline import Pipeline

# Detections are held back for at most this many images of one kind. It was chosen by judgement: at 30 Hz it is three
# times the default `image_wait`, so a recording gets every image that the node would have waited for.
_LOOKAHEAD = 8
_TF_LOOKAHEAD = SECOND  # And for at most this much of tf, so that their transforms are not forgotten meanwhile.


class Recorded(NamedTuple):
    """One message of a recording, in the field that is named after the node's topic for it."""

    arrival: int  # nanoseconds
    detections: bytes | None = None  # serialized
    image: Any = None
    depth: Any = None
    embeddings: Any = None
    camera_info: Any = None
    tf: Any = None
    tf_static: Any = None

    def content(self) -> tuple[str, Any]:
        """The one field that is set, by name and value."""
        return next(pair for pair in zip(self._fields[1:], self[1:], strict=True) if pair[1] is not None)


def images_first(messages: Iterable[Recorded]) -> Iterator[Recorded]:
    """The messages, with each one of detections moved behind the images and transforms that closely follow it."""
    held: Recorded | None = None
    passed: Counter[str] = Counter()
    for message in messages:
        role = message.content()[0]
        if held and (
            message.arrival - held.arrival > _TF_LOOKAHEAD
            if role in ("tf", "tf_static")
            else role == "detections" or passed[role] == _LOOKAHEAD
        ):
            yield held
            held = None
        if role == "detections":
            held = message
            passed.clear()
        else:
            passed[role] += 1
            yield message
    if held:
        yield held


def feed(messages: Iterable[Recorded], inputs: Mapping[str, Callable[[Any], object]]) -> Iterator[tuple[int, bytes]]:
    """Each message of detections with its arrival, once those that go with it have been passed to their `inputs`."""
    for message in images_first(messages):
        role, content = message.content()
        if role == "detections":
            yield message.arrival, content
        else:
            inputs[role](content)


def localizer_inputs(localizer: Localizer) -> dict[str, Callable[[Any], object]]:
    """Where the calibration and tf go."""
    add = localizer.transforms.add
    return {"camera_info": localizer.calibrate, "tf": add, "tf_static": partial(add, static=True)}


def track_recording(pipeline: Pipeline, messages: Iterable[Recorded]) -> Iterator[Frame]:
    """A frame for each message of detections."""
    inputs = {"image": pipeline.add_image, "depth": pipeline.add_depth, "embeddings": pipeline.add_embeddings}
    for arrival, data in feed(messages, {**inputs, **localizer_inputs(pipeline.localizer)}):
        yield pipeline.track(data, arrival)
