"""Tensors whose first axis has any length, as rows of their last axis.

Most are lazy: asking for rows writes the code that computes them, so a chain of operations becomes one loop.
"""

import math
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from transmot_ros.runtime.compiler.code import Code, vector, whole

BLOCK = 4  # Budget: rows that are computed together, so that each weight is loaded once for all of them.
MAX_WIDTH = 256  # Budget: wider rows are matrix products in earnest, which a general runtime does better.
LINE = 16  # Bound: floats in a cache line.


class UnsupportedError(Exception):
    """The export needs a general runtime."""


@dataclass(frozen=True)
class Tensor:
    source: int  # the input whose length decides its own
    share: Fraction  # its numbers for each number of that input
    shape: tuple[int, ...]  # without the first axis
    rows: Callable[[Sequence[str]], list[str]]  # vectors for some row numbers
    address: Callable[[str], str] | None = None  # of a row, if it is stored
    pointer: str = ""

    @property
    def width(self) -> int:
        return self.shape[-1] if self.shape else 1

    @property
    def rows_each(self) -> int:
        """For each step along the first axis."""
        return math.prod(self.shape[:-1])

    def like(self, shape: tuple[int, ...], rows: Callable[[Sequence[str]], list[str]]) -> "Tensor":
        """A lazy tensor whose first axis is as long as this one's."""
        if shape[-1] > MAX_WIDTH:
            raise UnsupportedError(f"rows of {shape[-1]}")
        return Tensor(self.source, self.share * math.prod(shape) / math.prod(self.shape), shape, rows)


class Slot:
    """A part of the workspace. It is free again once no tensor refers to it."""


class Program(Code):
    """The function, with its constants and its workspace. Every row number is clamped, so no input leads outside."""

    def __init__(self, item_bytes: Sequence[int], columns: int) -> None:
        super().__init__()
        self.columns = columns  # that the registers hold of each row in a block
        self.constants: list[np.ndarray] = []
        self.slots = 0
        self.largest = [Fraction(0)] * len(item_bytes)  # the greatest `share` of each input that is stored
        self._free: list[int] = []
        self._sizes = [
            self.apply("udiv", self.argument(2 * source + 1, "i64"), whole(each))
            for source, each in enumerate(item_bytes)
        ]
        self._opening = len(self.lines)  # `text` puts the layout of the workspace here.
        self.branch("i1 %short", "done")

    def argument(self, place: int, kind: str) -> str:
        """The table has a pointer and a count of bytes for each array."""
        return self.load(kind, self.at("ptr %table", whole(place), "i64"))

    def constant(self, values: np.ndarray) -> str:
        offset, flat = sum(map(len, self.constants)), values.astype(np.float32).ravel()
        self.constants.append(np.pad(flat, (0, -len(flat) % LINE)))
        return self.at("ptr %constants", whole(offset))

    def size(self, source: int, share: Fraction) -> str:
        return self.apply(
            "udiv", self.apply("mul", self._sizes[source], whole(share.numerator)), whole(share.denominator)
        )

    def count(self, tensor: Tensor) -> str:
        """Of its rows."""
        return self.size(tensor.source, tensor.share / tensor.width)

    def in_memory(self, tensor: Tensor, pointer: str, kind: str = "float", owner: object = None) -> Tensor:
        """`tensor` as it lies at `pointer`. The function ends here if it is empty."""
        self.branch(self.emit("i1", f"icmp ult {self.count(tensor)}, {tensor.rows_each}"), "done")
        last, width = self.apply("sub", self.count(tensor), whole(1)), tensor.width

        def address(row: str, _: object = owner) -> str:
            return self.at(pointer, self.apply("mul", self.call("umin", row, last), whole(width)), kind)

        def rows(numbers: Sequence[str]) -> list[str]:
            return [self.load(vector(width) if kind == "float" else kind, address(row)) for row in numbers]

        return replace(tensor, rows=rows, address=address, pointer=pointer)

    def matrix(self, tensor: Tensor, step: str) -> str:
        """Where a stored tensor's rows for one step along its first axis begin."""
        last = self.apply("sub", self.apply("udiv", self.count(tensor), whole(tensor.rows_each)), whole(1))
        return self.at(tensor.pointer, self.apply("mul", self.call("umin", step, last), whole(math.prod(tensor.shape))))

    def allocated(self, tensor: Tensor) -> Tensor:
        """Room for a tensor of this size."""
        if not self._free:
            self._free.append(self.slots)
            self.slots += 1
        slot, number = Slot(), self._free.pop()
        weakref.finalize(slot, self._free.append, number)
        self.largest[tensor.source] = max(self.largest[tensor.source], tensor.share)
        pointer = self.at("ptr %workspace", self.apply("mul", "i64 %stride", whole(number)))
        return self.in_memory(tensor, pointer, owner=slot)

    def write(self, tensor: Tensor, target: Tensor, column: int = 0) -> Tensor:
        """Compute a tensor's rows into those of `target`, from this column on."""
        last = self.apply("sub", self.count(tensor), whole(1))

        def block(first: str) -> None:
            assert target.address
            numbers = [self.call("umin", self.apply("add", first, whole(row)), last) for row in range(BLOCK)]
            for number, row in zip(numbers, tensor.rows(numbers), strict=True):
                self.store(row, self.at(target.address(number), whole(column)))

        self.loop(self.count(tensor), BLOCK, block)
        return target

    def stored(self, tensor: Tensor) -> Tensor:
        return tensor if tensor.address else self.write(tensor, self.allocated(tensor))

    def text(self) -> str:
        """`run` returns the floats of workspace that it needs, and does nothing more if it has fewer."""
        body, self.lines, stride = self.lines[self._opening :], self.lines[: self._opening], whole(0)
        for source, share in enumerate(self.largest):
            stride = self.call("umax", stride, self.size(source, share))
        # An odd number of cache lines keeps the slots from competing for the same places in the cache.
        lines = self.apply("or", self.apply("add", self.apply("udiv", stride, whole(LINE)), whole(MAX_WIDTH)), whole(1))
        self.lines.append(f"%stride = mul {lines}, {LINE}")
        needed = self.apply("mul", "i64 %stride", whole(self.slots))
        self.lines.append(f"%short = icmp ugt {needed}, %capacity")
        signature = "define i64 @run(ptr %table, ptr %constants, ptr %workspace, i64 %capacity) nounwind {"
        ending = ["br label %done", "done:", f"ret {needed}", "}"]
        return "\n".join([*sorted(self.declarations), signature, *self.lines, *body, *ending])
