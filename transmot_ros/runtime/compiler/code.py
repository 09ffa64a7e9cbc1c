"""Writing one function in LLVM's text form. A value is its type and its name, as in `<32 x float> %v7`."""

import struct
from collections.abc import Callable, Sequence
from itertools import count


def vector(width: int, element: str = "float") -> str:
    return f"<{width} x {element}>"


def type_of(value: str) -> str:
    return value.rsplit(" ", 1)[0]


def name_of(value: str) -> str:
    return value.rsplit(" ", 1)[1]


def width_of(value: str) -> int:
    return int(value[1:].split()[0])


def whole(number: int) -> str:
    return f"i64 {number}"


class Code:
    """The body of the function so far."""

    def __init__(self) -> None:
        self.lines = ["entry:"]
        self.declarations: set[str] = set()
        self._numbers, self._block = count(), "entry"

    def emit(self, kind: str, instruction: str) -> str:
        name = f"%v{next(self._numbers)}"
        self.lines.append(f"{name} = {instruction}")
        return f"{kind} {name}"

    def apply(self, operation: str, first: str, second: str) -> str:
        return self.emit(type_of(first), f"{operation} {first}, {name_of(second)}")

    def call(self, function: str, *arguments: str, returns: str = "") -> str:
        """One of LLVM's own functions, for the type of the last argument."""
        kind = type_of(arguments[-1])
        name = f"@llvm.{function}.{kind if kind == 'i64' else f'v{width_of(arguments[-1])}f32'}"
        self.declarations.add(f"declare {returns or kind} {name}({', '.join(map(type_of, arguments))})")
        flags = "reassoc" if returns else ""  # A sum may be taken in any order.
        return self.emit(returns or kind, f"call {flags} {returns or kind} {name}({', '.join(arguments)})")

    def pick(self, comparison: str, first: str, second: str) -> str:
        """`first` where it compares so with `second`, as `ogt` does for a maximum."""
        holds = self.emit(vector(width_of(first), "i1"), f"fcmp {comparison} {first}, {name_of(second)}")
        return self.emit(type_of(first), f"select {holds}, {first}, {second}")

    def at(self, pointer: str, index: str, kind: str = "float") -> str:
        return self.emit("ptr", f"getelementptr {kind}, {pointer}, {index}")

    def load(self, kind: str, pointer: str) -> str:
        return self.emit(kind, f"load {kind}, {pointer}, align 4")

    def store(self, value: str, pointer: str) -> None:
        self.lines.append(f"store {value}, {pointer}, align 4")

    def splat(self, value: str | float, width: int) -> str:
        """A number, or the first of a vector, in every place."""
        if not isinstance(value, str):
            exact = struct.unpack("f", struct.pack("f", value))[0]
            value = f"float 0x{struct.pack('>d', exact).hex()}"
        if not value.startswith("<"):
            value = self.emit(vector(1), f"insertelement {vector(1)} poison, {value}, i32 0")
        return self.emit(vector(width), f"shufflevector {value}, {value}, {vector(width, 'i32')} zeroinitializer")

    def shuffle(self, first: str, second: str, places: Sequence[int]) -> str:
        """Places count on from the first vector into the second."""
        mask = ", ".join(f"i32 {place}" for place in places)
        return self.emit(vector(len(places)), f"shufflevector {first}, {second}, {vector(len(places), 'i32')} <{mask}>")

    def join(self, first: str, second: str) -> str:
        """Two vectors as one. The second is no longer than the first."""
        width, other = width_of(first), width_of(second)
        padded = self.shuffle(second, second, [min(place, other - 1) for place in range(width)])
        return self.shuffle(first, padded, range(width + other))

    def loop(self, end: str, step: int, body: Callable[..., Sequence[str] | None], *carried: str) -> Sequence[str]:
        """Call `body(index, *carried)` from 0 to `end`, and at least once. It returns the next carried values."""
        label, before = f"loop{next(self._numbers)}", self._block
        self.lines += [f"br label %{label}", f"{label}:"]
        starts, first_line, self._block = (whole(0), *carried), len(self.lines), label
        index, *current = (self.emit(type_of(start), "phi") for start in starts)
        results = body(index, *current) or ()
        following = self.apply("add", index, whole(step))
        for line, (start, result) in enumerate(zip(starts, (following, *results), strict=True), first_line):
            self.lines[line] += f" {type_of(start)} [{name_of(start)}, %{before}], [{name_of(result)}, %{self._block}]"
        self.branch(self.emit("i1", f"icmp ult {following}, {name_of(end)}"), label)
        return results

    def branch(self, condition: str, label: str) -> None:
        """Go to `label` if the condition holds, and otherwise on."""
        self._block = f"next{next(self._numbers)}"
        self.lines += [f"br {condition}, label %{label}, label %{self._block}", f"{self._block}:"]
