"""Boxes in an image: x1 y1 x2 y2, turned about their centre by an angle. An upright box has the angle 0."""

import math
from typing import Any

import numpy as np

from transmot_ros.geometry.base import AxisNoise, Box, Geometry, squash
from transmot_ros.geometry.plane import MAX_ANGLE, turn

MAX_COORDINATE = 1e7  # Bound: float32 tells whole pixels apart up to here.
MIN_SIDE = 1e-6  # Bound: far below a pixel, even if boxes are normalised to 0–1.
ERROR = 0.05**2  # Estimate: a detector places a box to a twentieth of its size.
WANDER = 0.05  # Estimate: gait and pose move a box by a quarter of its size in a second.
LONG = 3.5  # Estimate: few people's boxes are this many times as tall as wide.


class Rectangle(Geometry):
    NUMBERS = ("x1", "y1", "x2", "y2", "angle")
    GIVEN = 4
    # Estimates: a walker covers about 1.3 mean sides a second, turns within a second, and changes size slowly.
    AXES = (
        AxisNoise(ERROR, WANDER, 0.7, 6.0, 0.0015, 0.008, 0.5),  # x
        AxisNoise(ERROR, WANDER, 0.7, 4.0, 0.002, 0.008, 0.25),  # y
        AxisNoise(ERROR, WANDER, 0.3, 0.5, 0.002, 0.001, 0.25),  # log width
        AxisNoise(ERROR, WANDER, 0.3, 0.5, 0.001, 0.001, 0.25),  # log height
        AxisNoise(ERROR, 0.005, 0.5, 4.0, 0.002, 0.01, 0.5),  # angle
    )
    SIZE_AXES = (2, 3)
    OFFSETS = ("x", "y", "width", "height")

    def is_valid(self, box: Box) -> bool:
        inside = min(box[0], box[1]) > -MAX_COORDINATE and max(box[2], box[3]) < MAX_COORDINATE
        return inside and box[2] - box[0] > MIN_SIDE and box[3] - box[1] > MIN_SIDE and abs(box[4]) < MAX_ANGLE

    def centre(self, box: Box) -> tuple[float, float]:
        return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2

    def size(self, box: Box) -> tuple[float, float]:
        return box[2] - box[0], box[3] - box[1]

    def placed(self, centre: Any, size: Any, angle: float) -> Box:
        across, down = size[0] / 2, size[1] / 2
        return centre[0] - across, centre[1] - down, centre[0] + across, centre[1] + down, angle

    def area(self, box: Box) -> float:
        return (box[2] - box[0]) * (box[3] - box[1])

    def intersection(self, a: Box, b: Box) -> float:
        return self.shared_footprint(a, b)

    def squared_side(self, box: Box) -> float:
        return self.area(box)

    def fit(self, box: Box, truth: Box) -> float:
        return self.iou(box, truth)

    def to_axes(self, box: Box) -> tuple[float, ...]:
        (x, y), (width, height) = self.centre(box), self.size(box)
        return x, y, math.log(width), math.log(height), box[4]

    def from_axes(self, positions: np.ndarray) -> Box:
        size = math.exp(positions[2]), math.exp(positions[3])
        return self.placed((positions[0], positions[1]), size, positions[4])

    def axis_scale(self, box: Box, axis: int) -> float:
        return self.size(box)[axis] if axis < 2 else 1.0

    def shifted(self, box: Box, offset: np.ndarray) -> Box:
        return box[0] + offset[0], box[1] + offset[1], box[2] + offset[0], box[3] + offset[1], box[4]

    def recentred(self, box: Box, x: float, y: float, zoom: float) -> Box:
        width, height = self.size(box)
        return self.placed((x, y), (width * zoom, height * zoom), box[4])

    def blend(self, box: np.ndarray, detected: Box, gains: np.ndarray) -> bool:
        """Each side moves at right angles to itself."""
        (x, y), (width, height), moves = self.centre(box), self.size(box), self.side_offsets(detected, box)
        left, top, right, bottom = gains[0] * moves[0], gains[1] * moves[1], gains[2] * moves[2], gains[3] * moves[3]
        across, down = turn((left + right) / 2, (top + bottom) / 2, box[4])
        size = width + right - left, height + bottom - top
        box[0], box[1], box[2], box[3], _ = self.placed((x + across, y + down), size, box[4])
        return size[0] > 0 and size[1] > 0  # Sides with different gains can cross.

    def error(self, box: Box, truth: Box, number: int) -> float:
        return self.side_offsets(box, truth)[number] / self.size(truth)[number % 2]

    def describe_offsets(self, row: Any, box: Box, reference: Box) -> None:
        (width, height), (other_width, other_height) = self.size(box), self.size(reference)
        (x, y), across, down = self.offset(box, reference), 2 / (width + other_width), 2 / (height + other_height)
        row.x, row.y = squash(x * across), squash(y * down * 2)
        row.width, row.height = squash((width - other_width) * across), squash((height - other_height) * down * 2)

    def turns_at_birth(self, box: Box) -> int:
        """A long, turned thing moves along its length, which the network expects of x. A leaning person does not."""
        width, height = self.size(box)
        return int(box[4] != 0 and height > LONG * width)

    def is_in_front(self, box: Box, other: Box) -> bool:
        """Of two things on the ground, the nearer one reaches lower in the image."""
        return self.bounds(box)[3] > self.bounds(other)[3]

    def top_distance(self, last: Box, box: Box) -> float:
        """The distance between the midpoints of the top edges, over the height of `box`."""
        (left, top, right, bottom), before = self.bounds(box), self.bounds(last)
        return math.hypot((left + right - before[0] - before[2]) / 2, top - before[1]) / (bottom - top)


RECTANGLE = Rectangle()
