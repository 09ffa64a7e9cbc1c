"""Bags without ROS, as messages in ROS 2's serialization."""

import logging
import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rosbags.interfaces import Connection
from rosbags.rosbag2 import StoragePlugin

from transmot_ros.formats.bag_storage import BagWriter, Storage, is_bag, open_storages
from transmot_ros.formats.bag_types import (
    COMPRESSED_IMAGE,
    DETECTIONS,
    DETECTIONS_3D,
    IMAGE,
    Definition,
    definition_of,
    type_name,
    typestore,
    upgrader,
)
from transmot_ros.runtime.output import atomic
from transmot_ros.stream.codecs.table import CODECS

__all__ = [
    "COMPRESSED_IMAGE",
    "DETECTIONS",
    "DETECTIONS_3D",
    "IMAGE",
    "Bag",
    "Topic",
    "is_bag",
    "typestore",
    "write_bag",
]

logger = logging.getLogger(__name__)
IMAGES = (IMAGE, COMPRESSED_IMAGE)


@dataclass(frozen=True)
class Topic:
    name: str
    type: str
    count: int  # of messages

    def mentions(self, words: str) -> bool:
        """Whether any of the words is in its name."""
        return any(word in self.name.lower() for word in words.split())


class Bag:
    """A rosbag2 folder, one of its sqlite3 or MCAP files, or a ROS 1 bag. `warn` hears of messages that are lost."""

    def __init__(self, path: Path, warn: Callable[[str], object] = logger.warning) -> None:
        self.path, self._warn = path, warn
        stack = ExitStack()  # The files stay open, since opening can mean unpacking or scanning them.
        weakref.finalize(self, stack.close)
        try:
            self._storages = open_storages(path, stack, warn)
        except OSError:
            raise
        except Exception as error:  # rosbags passes on whatever its parsers and decompressors raise.
            raise ValueError(f"{path} is not a readable bag: {str(error).rstrip('.')}.{_remedy(path)}") from None
        held = _counts(connection for storage in self._storages for connection in storage.held)
        self._listed = held | _counts(connection for storage in self._storages for connection in storage.listed)
        self.topics = [Topic(*key, held[key]) for key in sorted(self._listed)]
        times = [time for storage in self._storages for time in storage.times]
        self.seconds = max(max(times, default=0) - min(times, default=0), 1) / 1e9

    def detection_topic(self, name: str | None = None) -> Topic:
        """The topic called `name`, or else the only one that holds detections. Of several types, 2D boxes win."""
        if name is not None:
            return self.named(name, "detection", CODECS)
        candidates = self.of_type(CODECS)
        if not candidates:
            raise ValueError(f"{self.path} has no messages of {' or '.join(CODECS)}; it has {listing(self.topics)}")
        eligible = [topic for topic in candidates if not topic.mentions("tracks predicted")]
        eligible = [topic for topic in eligible if topic.type == DETECTIONS] or eligible
        eligible = [topic for topic in eligible if not topic.name.endswith("/tracking")] or eligible  # yolo_ros's own
        if len(eligible) != 1:
            raise ValueError(f"{self.path}: choose with --detection-topic among {listing(candidates)}")
        return eligible[0]

    def image_topic(self, name: str | None = None) -> Topic | None:
        """The topic called `name`, or else the only one that holds a camera's pictures, if any does."""
        if name is not None:
            return self.named(name, "image", IMAGES)
        candidates = self.of_type(IMAGES)
        eligible = [topic for topic in candidates if not topic.mentions("depth debug_image dbg_image embedding")]
        if len(eligible) > 1:
            eligible = [topic for topic in eligible if self.encoding(topic) not in ("16UC1", "32FC1")] or eligible
        if len(eligible) > 1:
            raise ValueError(f"{self.path}: choose with --image-topic among {listing(candidates)}")
        return eligible[0] if eligible else None

    def of_type(self, types: Iterable[str]) -> list[Topic]:
        return [topic for topic in self.topics if topic.type in types]

    def named(self, name: str, role: str, types: Iterable[str]) -> Topic:
        """The topic of one of `types` that the user named for a `role`, or a ValueError."""
        candidates = self.of_type(types)
        for topic in candidates:
            if topic.name.strip("/") == name.strip("/"):
                return topic
        raise ValueError(f"{self.path} has no {role} topic {name}; the candidates are {listing(candidates)}")

    def definition(self, topic: Topic) -> str | Definition:
        """The topic's type, as `write_bag` takes it."""
        if topic.type in typestore().types:
            return topic.type
        return definition_of(next(c for storage in self._storages for c in storage.held if c.msgtype == topic.type))

    def messages(self, *topics: Topic) -> Iterator[tuple[Topic, int, bytes]]:
        """Each message of `topics` in recorded order: its topic, when it was recorded in nanoseconds, and its bytes."""
        found: Counter[Topic] = Counter()
        for storage in self._storages:
            for message in self._read(storage, topics):
                found[message[0]] += 1
                yield message
        for topic in topics:
            if found[topic] < (listed := self._listed[topic.name, topic.type]):
                loss = f"{self.path} lists {listed} messages on {topic.name}, but only {found[topic]} can be read"
                if topic.type in CODECS and not found[topic]:
                    raise ValueError(loss)
                self._warn(f"{loss}.")

    def decoded(self, topic: Topic, data: bytes) -> Any | None:
        """A message of one of ROS's core types as an object, or None after a warning."""
        try:
            return typestore().deserialize_cdr(data, topic.type)
        except Exception:  # rosbags' generated readers raise whatever garbled bytes lead to.
            self._warn(f"A message on {topic.name} is no {topic.type}. Such messages are skipped.")
            return None

    def first(self, topic: Topic) -> Any | None:
        """The first message that `decoded` can read."""
        return next(filter(None, (self.decoded(topic, data) for _, _, data in self.messages(topic))), None)

    def encoding(self, topic: Topic) -> str:
        """Of a topic's first image, before any compression."""
        message = self.first(topic)
        return getattr(message, "encoding", "") or getattr(message, "format", "").partition(";")[0].strip()

    def _read(self, storage: Storage, topics: tuple[Topic, ...]) -> Iterator[tuple[Topic, int, bytes]]:
        wanted = {(topic.name, topic.type): topic for topic in topics}
        connections = [connection for connection in storage.held if _key(connection) in wanted]
        if not connections:  # The reader would take that to mean all of them.
            return
        upgrades = {_key(connection): upgrader(connection, storage.ros1) for connection in connections}
        try:
            for connection, recorded, data in storage.messages(connections):
                key = _key(connection)
                yield wanted[key], recorded, _upgraded(upgrades[key], data)
        except OSError:
            raise
        except Exception as error:
            self._warn(f"{self.path} is damaged, and is read only up to there: {error}")


@contextmanager
def write_bag(
    path: Path, types: Mapping[str, str | Definition], *, mcap: bool = False
) -> Iterator[Callable[[str, int, bytes], None]]:
    """A new bag with each topic's type, and the function that writes (topic, nanoseconds, bytes) to it."""
    if path.exists():
        raise FileExistsError(f"{path} exists already")
    storage = StoragePlugin.MCAP if mcap else StoragePlugin.SQLITE3
    # Humble cannot play version 9.
    with atomic(path) as draft, BagWriter(draft, version=8, storage_plugin=storage) as writer:
        connections = {
            topic: writer.add_connection(topic, kind.name, msgdef=kind.text, rihs01=kind.hash)
            if isinstance(kind, Definition)
            else writer.add_connection(topic, kind, typestore=typestore())
            for topic, kind in types.items()
        }
        yield lambda topic, recorded, data: writer.write(connections[topic], recorded, data)


def listing(topics: list[Topic]) -> str:
    """For a message that asks the user to choose."""
    return ", ".join(f"{topic.name} ({topic.count} of {topic.type})" for topic in topics) or "none"


def _key(connection: Connection) -> tuple[str, str]:
    return connection.topic, type_name(connection)


def _counts(connections: Iterable[Connection]) -> Counter[tuple[str, str]]:
    counts: Counter[tuple[str, str]] = Counter()
    for connection in connections:
        counts[_key(connection)] += connection.msgcount
    return counts


def _upgraded(upgrade: Callable[[bytes], bytes], data: bytes) -> bytes:
    try:
        return upgrade(data)
    except Exception:  # An empty message keeps its place among the frames, and whatever reads it refuses it.
        return b""


def _remedy(path: Path) -> str:
    if ".bag" in path.suffixes:
        return " If its recording was cut off, run `rosbag reindex` on it."
    return " If its metadata.yaml is at fault, track its .mcap or .db3 files." if path.is_dir() else ""
