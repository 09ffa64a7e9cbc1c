"""MOTChallenge's text files as tables of numbers, however an editor or a spreadsheet has saved them."""

import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

LAYOUT = "frame, id, left, top, width, height, score"
_DATA_ROW = re.compile(r"""["\s]*[-+.]?\d""")
_PADDING = " \t\r\n,;"
_BLANK = _PADDING + '"'
# What a header may call each column. A known name in the wrong place means that the numbers would be misread.
_COLUMN_OF = {
    name: column
    for column, names in [
        (0, "frame frameid framenumber"),
        (1, "id trackid objectid"),
        (2, "left bbleft x1 xmin"),
        (3, "top bbtop y1 ymin"),
        (4, "width bbwidth w"),
        (5, "height bbheight h"),
        (6, "score conf confidence"),
        (-1, "x2 y2 xmax ymax right bottom cx cy xc yc xcenter ycenter centerx centery"),
    ]
    for name in names.split()
}


@dataclass(frozen=True)
class Table:
    """A file's rows, each with the line that it came from."""

    path: Path
    values: np.ndarray  # (rows, columns)
    lines: np.ndarray  # (rows,) from 1

    def require(self, valid: np.ndarray, column: int, problem: str) -> None:
        """Refuse the first row that is not `valid`. `problem` has a `{}` for that row's value in `column`."""
        if not valid.all():
            row = np.flatnonzero(~valid)[np.argmin(self.lines[~valid])]
            cause = problem.format(f"{self.values[row, column]:.15g}")
            raise ValueError(f"{self.path}, line {self.lines[row]}: {cause}")


def read_table(path: Path, min_columns: int) -> Table:
    """The rows of `path`, or a ValueError with the line and the cause."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        rows = ((number, text) for number, text in enumerate(file, 1) if text.strip(_BLANK))
        preamble: list[tuple[int, str]] = []
        for first in rows:
            if "\0" in first[1]:
                raise ValueError(f"{path}, line {first[0]}: expected UTF-8 text with rows of {LAYOUT}")
            if _DATA_ROW.match(first[1]):
                break
            preamble.append(first)
        else:
            if len(preamble) > 1:
                raise ValueError(f"{path}, line {preamble[1][0]}: expected rows of {LAYOUT}")
            return Table(path, np.empty((0, min_columns)), np.empty(0, int))
        table = _parse(path, chain([first], rows), _delimiter(first[1]))
    if preamble:
        _check_header(path, *preamble[-1])
    if table.values.shape[1] < min_columns:
        raise ValueError(f"{path}, line {first[0]}: {table.values.shape[1]} columns are too few for {LAYOUT}")
    return table


def _delimiter(row: str) -> str | None:
    """What separates the fields of `row`; None for spaces."""
    return next((mark for mark in ";\t,|" if row.count(mark) >= 3), None)


def _parse(path: Path, rows: Iterable[tuple[int, str]], delimiter: str | None) -> Table:
    lines, latest = array("q"), ""

    def texts() -> Iterator[str]:
        nonlocal latest
        for number, latest in rows:
            if not latest.startswith("#"):
                lines.append(number)
                yield _plain(latest, delimiter)

    try:
        values = np.loadtxt(texts(), delimiter=delimiter, comments=None, quotechar='"', ndmin=2)
    except ValueError as error:
        cause = str(error).partition(" at row")[0]
        raise ValueError(f"{path}, line {lines[-1]}: {cause}, in {latest.strip()[:100]!r}") from None
    return Table(path, values, np.array(lines))


def _plain(row: str, delimiter: str | None) -> str:
    """`row` without what spreadsheets add: empty cells at its end, quotes around the whole, decimal commas."""
    row = row.rstrip(_PADDING)
    if row[0] == row[-1] == '"' and row.count('"') == 2:
        row = row[1:-1]
    return row.replace(",", ".") if delimiter == ";" and "." not in row else row


def _check_header(path: Path, line: int, header: str) -> None:
    names = header.split(_delimiter(header))
    for column, name in enumerate(names[:7] if len(names) >= 6 else []):
        if _COLUMN_OF.get(re.sub(r"[^a-z\d]", "", name.lower()), column) != column:
            raise ValueError(
                f"{path}, line {line}: column {column + 1} is called {name.strip(_BLANK)!r}, "
                f"but the columns must be {LAYOUT}"
            )
