"""Text files as tables with named columns, however an editor or a spreadsheet has saved them."""

import csv
import math
import re
from array import array
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice, zip_longest
from pathlib import Path

import numpy as np

from transmot_ros.formats.layouts import MOT_ROW, OPTIONAL, TEXT, Layout, is_header, layout_of

_NUMBER = re.compile(r"\s*[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?\s*", re.IGNORECASE)
_ROW_START = re.compile(r"\s*\d+[\s,;|]+-?\d+[\s,;|]")  # A title may have numbers in it, but not like this.
_BLANK = ' \t\r\n,;|"'
_BLOCK = 256  # Budget: rows that are converted together, a column at a time, which is much quicker than row by row.

Row = tuple[int, list[str]]  # a line's number, from 1, and its cells


@dataclass(frozen=True)
class Table:
    """A file's rows, each with the line that it came from."""

    path: Path
    layout: str  # see layouts.py
    columns: dict[str, np.ndarray]  # floats, but for the class, which is text
    lines: np.ndarray  # (rows,) from 1

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self.columns:
            raise ValueError(f"{self.path} has no column for the {name}")
        return self.columns[name]

    def get(self, name: str, default: float | str) -> np.ndarray:
        return self.columns[name] if name in self.columns else np.full(len(self.lines), default)

    def rows(self, rows: np.ndarray) -> "Table":
        columns = {name: values[rows] for name, values in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[rows])

    def finite(self, *names: str) -> np.ndarray:
        """(rows, len(names)) numbers of a box."""
        for name in names:
            self.require(np.isfinite(self[name]), name, f"the box's {name} is {{}}")
        return np.column_stack([self[name] for name in names])

    def require(self, valid: np.ndarray, name: str, problem: str) -> None:
        """Refuse the first row that is not `valid`. `problem` has a `{}` for that row's value in the column `name`."""
        if not valid.all():
            row = np.flatnonzero(~valid)[np.argmin(self.lines[~valid])]
            cause = problem.format(f"{self[name][row]:.15g}")
            raise ValueError(f"{self.path}, line {self.lines[row]}: {cause}")


def read_table(path: Path, layout: Layout | None = None, *, limit: int | None = None) -> Table:
    """The rows of `path`, or a ValueError with the line and the cause. Without `layout`, the file must show its own."""
    expected = MOT_ROW if layout is None else ", ".join(name for name in layout.columns if name not in OPTIONAL)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        texts = ((number, text) for number, text in enumerate(file, 1) if text.strip(_BLANK))
        line, header, remarks = 0, list[str](), list[tuple[int, int]]()
        for first in texts:
            if "\0" in first[1]:
                raise ValueError(f"{path}, line {first[0]}: expected UTF-8 text with rows of {expected}")
            cells = _cells(first[1].lstrip("#"), _delimiter(first[1]))
            numbers = sum(len(cell) < 100 and bool(_NUMBER.fullmatch(cell)) for cell in cells)
            if not numbers and is_header(cells):
                line, header, remarks = first[0], cells, []
            elif first[1][0] == "#":
                continue
            elif (numbers >= 3 and (header or 2 * numbers >= len(cells))) or _ROW_START.match(first[1]):
                break
            else:
                remarks.append((first[0], numbers))
        else:
            if remarks and (header or layout or len(remarks) > 1 or remarks[0][1]):
                raise ValueError(f"{path}, line {remarks[-1][0]}: expected rows of {expected}")
            first = line, ""
        if header and (broken := next((number for number, numbers in remarks if numbers), None)):
            raise ValueError(f"{path}, line {broken}: expected a row with the header's columns")

        delimiter = _delimiter(first[1])
        try:
            layout = layout or layout_of(header, _cells(first[1], delimiter) if first[1] else [])
        except ValueError as error:
            raise ValueError(f"{path}, line {line or first[0]}: {error}") from None
        rows = (
            (number, cells)
            for number, text in chain([first], texts)
            # The header comes again where files were joined, or a program appended to one.
            if text and text[0] != "#" and (cells := _cells(text, delimiter)) != header
        )
        return _parse(path, layout, islice(rows, limit))


def _delimiter(text: str) -> str | None:
    """What separates the cells of a line; None for spaces."""
    return next((mark for mark in ";\t,|" if text.count(mark) >= 3), None)


def _cells(text: str, delimiter: str | None) -> list[str]:
    """A line's cells without what spreadsheets add: empty ones at its end, quotes around the whole, decimal commas."""
    text = text.rstrip(" \t\r\n,;|")
    if delimiter == ";" and not re.search(r"\d\.\d", text):
        text = re.sub(r"(?<=\d),(?=\d)", ".", text)
    if '"' not in text:
        return text.split(delimiter)
    cells = next(csv.reader([text[: csv.field_size_limit()]], delimiter=delimiter or " ", skipinitialspace=True))
    return _cells(cells[0], delimiter) if len(cells) == 1 and len(cells[0]) < len(text) else cells


def _parse(path: Path, layout: Layout, rows: Iterator[Row]) -> Table:
    fewest, most = layout.widths
    lines, codes, class_names = array("q"), array("q"), dict[str, int]()
    numbers = {name: array("d") for name in layout.columns if name != TEXT}
    while block := list(islice(rows, _BLOCK)):
        block_lines, block_cells = zip(*block, strict=True)
        for line, cells in block:
            if not fewest <= len(cells) <= most:
                raise ValueError(f"{path}, line {line}: {len(cells)} columns, where {most} are expected")
        columns = list(zip_longest(*block_cells, fillvalue=""))
        columns += [("",) * len(block)] * (most - len(columns))
        for name, values in numbers.items():
            values.fromlist(_numbers(path, name, block_lines, columns[layout.columns[name]]))
        if TEXT in layout.columns:
            texts = columns[layout.columns[TEXT]]
            for text in dict.fromkeys(texts):
                if len(text.strip()) > 200 or "\ufffd" in text:
                    line = block_lines[texts.index(text)]
                    raise ValueError(f"{path}, line {line}: a class must be UTF-8 text of at most 200 characters")
                class_names.setdefault(text, len(class_names))
            codes.extend(map(class_names.__getitem__, texts))
        lines.extend(block_lines)
    found = {name: np.asarray(values) for name, values in numbers.items()}
    if TEXT in layout.columns:
        found[TEXT] = np.array([name.strip() for name in class_names], str)[np.asarray(codes)]
    return Table(path, layout.name, found, np.asarray(lines))


def _numbers(path: Path, name: str, lines: tuple[int, ...], cells: tuple[str, ...]) -> list[float]:
    """One column's, with NaN for a cell that may be empty and is. A time that is text is not used."""
    with suppress(ValueError):
        return list(map(float, cells))
    numbers = []
    for line, cell in zip(lines, cells, strict=True):
        try:
            numbers.append(float(cell))
        except ValueError:
            if name != "time" and (cell.strip() or name not in OPTIONAL):
                raise ValueError(f"{path}, line {line}: the {name} is {cell.strip()[:40]!r}, not a number") from None
            numbers.append(math.nan)
    return numbers
