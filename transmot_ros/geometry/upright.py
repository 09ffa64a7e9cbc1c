"""Upright boxes in an image: x1 y1 x2 y2."""

import math
from typing import Any

import numpy as np

from transmot_ros.geometry.base import AxisNoise, Box, Geometry, Rectangle, squash
from transmot_ros.runtime.kernels import kernel

MAX_COORDINATE = 1e7  # Bound: float32 tells whole pixels apart up to here.
MIN_SIDE = 1e-6  # Bound: far below a pixel, even if boxes are normalised to 0–1.


class Upright(Geometry):
    NUMBERS = ("x1", "y1", "x2", "y2")
    # Estimates: a walker covers about 1.3 mean sides a second, turns within a second, and changes size slowly.
    AXES = (
        AxisNoise(0.7, 6.0, 0.0015, 0.008, 0.5),  # x
        AxisNoise(0.7, 4.0, 0.002, 0.008, 0.25),  # y
        AxisNoise(0.3, 0.5, 0.002, 0.001, 0.25),  # log width
        AxisNoise(0.3, 0.5, 0.001, 0.001, 0.25),  # log height
    )
    SIZE_AXES = (2, 3)
    OFFSETS = ("x", "y", "width", "height")

    def is_valid(self, box: Box) -> bool:
        inside = min(box[0], box[1]) > -MAX_COORDINATE and max(box[2], box[3]) < MAX_COORDINATE
        return inside and box[2] - box[0] > MIN_SIDE and box[3] - box[1] > MIN_SIDE

    def centre(self, box: Box) -> tuple[float, float]:
        return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2

    def size(self, box: Box) -> tuple[float, float]:
        return box[2] - box[0], box[3] - box[1]

    def bounds(self, box: Box) -> Rectangle:
        return box[0], box[1], box[2], box[3]

    def area(self, box: Box) -> float:
        return (box[2] - box[0]) * (box[3] - box[1])

    def intersection(self, a: Box, b: Box) -> float:
        return max(0.0, min(a[2], b[2]) - max(a[0], b[0])) * max(0.0, min(a[3], b[3]) - max(a[1], b[1]))

    def to_axes(self, box: Box) -> tuple[float, float, float, float]:
        (x, y), (width, height) = self.centre(box), self.size(box)
        return x, y, math.log(width), math.log(height)

    def from_axes(self, positions: np.ndarray) -> Box:
        return _around(positions[0], positions[1], math.exp(positions[2]), math.exp(positions[3]))

    def shifted(self, box: Box, offset: np.ndarray) -> Box:
        return box[0] + offset[0], box[1] + offset[1], box[2] + offset[0], box[3] + offset[1]

    def recentred(self, box: Box, x: float, y: float, zoom: float) -> Box:
        width, height = self.size(box)
        return _around(x, y, width * zoom, height * zoom)

    def blend(self, box: np.ndarray, detected: Box, gains: np.ndarray) -> bool:
        for side in range(4):
            box[side] += gains[side] * (detected[side] - box[side])
        return box[0] < box[2] and box[1] < box[3]  # Sides with different gains can cross.

    def error(self, box: Box, truth: Box, number: int) -> float:
        return (box[number] - truth[number]) / self.size(truth)[number % 2]

    def describe_offsets(self, row: Any, box: Box, reference: Box) -> None:
        (width, height), (other_width, other_height) = self.size(box), self.size(reference)
        across, down = 2 / (width + other_width), 2 / (height + other_height)
        row.x = squash((self.centre(box)[0] - self.centre(reference)[0]) * across)
        row.y = squash((self.centre(box)[1] - self.centre(reference)[1]) * down * 2)
        row.width = squash((width - other_width) * across)
        row.height = squash((height - other_height) * down * 2)


@kernel
def _around(x: float, y: float, width: float, height: float) -> Box:
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


UPRIGHT = Upright()
