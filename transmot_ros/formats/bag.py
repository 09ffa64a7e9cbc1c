"""rosbag2 bags without ROS, as serialized messages."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from rosbags.rosbag2 import Reader, ReaderError, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from transmot_ros.runtime.output import atomic
from transmot_ros.stream import VISION_MSGS

DETECTIONS = "vision_msgs/msg/Detection2DArray"
IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"


@dataclass(frozen=True)
class Topic:
    name: str
    type: str
    count: int  # of messages


@cache
def typestore() -> Typestore:
    """Definitions of ROS 2's core messages and of `vision_msgs/Detection2DArray`."""
    store = get_typestore(Stores.ROS2_JAZZY)
    for path in VISION_MSGS.glob("*.msg"):
        store.register(get_types_from_msg(path.read_text(encoding="utf-8"), f"vision_msgs/msg/{path.stem}"))
    return store


def is_bag(path: Path) -> bool:
    return (path / "metadata.yaml").is_file() or (path.suffix in (".db3", ".mcap") and path.is_file())


class Bag:
    """A bag's folder, or one of its sqlite3 or MCAP files."""

    def __init__(self, path: Path) -> None:
        self.path = path
        counts: dict[tuple[str, str], int] = {}
        with self._open() as reader:
            self.seconds = reader.duration / 1e9
            for connection in reader.connections:
                key = connection.topic, connection.msgtype
                counts[key] = counts.get(key, 0) + connection.msgcount
        self.topics = [Topic(*key, count) for key, count in sorted(counts.items()) if count]

    def detection_topic(self, name: str | None = None) -> Topic:
        """The topic called `name`, or else the only one that holds detections."""
        topic = self._choose(name, "detection", (DETECTIONS,), excluded="tracks predicted")
        if topic is None:
            raise ValueError(f"{self.path} has no {DETECTIONS} messages; it has {_listing(self.topics)}")
        return topic

    def image_topic(self, name: str | None = None) -> Topic | None:
        """The topic called `name`, or else the only one that holds a camera's pictures, if any does."""
        return self._choose(name, "image", (IMAGE, COMPRESSED_IMAGE), excluded="depth debug_image")

    def messages(self, *topics: Topic) -> Iterator[tuple[Topic, int, bytes]]:
        """Each message of `topics` in recorded order: its topic, when it was recorded in nanoseconds, and its bytes."""
        wanted = {(topic.name, topic.type): topic for topic in topics}
        with self._open() as reader:
            connections = [c for c in reader.connections if (c.topic, c.msgtype) in wanted]
            # The reader would take an empty list of connections to mean all of them.
            for connection, recorded, data in reader.messages(connections) if connections else ():
                yield wanted[connection.topic, connection.msgtype], recorded, bytes(data)

    def _choose(self, name: str | None, role: str, types: tuple[str, ...], excluded: str) -> Topic | None:
        """Topics with one of the `excluded` words in their name, such as a tracker's own outputs, must be asked for."""
        candidates = [topic for topic in self.topics if topic.type in types]
        if name is not None:
            chosen = [topic for topic in candidates if topic.name.strip("/") == name.strip("/")]
            if not chosen:
                raise ValueError(f"{self.path} has no {role} topic {name}; the candidates are {_listing(candidates)}")
            return chosen[0]
        eligible = [topic for topic in candidates if not any(word in topic.name.lower() for word in excluded.split())]
        if len(eligible) > 1 or (candidates and not eligible and role == "detection"):
            raise ValueError(f"{self.path}: choose with --{role}-topic among {_listing(candidates)}")
        return eligible[0] if eligible else None

    @contextmanager
    def _open(self) -> Iterator[Reader]:
        try:
            with Reader(self.path) as reader:
                yield reader
        except ReaderError as error:
            raise ValueError(f"{self.path} is not a readable bag: {error}") from None


@contextmanager
def write_bag(
    path: Path, types: Mapping[str, str], *, mcap: bool = False
) -> Iterator[Callable[[str, int, bytes], None]]:
    """A new bag with each topic's type, and the function that writes (topic, nanoseconds, bytes) to it."""
    if path.exists():
        raise FileExistsError(f"{path} exists already")
    storage = StoragePlugin.MCAP if mcap else StoragePlugin.SQLITE3
    # Humble cannot play version 9.
    with atomic(path) as draft, Writer(draft, version=8, storage_plugin=storage) as writer:
        connections = {name: writer.add_connection(name, kind, typestore=typestore()) for name, kind in types.items()}
        yield lambda topic, recorded, data: writer.write(connections[topic], recorded, data)


def _listing(topics: list[Topic]) -> str:
    return ", ".join(f"{topic.name} ({topic.count} of {topic.type})" for topic in topics) or "none"
