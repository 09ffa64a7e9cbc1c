"""Finding the boxes near a box without visiting all pairs: a grid over their bounding rectangles."""

import numpy as np

from transmot_ros.geometry.base import Bounds
from transmot_ros.runtime.kernels import kernel

BOXES_PER_CELL = 16  # Budget: it changes the time, and not the result.
MAX_HITS = 256  # Budget: a box that overlaps more than this looks only among those whose corner is near its own.
INDEX = np.uint32  # An unsigned index spares numba's check for one that counts from the end.

Axis = tuple[float, float, int, float]  # where the cells begin, cells in a unit of length, cells, the longest box
Cells = tuple[int, int, int, int]  # the first column and row, and the last


@kernel
def neighbours(boxes: np.ndarray, others: np.ndarray, limit: int) -> np.ndarray:
    """Pairs (E, 2) of a row of `boxes` and a row of `others` that it overlaps: the `limit` nearest, nearest first.

    Both come from `search_table`. A row of `boxes` is first grown by its margin. Empty rows pair with nothing.
    """
    across, down = _lay_grid(others)
    starts, members = _sort_into_cells(others, across, down)
    pairs, count = np.empty((len(boxes) * limit, 2), np.int64), 0
    hits, distances = np.empty(MAX_HITS, INDEX), np.empty(limit)
    for i in range(len(boxes) if len(members) else 0):
        margin = boxes[i, 4]
        if margin < 0:
            continue
        grown = boxes[i, 0] - margin, boxes[i, 1] - margin, boxes[i, 2] + margin, boxes[i, 3] + margin
        hit = _scan(others, starts, members, across[2], _within_reach(across, down, grown), grown, hits)
        if hit == MAX_HITS:
            hit = _scan(
                others, starts, members, across[2], _around(across, down, boxes[i, 0], boxes[i, 1]), grown, hits
            )

        for found in range(hit):  # An insertion sort that keeps only the nearest.
            j, distance, place = hits[found], 0.0, min(found, limit)
            for side in range(4):
                distance += (boxes[i, side] - others[j, side]) ** 2
            while place > 0 and distances[place - 1] > distance:
                if place < limit:
                    distances[place], pairs[count + place, 1] = distances[place - 1], pairs[count + place - 1, 1]
                place -= 1
            if place < limit:
                distances[place], pairs[count + place, 1] = distance, j
        for _ in range(min(hit, limit)):
            pairs[count, 0] = i
            count += 1
    return pairs[:count]


@kernel
def _scan(
    boxes: np.ndarray,
    starts: np.ndarray,
    members: np.ndarray,
    columns: int,
    cells: Cells,
    area: Bounds,
    hits: np.ndarray,
) -> int:
    """Fill `hits` with the boxes in these cells that overlap the area, and return their count."""
    (left, top, right, bottom), hit = area, 0
    for row in range(cells[1], cells[3] + 1):
        for member in range(starts[row * columns + cells[0]], starts[row * columns + cells[2] + 1]):
            # Every member is written, and a miss is overwritten by the next. A branch here would be slower.
            j = hits[INDEX(hit)] = members[INDEX(member)]
            hit += (boxes[j, 0] < right) & (boxes[j, 2] > left) & (boxes[j, 1] < bottom) & (boxes[j, 3] > top)
            if hit == MAX_HITS:
                return hit
    return hit


@kernel
def search_table(rows: int) -> np.ndarray:
    """An empty table for `neighbours`, (rows, 5): a rectangle and its margin. A negative margin marks an empty row."""
    return np.full((rows, 5), -1.0)


@kernel
def insert(table: np.ndarray, row: int, bounds: Bounds, margin: float) -> None:
    """Fill a row of a `search_table`."""
    table[row, 0], table[row, 1], table[row, 2], table[row, 3] = bounds
    table[row, 4] = margin


@kernel
def _lay_grid(boxes: np.ndarray) -> tuple[Axis, Axis]:
    """Cells over the boxes' top left corners."""
    left, top, right, bottom, width, height = np.inf, np.inf, -np.inf, -np.inf, 0.0, 0.0
    count = 0
    for j in range(len(boxes)):
        if boxes[j, 4] >= 0:
            left, right = min(left, boxes[j, 0]), max(right, boxes[j, 0])
            top, bottom = min(top, boxes[j, 1]), max(bottom, boxes[j, 1])
            width, height = max(width, boxes[j, 2] - boxes[j, 0]), max(height, boxes[j, 3] - boxes[j, 1])
            count += 1
    rows = max(1, int((count / BOXES_PER_CELL) ** 0.5))
    columns = max(1, count // rows // 2)  # Narrow cells cost nothing, since a row of them is read in one run.
    return (left, columns / (right - left), columns, width), (top, rows / (bottom - top), rows, height)


@kernel
def _sort_into_cells(boxes: np.ndarray, across: Axis, down: Axis) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's start among the rows, and the rows, in the order of the cells that hold their top left corners."""
    cells, starts = np.empty(len(boxes), INDEX), np.zeros(across[2] * down[2] + 1, INDEX)
    for j in range(len(boxes)):
        if boxes[j, 4] >= 0:
            cells[j] = _cell(down, boxes[j, 1]) * across[2] + _cell(across, boxes[j, 0])
            starts[cells[j]] += 1
    for cell in range(1, len(starts)):
        starts[cell] += starts[cell - 1]
    members = np.empty(starts[-1], INDEX)
    for j in range(len(boxes) - 1, -1, -1):
        if boxes[j, 4] >= 0:
            starts[cells[j]] -= 1
            members[starts[cells[j]]] = j
    return starts, members


@kernel
def _within_reach(across: Axis, down: Axis, area: Bounds) -> Cells:
    """The cells that hold the corner of every box that overlaps the area."""
    left, top, right, bottom = area
    return _cell(across, left - across[3]), _cell(down, top - down[3]), _cell(across, right), _cell(down, bottom)


@kernel
def _around(across: Axis, down: Axis, x: float, y: float) -> Cells:
    """The cells around a point, which hold about 100 corners."""
    column, row = _cell(across, x), _cell(down, y)
    return max(column - 8, 0), max(row - 1, 0), min(column + 8, across[2] - 1), min(row + 1, down[2] - 1)


@kernel
def _cell(axis: Axis, position: float) -> int:
    origin, density, cells, _ = axis
    place = (position - origin) * density
    return int(min(place, cells - 1)) if place > 0 else 0  # A grid with no extent gives NaN at its corners, and so 0.
