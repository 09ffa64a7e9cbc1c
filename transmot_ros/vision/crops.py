"""Boxes cut from an image at the encoder's size. The CPU and the GPU read the same pixels, so they agree."""

import numba
import numpy as np
from numba import types

HEIGHT, WIDTH = 64, 32
OUTSIDE = 128  # the grey that stands for what lies beyond the image, so that a cut-off body keeps its proportions


@numba.njit("int32[:, ::1](float64[:], float64[:], int64, int64)", cache=True)
def _positions(starts: np.ndarray, ends: np.ndarray, count: int, limit: int) -> np.ndarray:
    positions = np.empty((len(starts), count), np.int32)
    for box in range(len(starts)):
        for step in range(count):
            position = starts[box] + (ends[box] - starts[box]) * (step + 0.5) / count
            positions[box, step] = int(position) if 0 <= position < limit else -1
    return positions


def sample_grid(boxes: np.ndarray, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The image rows (K, 2 HEIGHT) and columns (K, 2 WIDTH) to read for each box; -1 beyond the image.

    Each pixel of a crop is the mean of two by two of these, so a large box costs no more than a small one.
    """
    x1, y1, x2, y2 = np.array(boxes, np.float64).reshape(-1, 4).T
    return _positions(y1, y2, 2 * HEIGHT, height), _positions(x1, x2, 2 * WIDTH, width)


_ANY_IMAGE = types.Array(types.uint8, 3, "A", readonly=True)  # one compiled kernel takes views and message buffers too


@numba.njit(types.float32[:, :, :, ::1](_ANY_IMAGE, types.int32[:, ::1], types.int32[:, ::1]), cache=True)
def gather(image: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The crops (K, 3, HEIGHT, WIDTH), from 0 to 255, that a `sample_grid` picks from an (H, W, 3) image."""
    crops = np.empty((len(rows), 3, HEIGHT, WIDTH), np.float32)
    for box in range(len(rows)):
        for y in range(HEIGHT):
            for x in range(WIDTH):
                blue = green = red = 0
                for sample in range(4):
                    row, column = rows[box, 2 * y + sample // 2], columns[box, 2 * x + sample % 2]
                    if row < 0 or column < 0:
                        blue, green, red = blue + OUTSIDE, green + OUTSIDE, red + OUTSIDE
                    else:
                        blue += image[row, column, 0]
                        green += image[row, column, 1]
                        red += image[row, column, 2]
                crops[box, 0, y, x], crops[box, 1, y, x], crops[box, 2, y, x] = blue / 4, green / 4, red / 4
    return crops
