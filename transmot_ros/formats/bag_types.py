"""The message types in bags: their names and definitions, and older layouts rewritten as today's."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from rosbags.interfaces import Connection, MessageDefinitionFormat
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from transmot_ros.stream import VISION_MSGS

DETECTIONS = "vision_msgs/msg/Detection2DArray"
DETECTIONS_3D = "vision_msgs/msg/Detection3DArray"
IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
TF = "tf2_msgs/msg/TFMessage"
_UNKNOWN_HASH = "RIHS00_" + 64 * "0"  # Version 0 is ROS's mark of a hash that is not set.


class Definition(NamedTuple):
    """A type that `typestore` lacks, as the bag that it came in describes it."""

    name: str
    text: str  # empty in Humble's sqlite3 bags
    hash: str


@cache
def typestore() -> Typestore:
    """Definitions of ROS 2's core messages and of vision_msgs' detections."""
    store = get_typestore(Stores.ROS2_JAZZY)
    for path in VISION_MSGS.glob("*.msg"):
        store.register(get_types_from_msg(path.read_text(encoding="utf-8"), f"vision_msgs/msg/{path.stem}"))
    return store


def new_message(name: str, *fields: Any) -> Any:
    """A message of a type in `typestore`, whose name may leave out `msg/`."""
    package, *_, kind = name.split("/")
    return typestore().types[f"{package}/msg/{kind}"](*fields)


def serialized(message: Any) -> bytes:
    """Such a message in little-endian CDR."""
    return bytes(typestore().serialize_cdr(message, message.__msgtype__, little_endian=True))


def type_name(connection: Connection) -> str:
    """ROS 1's first tf had the same message under another name."""
    return TF if connection.msgtype == "tf/msg/tfMessage" else connection.msgtype


def definition_of(connection: Connection) -> Definition:
    """What another bag needs to hold messages like this connection's."""
    digest = connection.digest
    if not digest and connection.msgdef.format == MessageDefinitionFormat.MSG and connection.msgdef.data:
        digest = _own_types(connection).hash_rihs01(connection.msgtype)
    return Definition(connection.msgtype, connection.msgdef.data, digest or _UNKNOWN_HASH)


def upgrader(connection: Connection, ros1: bool) -> Callable[[bytes], bytes]:
    """The function that gives a connection's messages as ROS 2 serializes them now. It raises on a garbled one."""
    name, definition = type_name(connection), connection.msgdef
    if name in (DETECTIONS, DETECTIONS_3D):
        # vision_msgs before version 3 has these fields, also in a ROS 1 bag that was converted.
        old = any(field in definition.data for field in (" source_img", " source_cloud"))
        if ros1 or (old and definition.format == MessageDefinitionFormat.MSG):
            own = _own_types(connection)
            read = own.deserialize_ros1 if ros1 else own.deserialize_cdr
            return lambda data: _current_detections(read(data, name), name)
    return (lambda data: bytes(typestore().ros1_to_cdr(data, name))) if ros1 else bytes


def _own_types(connection: Connection) -> Typestore:
    store = get_typestore(Stores.EMPTY)
    types = get_types_from_msg(connection.msgdef.data, connection.msgtype)
    core = {name: fields for name, fields in typestore().fielddefs.items() if name.startswith("builtin_interfaces/")}
    store.register(core | types)
    return store


def _current_detections(message: Any, name: str) -> bytes:
    def new(kind: str, *fields: Any) -> Any:
        return new_message(f"vision_msgs/{kind}", *fields)

    def hypothesis(old: Any) -> Any:
        return new("ObjectHypothesisWithPose", new("ObjectHypothesis", str(old.id), old.score), old.pose)

    def detection(old: Any) -> Any:
        box, results = old.bbox, [hypothesis(result) for result in old.results]
        if name == DETECTIONS_3D:
            return new("Detection3D", old.header, results, box, "")
        centre = new("Pose2D", new("Point2D", box.center.x, box.center.y), box.center.theta)
        return new("Detection2D", old.header, results, new("BoundingBox2D", centre, box.size_x, box.size_y), "")

    return serialized(new_message(name, message.header, [detection(old) for old in message.detections]))
