"""Finding the boxes near a box without visiting all pairs."""

import numpy as np

from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.boxes import Box

BOXES_PER_CELL = 16


@kernel
def neighbours(boxes: np.ndarray, others: np.ndarray, limit: int) -> np.ndarray:
    """Pairs (E, 2) of a row of `boxes` and a row of `others` that it overlaps: the `limit` nearest, nearest first.

    Both are `searchable` tables. A box reaches its margin further on every side. Rows that are switched off pair
    with nothing.
    """
    grid, starts, members = _fill_grid(others)
    pairs = np.empty((len(boxes) * limit, 2), np.int64)
    distances = np.empty(limit)
    count = 0
    for i in range(len(boxes)):
        margin = boxes[i, 4]
        if margin < 0:
            continue
        reach = (boxes[i, 0] - margin, boxes[i, 1] - margin, boxes[i, 2] + margin, boxes[i, 3] + margin)
        left, top, right, bottom = _cells(grid, (reach[0] - grid[4], reach[1] - grid[5], reach[2], reach[3]))
        found = 0
        for row in range(top, bottom + 1):
            for member in range(starts[row * grid[6] + left], starts[row * grid[6] + right + 1]):
                j = members[member]
                across = (others[j, 0] < reach[2]) & (others[j, 2] > reach[0])
                if not (across & (others[j, 1] < reach[3]) & (others[j, 3] > reach[1])):
                    continue
                distance = 0.0
                for side in range(4):
                    distance += (boxes[i, side] - others[j, side]) ** 2
                place = found
                while place > 0 and distances[place - 1] > distance:
                    if place < limit:
                        distances[place], pairs[count + place, 1] = distances[place - 1], pairs[count + place - 1, 1]
                    place -= 1
                if place < limit:
                    distances[place], pairs[count + place, 1] = distance, j
                    found = min(found + 1, limit)
        for _ in range(found):
            pairs[count, 0] = i
            count += 1
    return pairs[:count]


@kernel
def searchable(rows: int) -> np.ndarray:
    """A table for `neighbours`, (rows, 5): a box and its margin. A negative margin switches a row off, as at first."""
    return np.full((rows, 5), -1.0)


@kernel
def enter(table: np.ndarray, row: int, box: Box, margin: float) -> None:
    """Switch on a row of a `searchable` table."""
    table[row, 0], table[row, 1], table[row, 2], table[row, 3], table[row, 4] = box[0], box[1], box[2], box[3], margin


@kernel
def _fill_grid(boxes: np.ndarray) -> tuple[tuple, np.ndarray, np.ndarray]:
    """Sort boxes into square grid's cells by their top left corner: the grid, each cell's start, and the rows."""
    left, top, right, bottom, width, height = np.inf, np.inf, -np.inf, -np.inf, 0.0, 0.0
    count = 0
    for j in range(len(boxes)):
        if boxes[j, 4] >= 0:
            left, right = min(left, boxes[j, 0]), max(right, boxes[j, 2])
            top, bottom = min(top, boxes[j, 1]), max(bottom, boxes[j, 3])
            width, height = max(width, boxes[j, 2] - boxes[j, 0]), max(height, boxes[j, 3] - boxes[j, 1])
            count += 1
    side = max(1, int((count / BOXES_PER_CELL) ** 0.5))
    grid = (left, top, side / (right - left), side / (bottom - top), width, height, side)

    cells = np.empty(len(boxes), np.int64)
    starts = np.zeros(side * side + 1, np.int64)
    for j in range(len(boxes)):
        if boxes[j, 4] >= 0:
            column, row, _, _ = _cells(grid, (boxes[j, 0], boxes[j, 1], boxes[j, 0], boxes[j, 1]))
            cells[j] = row * side + column
            starts[cells[j]] += 1
    for cell in range(side * side):
        starts[cell + 1] += starts[cell]
    members = np.empty(count, np.int64)
    for j in range(len(boxes) - 1, -1, -1):
        if boxes[j, 4] >= 0:
            starts[cells[j]] -= 1
            members[starts[cells[j]]] = j
    return grid, starts, members


@kernel
def _cells(grid: tuple, box: Box) -> tuple[int, int, int, int]:
    left, top, across, down, _, _, side = grid
    if side == 1:
        return 0, 0, 0, 0
    return (
        int(min(max((box[0] - left) * across, 0.0), side - 1)),
        int(min(max((box[1] - top) * down, 0.0), side - 1)),
        int(min(max((box[2] - left) * across, 0.0), side - 1)),
        int(min(max((box[3] - top) * down, 0.0), side - 1)),
    )
