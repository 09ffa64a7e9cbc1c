"""The files of a bag through rosbags, including those that a recorder left unfinished."""

import copy
import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from rosbags import rosbag1
from rosbags.interfaces import Connection
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.rosbag2.reader import DirectoryReader
from rosbags.rosbag2.storage_mcap import McapReader
from rosbags.rosbag2.storage_sqlite3 import Sqlite3Reader, Sqlite3Writer

from transmot_ros.formats.cut_mcap import WholePart, is_cut


class Storage(NamedTuple):
    """An open ROS 1 bag, rosbag2 folder or storage file."""

    messages: Callable[[list[Connection]], Iterator[tuple[Connection, int, bytes]]]
    held: list[Connection]  # by the files themselves
    listed: list[Connection]  # by metadata.yaml, where there is one
    times: list[int]  # nanoseconds, of each file's first and last message
    ros1: bool = False


class _Mcap(McapReader):
    """Also reads a file that is cut, or whose messages no index puts in order."""

    def __init__(self, path: Any) -> None:
        self.whole_part = WholePart(path) if is_cut(path) else None
        super().__init__(self.whole_part or path)  # type: ignore[arg-type]

    def open(self) -> None:
        if not (self.whole_part and self.whole_part.is_empty):
            super().open()

    def close(self) -> None:
        if self.bio:
            super().close()

    def messages(self, connections: Any, start: int | None = None, stop: int | None = None) -> Any:
        if any(chunk.channel_count for chunk in self.chunks):
            yield from super().messages(connections, start, stop)
        elif self.bio:
            scanner = copy.copy(self)  # Each pass needs its own place in the file.
            with self.path.open("rb") as scanner.bio:
                yield from scanner.messages_scan(connections, start, stop)


def _for_uri(path: Path) -> Path:
    """rosbags puts a path into SQLite's URI as it is. One with these characters would lead to another file."""
    return Path(re.sub("[%?#]", lambda found: f"%{ord(found[0]):X}", str(path)))


class _Sqlite(Sqlite3Reader):
    def __init__(self, path: Any) -> None:
        super().__init__(_for_uri(path))
        self.log = Path(f"{path}-wal")  # SQLite's latest writes, which rosbags does not read


class _SqliteWriter(Sqlite3Writer):
    def __init__(self, path: Path, compression: Any) -> None:
        super().__init__(_for_uri(path), compression)
        self.path = path / f"{path.name}.db3"


class BagWriter(Writer):
    """Writes to any path."""

    STORAGE_PLUGINS: ClassVar[Any] = {**Writer.STORAGE_PLUGINS, StoragePlugin.SQLITE3: _SqliteWriter}  # type: ignore[misc]


class _Folder(DirectoryReader):
    STORAGE_PLUGINS: ClassVar[Any] = {"mcap": _Mcap, "sqlite3": _Sqlite}  # type: ignore[misc]


_READERS: dict[str, Any] = {".mcap": _Mcap, ".db3": _Sqlite}


def is_bag(path: Path) -> bool:
    """Whether it is a rosbag2 folder, one of its files, or a ROS 1 bag."""
    if path.is_dir():
        return (path / "metadata.yaml").is_file() or _lost_its_metadata(path)
    return path.is_file() and (path.suffix in _READERS or _is_ros1(path))


def open_storages(path: Path, stack: ExitStack, warn: Callable[[str], object]) -> list[Storage]:
    """The bag's parts in order of time, open until `stack` closes."""
    if _is_ros1(path):
        old = stack.enter_context(rosbag1.Reader(path))
        return [Storage(old.messages, old.connections, [], [old.start_time, old.end_time], ros1=True)]
    metadata = path / "metadata.yaml"
    if metadata.is_file() and metadata.stat().st_size:
        readers: list[Any] = [_Folder(path)]
    elif files := _storage_files(path) if path.is_dir() else [path] * (path.suffix in _READERS):
        readers = [_READERS[file.suffix](file) for file in files]
        if path.is_dir():
            warn(f"{path} lacks its metadata.yaml, so the recorder did not finish, and the end may be missing.")
    else:
        raise ValueError("it is neither a rosbag2 folder nor a .db3, .mcap or .bag file")
    storages = []
    for reader in readers:
        reader.open()
        stack.callback(reader.close)
        # A folder's own connections get no messages from a file that disagrees with them about QoS.
        parts, listed = (reader.storages, reader.connections) if isinstance(reader, _Folder) else ([reader], [])
        held = [connection for part in parts for connection in part.connections]
        spans = [part.metadata for part in parts if part.metadata.message_count]
        times = [time for span in spans for time in (span.start_time, span.end_time)]
        storages.append(Storage(reader.messages, held, listed, times))
        for part in parts:
            _warn_of_loss(part, warn)
    return storages


def _warn_of_loss(part: Any, warn: Callable[[str], object]) -> None:
    if whole := getattr(part, "whole_part", None):
        warn(
            f"{whole} was cut off. Its {part.metadata.message_count} whole messages are read; "
            f"its last {whole.lost_bytes} bytes, and whatever was never written, are lost."
        )
    elif isinstance(part, _Sqlite) and part.log.is_file() and part.log.stat().st_size:
        command = shlex.join(["sqlite3", str(part.log).removesuffix("-wal"), "PRAGMA wal_checkpoint"])
        warn(f"The messages in {part.log} are not read. Move them into the bag with: {command}")


def _is_ros1(path: Path) -> bool:
    return path.name.endswith((".bag", ".bag.active")) and path.is_file()


def _storage_files(folder: Path) -> list[Path]:
    """In the order of the numbers in their names."""
    files = [file for file in folder.glob("[!.]*") if file.suffix in _READERS and file.is_file()]
    return sorted(files, key=lambda file: [int(number) for number in re.findall(r"\d+", file.stem)])


def _lost_its_metadata(folder: Path) -> bool:
    """rosbag2 names a bag's files after its folder. Any others are recordings of their own."""
    name, files = re.escape(folder.resolve().name), _storage_files(folder)
    return bool(files) and all(re.fullmatch(rf"{name}(_\d+)?|\d+_{name}_[\d_-]+", file.stem) for file in files)
