"""Which type of detection message the node takes: the one that the user named, or else its publishers'."""

from collections.abc import Callable, Collection
from importlib import import_module

from transmot_ros.stream.codecs.detection2d_array import DETECTION_2D_ARRAY
from transmot_ros.stream.codecs.message import Codec
from transmot_ros.stream.codecs.table import CODECS

AUTO = "auto"


def message_class(type_name: str) -> type:
    """The installed type, or a ValueError. This package depends on no detector's messages."""
    package, _, name = type_name.split("/")
    try:
        return getattr(import_module(f"{package}.msg"), name)
    except (ImportError, AttributeError) as error:
        raise ValueError(
            f"{type_name} cannot be imported ({error}); source the workspace that has {package}, and start again"
        ) from error


def first_codec(detection_type: str) -> Codec:
    """For the parameter of that name, with or without `msg/`."""
    if detection_type == AUTO:
        return DETECTION_2D_ARRAY
    for name, codec in CODECS.items():
        if detection_type in (name, name.replace("/msg/", "/")):
            return codec
    raise ValueError(f"detection_type must be one of {', '.join([AUTO, *CODECS])}, not {detection_type!r}")


def published_codec(published: Collection[str], current: Codec, warn: Callable[[str], object]) -> Codec:
    """The codec for a topic whose publishers have these types. `current` stays for as long as one of them has its."""
    if current.name in published:
        return current
    for codec in (CODECS[name] for name in CODECS if name in published):
        try:
            message_class(codec.name)
        except ValueError as error:
            warn(f"Cannot read the detections: {error}.")
        else:
            return codec
    return current
