"""std_msgs/Header, and the start of every serialized message that has one."""

import struct
from typing import Any, NamedTuple

SECOND = 1_000_000_000  # in stamp units
ENCAPSULATION = b"\x00\x01\x00\x00"  # little-endian CDR. Fields are aligned from the end of these bytes.
_FIXED_FIELDS = struct.Struct("<iII")  # sec, nanosec, and the length of frame_id with its terminator


class Header(NamedTuple):
    """When, and in which frame, something was seen."""

    sec: int
    nanosec: int
    frame_id: str = ""

    @classmethod
    def at(cls, stamp: int, frame_id: str = "") -> "Header":
        """The header for `stamp`, in nanoseconds."""
        return cls(*divmod(stamp, SECOND), frame_id)

    @classmethod
    def of(cls, message: Any) -> "Header":
        """The header of a message object, from rclpy or from rosbags."""
        header = message.header
        return cls(header.stamp.sec, header.stamp.nanosec, header.frame_id)

    @classmethod
    def read(cls, data: bytes) -> "Header":
        """The header that opens a serialized message, or a ValueError."""
        start = len(ENCAPSULATION) + _FIXED_FIELDS.size
        if len(data) < start or data[:2] != ENCAPSULATION[:2]:
            raise ValueError("the message is not little-endian CDR with a header")
        sec, nanosec, length = _FIXED_FIELDS.unpack_from(data, len(ENCAPSULATION))
        if len(data) < start + length:
            raise ValueError("the message ends inside its header")
        return cls(sec, nanosec, data[start : start + length - 1].decode(errors="replace"))

    @classmethod
    def read_or_blank(cls, data: bytes) -> "Header":
        """The same, or `BLANK_HEADER` if there is none to read. A refused message is answered with this header."""
        try:
            return cls.read(data)
        except ValueError:
            return BLANK_HEADER

    def put_on(self, message: Any) -> Any:
        """`message`, an object from rclpy, with this as its header."""
        header = message.header
        header.stamp.sec, header.stamp.nanosec, header.frame_id = self
        return message

    @property
    def stamp(self) -> int:
        """Nanoseconds."""
        return self.sec * SECOND + self.nanosec

    def serialized(self) -> bytes:
        """These fields in CDR, padded for the 4-byte count that follows them in every message written here."""
        name = self.frame_id.encode() + b"\0"
        return _FIXED_FIELDS.pack(self.sec, self.nanosec, len(name)) + name + bytes(-len(name) % 4)


BLANK_HEADER = Header(0, 0)
