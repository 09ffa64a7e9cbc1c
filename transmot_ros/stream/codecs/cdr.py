"""Reading and writing little-endian CDR, the serialization that ROS 2 uses.

A number starts at a multiple of its own size. A string is a 4-byte length, its bytes and a terminator, and a list is a
4-byte count and its items. In the kernels, `body` is a message without its encapsulation and `at` is an offset into it.
Readers check every offset against the body's length. Writers check nothing, so allocate enough before calling them.
"""

import numpy as np

from transmot_ros.runtime.kernels import kernel
from transmot_ros.stream.header import ENCAPSULATION


def body_of(data: bytes) -> np.ndarray:
    """A serialized message as the array of bytes that the kernels read."""
    return np.frombuffer(bytes(data), np.uint8, offset=len(ENCAPSULATION))


def message_of(body: np.ndarray) -> bytes:
    """The serialized message around a body that the kernels wrote."""
    return ENCAPSULATION + body.tobytes()


def strings_at(data: bytes, spans: np.ndarray) -> list[str]:
    """The text between each of (N, 2) pairs of offsets into the message's body."""
    return [data[start:end].decode(errors="ignore") for start, end in (spans + len(ENCAPSULATION)).tolist()]


@kernel
def align(at: int, size: int) -> int:
    """The first multiple of `size`, a power of two, from `at` on."""
    return (at + size - 1) & -size


@kernel
def checked_end(body: np.ndarray, end: int) -> int:
    """`end`, or a ValueError if it lies past the body."""
    if end > len(body):
        raise ValueError("the message is shorter than its own counts say")
    return end


@kernel
def read_count(body: np.ndarray, at: int) -> tuple[int, int]:
    """The next uint32, and where it ends."""
    end = checked_end(body, align(at, 4) + 4)
    return body[end - 4] | body[end - 3] << 8 | body[end - 2] << 16 | np.int64(body[end - 1]) << 24, end


@kernel
def read_string(body: np.ndarray, at: int) -> tuple[int, int]:
    """Where the next string's text starts, and where the string ends."""
    length, start = read_count(body, at)
    return start, checked_end(body, start + length)


@kernel
def find_terminator(body: np.ndarray, at: int, end: int) -> int:
    """The offset of the first zero byte from `at` on, or `end` if there is none before it."""
    while at < end and body[at]:
        at += 1
    return at


@kernel
def skip_header(body: np.ndarray, at: int) -> int:
    """Where the next std_msgs/Header ends."""
    return read_string(body, align(at, 4) + 8)[1]


@kernel
def write_count(body: np.ndarray, at: int, count: int) -> int:
    """Write a uint32. Like every writer, it returns the offset after what it wrote."""
    at = align(at, 4)
    for byte in range(4):
        body[at + byte] = count >> 8 * byte & 0xFF
    return at + 4


@kernel
def write_bytes(body: np.ndarray, at: int, values: np.ndarray) -> int:
    """Copy bytes that are serialized already."""
    for index in range(len(values)):
        body[at + index] = values[index]
    return at + len(values)


@kernel
def write_decimal(body: np.ndarray, at: int, number: int) -> int:
    """Write a positive number as a string of digits, and zero as the empty string."""
    digits, rest = 0, number
    while rest > 0:
        digits, rest = digits + 1, rest // 10
    at = write_count(body, at, digits + 1)
    for place in range(digits - 1, -1, -1):
        body[at + place], number = ord("0") + number % 10, number // 10
    return at + digits + 1


@kernel
def write_text(body: np.ndarray, at: int, texts: np.ndarray, start: int) -> tuple[int, int]:
    """Write the terminated string that begins at `texts[start]`. Also returns where the next of `texts` begins."""
    end = checked_end(texts, find_terminator(texts, start, len(texts)) + 1)
    return write_bytes(body, write_count(body, at, end - start), texts[start:end]), end


@kernel
def write_floats(floats: np.ndarray, at: int, values: np.ndarray) -> int:
    """Write float64 values. `floats` is the body, viewed as such."""
    first = align(at, 8) // 8
    for index in range(len(values)):
        floats[first + index] = values[index]
    return 8 * (first + len(values))
