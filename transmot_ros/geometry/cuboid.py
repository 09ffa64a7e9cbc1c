"""Boxes in space, which stand upright: the centre's x y z, length, width, height and yaw, with z up."""

import math
from typing import Any

import numpy as np

from transmot_ros.geometry.base import AxisNoise, Bounds, Box, Geometry, squash
from transmot_ros.geometry.plane import MAX_ANGLE, reach, shared_length, turn
from transmot_ros.runtime.kernels import kernel

MAX_COORDINATE = 1e8  # Bound: metres, beyond any frame that is fixed to the Earth.
MIN_SIDE = 1e-6  # Bound: far below what any sensor resolves.
ERROR = 0.06**2  # Estimate: a detector places and sizes a box to about this share of its size.
MIN_THICKNESS = 0.35  # Estimate: of its middle side. A camera's boxes may be flat, and would never overlap each other.

# Estimates: a car covers up to ten mean sides a second, and so does a walker seen from one. Things keep their size.
_LEVEL = AxisNoise(ERROR, 0.01, 1.2, 30.0, 0.01, 0.08, 1.0)
_UP = AxisNoise(ERROR, 0.03, 0.05, 0.1, 0.005, 0.002, 0.5)
_SIZE = AxisNoise(ERROR, 0.005, 1e-4, 1e-4, 5e-4, 1e-6, 0.25)
_YAW = AxisNoise(ERROR, 0.01, 0.2, 0.2, 0.005, 0.005, 0.5)


class Cuboid(Geometry):
    NUMBERS = ("x", "y", "z", "length", "width", "height", "yaw")
    GIVEN = 7
    DIMENSIONS = 3
    AXES = (_LEVEL, _LEVEL, _UP, _SIZE, _SIZE, _SIZE, _YAW)
    SIZE_AXES = (3, 4, 5)
    OFFSETS = (*NUMBERS, "elongation")
    HAS_FRONT = True
    TAKES_LOGITS = True

    def is_valid(self, box: Box) -> bool:
        for axis in range(3):
            if not (abs(box[axis]) < MAX_COORDINATE and MIN_SIDE < box[3 + axis] < MAX_COORDINATE):
                return False
        return abs(box[6]) < MAX_ANGLE

    def centre(self, box: Box) -> tuple[float, float, float]:
        return box[0], box[1], box[2]

    def size(self, box: Box) -> tuple[float, float, float]:
        return box[3], box[4], box[5]

    def placed(self, centre: Any, size: Any, angle: float) -> Box:
        return centre[0], centre[1], centre[2], size[0], size[1], size[2], angle

    def area(self, box: Box) -> float:
        _, _, _, length, width, height, _ = _solid(box)
        return length * width * height

    def bounds(self, box: Box) -> Bounds:
        solid = _solid(box)
        across, down = reach(solid[3], solid[4], box[6])
        return box[0] - across, box[1] - down, box[0] + across, box[1] + down

    def intersection(self, a: Box, b: Box) -> float:
        one, other = _solid(a), _solid(b)
        return self.shared_footprint(one, other) * shared_length(one[5], other[5], a[2] - b[2])

    def squared_side(self, box: Box) -> float:
        return self.area(box) ** (2 / 3)

    def fit(self, box: Box, truth: Box) -> float:
        """The overlap along one side. A well detected walker has a volume's IoU of only a half."""
        return self.iou(box, truth) ** (1 / 3)

    def to_axes(self, box: Box) -> tuple[float, ...]:
        return box[0], box[1], box[2], math.log(box[3]), math.log(box[4]), math.log(box[5]), box[6]

    def from_axes(self, positions: np.ndarray) -> Box:
        size = math.exp(positions[3]), math.exp(positions[4]), math.exp(positions[5])
        return self.placed((positions[0], positions[1], positions[2]), size, positions[6])

    def axis_scale(self, box: Box, axis: int) -> float:
        """A thin thing is not placed any better for being thin."""
        return (_solid(box)[3 + axis] + _solid(box)[5]) / 2 if axis < 3 else 1.0

    def shifted(self, box: Box, offset: np.ndarray) -> Box:
        return self.placed((box[0] + offset[0], box[1] + offset[1], box[2] + offset[2]), self.size(box), box[6])

    def recentred(self, box: Box, x: float, y: float, zoom: float) -> Box:
        return x, y, box[2], box[3] * zoom, box[4] * zoom, box[5] * zoom, box[6]

    def blend(self, box: np.ndarray, detected: Box, gains: np.ndarray) -> bool:
        """The first two gains are for the moves along the box and across it."""
        along, across = self.offset(detected, box)
        x, y = turn(gains[0] * along, gains[1] * across, box[6])
        box[0], box[1] = box[0] + x, box[1] + y
        for number in range(2, 7):
            box[number] += gains[number] * (detected[number] - box[number])
        return True

    def error(self, box: Box, truth: Box, number: int) -> float:
        difference = self.offset(box, truth)[number] if number < 2 else box[number] - truth[number]
        return difference / (_solid(truth)[3 + number % 3] if number < 6 else 2.0)

    def describe_offsets(self, row: Any, box: Box, reference: Box) -> None:
        along, across = self.offset(box, reference)
        row.x, row.y = squash(2 * along / self.axis_scale(box, 0)), squash(2 * across / self.axis_scale(box, 1))
        row.z = squash(2 * (box[2] - reference[2]) / self.axis_scale(box, 2))
        row.length = squash(4 * (box[3] - reference[3]) / (box[3] + reference[3]))
        row.width = squash(4 * (box[4] - reference[4]) / (box[4] + reference[4]))
        row.height = squash(4 * (box[5] - reference[5]) / (box[5] + reference[5]))
        row.yaw = squash(2 * abs(box[6] - reference[6]))
        row.elongation = 3 * (reference[3] - reference[4]) / (reference[3] + reference[4])

    def is_in_front(self, box: Box, other: Box) -> bool:
        return False

    def top_distance(self, last: Box, box: Box) -> float:
        return math.hypot(math.hypot(box[0] - last[0], box[1] - last[1]), box[2] - last[2]) / self.mean_side(box) / 2


@kernel
def _solid(box: Box) -> Box:
    """The box as overlaps count it."""
    least = MIN_THICKNESS * max(min(box[3], box[4]), min(max(box[3], box[4]), box[5]))
    return box[0], box[1], box[2], max(box[3], least), max(box[4], least), max(box[5], least), box[6]


CUBOID = Cuboid()
