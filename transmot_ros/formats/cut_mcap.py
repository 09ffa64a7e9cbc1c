"""An MCAP file whose recorder never closed it, made to look whole without writing anything.

After its magic bytes, an MCAP file is a series of records: an opcode, a length and that many bytes. A chunk is a record
that holds more of them. The index and the footer come last, so a power loss leaves neither.
"""

import io
import struct
from pathlib import Path
from typing import Any, BinaryIO

MAGIC = b"\x89MCAP0\r\n"
_RECORD = struct.Struct("<BQ")  # opcode, length
_HEADER, _FOOTER, _CHUNK, _DATA_END = 0x01, 0x02, 0x06, 0x0F
_CHUNK_START = struct.Struct("<28xI8x")  # Without compression, whose name's length this reads, the records come next.
_ENDING = _RECORD.pack(_FOOTER, 20) + bytes(20) + MAGIC  # a footer that points to no index
_BLOCK = 512  # bytes. A file system leaves zeros in the blocks that it had allotted and not yet written.


def is_cut(path: Path) -> bool:
    """Whether it starts as an MCAP file, if it starts at all, and does not end as one."""
    size = path.stat().st_size
    with path.open("rb") as file:
        start = file.read(len(MAGIC))
        file.seek(max(size - len(MAGIC), 0))
        return MAGIC.startswith(start.rstrip(b"\0")) and (size <= len(MAGIC) or file.read() != MAGIC)


class WholePart:
    """Stands in for the path of a cut file. It opens as the records that are whole, and a footer."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            size = _written_size(file)
            end = _whole_until(file, len(MAGIC), size)
            self._spans = [range(end)]
            # An uncompressed chunk can hold most of a short recording, and its first records are whole too.
            file.seek(end)
            start = file.read(_RECORD.size + _CHUNK_START.size)
            inside = end + _RECORD.size + _CHUNK_START.size
            if inside <= size and start[0] == _CHUNK and _CHUNK_START.unpack_from(start, _RECORD.size) == (0,):
                self._spans.append(range(inside, _whole_until(file, inside, size)))
        self.is_empty = end == len(MAGIC)
        self.lost_bytes = max(path.stat().st_size - self._spans[-1].stop, 0)

    def open(self, mode: str = "rb") -> BinaryIO:
        return io.BufferedReader(_Spliced(self._path, self._spans))

    def __str__(self) -> str:
        return str(self._path)


class _Spliced(io.RawIOBase):
    """Some spans of a file, one after another, and then `_ENDING`."""

    def __init__(self, path: Path, spans: list[range]) -> None:
        self._file = path.open("rb", buffering=0)
        self._parts: list[tuple[Any, range]] = [(self._file, span) for span in spans]
        self._parts.append((io.BytesIO(_ENDING), range(len(_ENDING))))
        self._at = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = offset + (0, self._at, sum(len(span) for _, span in self._parts))[whence]
        return self._at

    def readinto(self, buffer: Any) -> int:
        at = self._at
        for source, span in self._parts:
            if at < len(span):
                source.seek(span.start + at)
                count = source.readinto(memoryview(buffer)[: len(span) - at])
                self._at += count
                return count
            at -= len(span)
        return 0

    def close(self) -> None:
        self._file.close()
        super().close()


def _written_size(file: BinaryIO) -> int:
    """The file's size without the blocks of zeros at its end."""
    size = end = file.seek(0, io.SEEK_END)
    while end:
        start = file.seek(max(end - 2**20, 0))
        end = start + len(file.read(end - start).rstrip(b"\0"))
        if end > start:
            break
    return end if size - end >= _BLOCK else size


def _whole_until(file: BinaryIO, at: int, size: int) -> int:
    """Where the whole records of data that start at `at` end."""
    while at + _RECORD.size <= size:
        file.seek(at)
        opcode, length = _RECORD.unpack(file.read(_RECORD.size))
        if not _HEADER <= opcode < _DATA_END or opcode == _FOOTER or at + _RECORD.size + length > size:
            break
        at += _RECORD.size + length
    return at
