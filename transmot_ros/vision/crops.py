"""Boxes cut from an image at the encoder's size."""

import math

import cv2
import numpy as np

from transmot_ros.runtime.kernels import kernel

HEIGHT, WIDTH = 64, 32  # Budget: a standing person's proportions, at a size that a CPU encodes within a frame.
OUTSIDE = 128  # What lies beyond the image is this grey, so that a cut-off body keeps its proportions.
MIN_PIXELS = 6  # Estimate: with fewer pixels each way inside the image, a crop shows only a blur.
MIN_INSIDE = 0.3  # Estimate: with less than this share of the box inside the image, a crop is mostly grey.
MIN_CONTRAST = 1.5  # Estimate: a standard deviation of fewer grey levels, in every channel, is a sensor's noise.


def tone(levels: np.ndarray) -> np.ndarray:
    """What the encoder reads. In logarithms, a change of light is the same small shift for dark and bright clothes."""
    return np.log(levels / 96 + 0.2)


LEVELS = np.arange(4 * 255 + 1, dtype=np.float32) / 4  # for each sum of four samples
TONES = tone(LEVELS)


@kernel
def sample_grid(boxes: np.ndarray, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The image rows (K, 2 HEIGHT) and columns (K, 2 WIDTH) to read for boxes x1 y1 x2 y2; -1 beyond the image.

    Each pixel of a crop is the mean of two by two of these, so a large box costs no more than a small one.
    """
    grid = np.empty((len(boxes), 2 * HEIGHT), np.int32), np.empty((len(boxes), 2 * WIDTH), np.int32)
    for positions, side, limit in ((grid[0], 1, height), (grid[1], 0, width)):
        for box in range(len(boxes)):
            start, end, count = boxes[box, side], boxes[box, side + 2], positions.shape[1]
            for step in range(count):
                position = start + (end - start) * (step + 0.5) / count
                positions[box, step] = int(position) if 0 <= position < limit else -1
    return grid


def straighten(image: np.ndarray, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A sheet of K turned boxes (x1 y1 x2 y2 angle), cut out with their long sides upright, and 2K boxes on it.

    The second K are the first turned by half. A box that is too small to show anything is left blank.
    """
    sheet = np.full((2, len(boxes), 2 * HEIGHT, 2 * WIDTH, 3), OUTSIDE, np.uint8)
    for patch, (x1, y1, x2, y2, angle) in zip(sheet[0], boxes.tolist(), strict=True):
        short, long = sorted((x2 - x1, y2 - y1))
        if short >= MIN_PIXELS:
            angle += math.pi / 2 * (x2 - x1 > y2 - y1)
            turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
            linear = turn * (short / (2 * WIDTH), long / (2 * HEIGHT))
            origin = ((x1 + x2 - 1) / 2, (y1 + y2 - 1) / 2) - linear @ (WIDTH - 0.5, HEIGHT - 0.5)
            flags, grey = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP, (OUTSIDE,) * 3
            cv2.warpAffine(image, np.c_[linear, origin], patch.shape[1::-1], patch, flags, cv2.BORDER_CONSTANT, grey)
    sheet[1] = sheet[0, :, ::-1, ::-1]
    tops = 2 * HEIGHT * np.arange(2 * len(boxes))[:, None]
    return sheet.reshape(-1, 2 * WIDTH, 3), tops * (0, 1, 0, 1) + (0, 0, 2 * WIDTH, 2 * HEIGHT)


@kernel
def gather(image: np.ndarray, rows: np.ndarray, columns: np.ndarray, table: np.ndarray) -> np.ndarray:
    """The crops (K, 3, HEIGHT, WIDTH) that a `sample_grid` picks from an (H, W, 3) image, in `LEVELS` or `TONES`."""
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
                crops[box, 0, y, x], crops[box, 1, y, x], crops[box, 2, y, x] = table[blue], table[green], table[red]
    return crops


@kernel
def informative(image: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """(K,) whether each crop of a `sample_grid` shows anything: it is not tiny, mostly outside the image, or blank."""
    shows = np.zeros(len(rows), np.bool_)
    for box in range(len(rows)):
        ys, xs = _inside(rows[box]), _inside(columns[box])
        if len(ys) * len(xs) < MIN_INSIDE * 4 * HEIGHT * WIDTH or min(ys[-1] - ys[0], xs[-1] - xs[0]) + 1 < MIN_PIXELS:
            continue
        for channel in range(3):
            count = total = squares = 0.0
            for y in ys[::7]:
                for x in xs[::7]:
                    level = float(image[y, x, channel])
                    count, total, squares = count + 1, total + level, squares + level * level
            shows[box] |= squares / count - (total / count) ** 2 >= MIN_CONTRAST**2
    return shows


@kernel
def _inside(positions: np.ndarray) -> np.ndarray:
    """Those that are in the image, which lie together."""
    first, end = 0, len(positions)
    while first < end and positions[first] < 0:
        first += 1
    while first < end and positions[end - 1] < 0:
        end -= 1
    return positions[first:end]
