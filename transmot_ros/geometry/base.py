"""What the tracker needs to know about a shape of box. Nothing else reads a box's numbers."""

import math
from typing import Any, NamedTuple

import numpy as np

from transmot_ros.geometry.plane import QUARTER_TURN, reach, shared_area, turn
from transmot_ros.runtime.kernels import KernelObject, kernel

Box = Any  # the numbers of `Geometry.NUMBERS`, as a tuple or as a row of an array
Bounds = Any  # left, top, right and bottom, in the plane of x and y


class AxisNoise(NamedTuple):
    """How one axis of the Kalman filters moves. Variances are in seconds, and for the centre in box sizes."""

    measurement: float  # variance of a detection
    wander: float  # variance that the position gains in a second, whatever the velocity
    acceleration: float  # and that the velocity gains
    initial_velocity: float  # variance of a new track's velocity
    steady_wander: float  # variance that the steady filter's position gains in a second
    steady_acceleration: float  # and its velocity
    settling: float  # seconds in which an unseen box takes on the steady filter's velocity


class Geometry(KernelObject):
    """A shape of box, whose footprint is a rectangle turned in the plane of x and y. The angle is its last number.

    The methods run inside kernels, and assume no unit of length. The filters have an axis for each coordinate of the
    centre, x and y first, then for the logarithm of each size, and last for the angle. From Python, the methods that
    only do arithmetic also take many boxes at once, as an array (numbers, N).
    """

    NUMBERS: tuple[str, ...] = ()  # the name of each number in a box
    GIVEN = 0  # how many of those are in a caller's `boxes`. The network has a gain for each, and filters do the rest.
    DIMENSIONS = 2  # of the centre and of the size
    AXES: tuple[AxisNoise, ...] = ()
    SIZE_AXES: tuple[int, ...] = ()  # the height's is last
    OFFSETS: tuple[str, ...] = ()  # the network's columns that `describe_offsets` fills
    HAS_FRONT = False  # whether it matters which of a box's four sides the angle points to
    TAKES_LOGITS = False  # whether detectors of this shape are known to give scores beyond 0 to 1

    def is_valid(self, box: Box) -> bool:
        """Whether the box is finite and has a size."""
        raise NotImplementedError

    def centre(self, box: Box) -> tuple[float, ...]:
        raise NotImplementedError

    def size(self, box: Box) -> tuple[float, ...]:
        """Along the box's own x, y and any z. The last is the height."""
        raise NotImplementedError

    def placed(self, centre: Any, size: Any, angle: float) -> Box:
        """The inverse of `centre` and `size`."""
        raise NotImplementedError

    def area(self, box: Box) -> float:
        """Or volume."""
        raise NotImplementedError

    def intersection(self, a: Box, b: Box) -> float:
        """The `area` that two boxes share."""
        raise NotImplementedError

    def squared_side(self, box: Box) -> float:
        """The square of `mean_side`."""
        raise NotImplementedError

    def fit(self, box: Box, truth: Box) -> float:
        """How well a box shows an object, on the scale of IoU in an image. Training reads this."""
        raise NotImplementedError

    def to_axes(self, box: Box) -> tuple[float, ...]:
        """The box as the filters measure it."""
        raise NotImplementedError

    def from_axes(self, positions: np.ndarray) -> Box:
        """The inverse of `to_axes`."""
        raise NotImplementedError

    def axis_scale(self, box: Box, axis: int) -> float:
        """The unit of an axis's measurements: a length for the centre's axes, and otherwise 1."""
        raise NotImplementedError

    def shifted(self, box: Box, offset: np.ndarray) -> Box:
        """The box moved by an offset (DIMENSIONS,)."""
        raise NotImplementedError

    def recentred(self, box: Box, x: float, y: float, zoom: float) -> Box:
        """The box with its centre at x and y, and `zoom` times its size."""
        raise NotImplementedError

    def blend(self, box: np.ndarray, detected: Box, gains: np.ndarray) -> bool:
        """Move each `GIVEN` number toward an `aligned` detection's by its gain, and say whether that is a box."""
        raise NotImplementedError

    def error(self, box: Box, truth: Box, number: int) -> float:
        """How far one number of a box is from the `aligned` truth, in the true box's size. Training reads this."""
        raise NotImplementedError

    def describe_offsets(self, row: Any, box: Box, reference: Box) -> None:
        """Fill in the columns of `OFFSETS`: how an `aligned` box differs from `reference`."""
        raise NotImplementedError

    def is_in_front(self, box: Box, other: Box) -> bool:
        """Whether the box hides the other where they overlap."""
        raise NotImplementedError

    def top_distance(self, last: Box, box: Box) -> float:
        """D_top (§4.4): how far a box has moved, in its own size."""
        raise NotImplementedError

    def height(self, box: Box) -> float:
        return self.size(box)[-1]

    def units(self, box: Box) -> tuple[float, float]:
        """The lengths in which moves along the box's own x and y are measured."""
        return self.axis_scale(box, 0), self.axis_scale(box, 1)

    def mean_side(self, box: Box) -> float:
        """The box's size as one length, whatever its shape."""
        return math.sqrt(self.squared_side(box))

    def bounds(self, box: Box) -> Bounds:
        """The smallest upright rectangle around the footprint."""
        centre, size = self.centre(box), self.size(box)
        across, down = reach(size[0], size[1], box[-1])
        return centre[0] - across, centre[1] - down, centre[0] + across, centre[1] + down

    def offset(self, box: Box, reference: Box) -> tuple[float, float]:
        """From the centre of `reference` to the box's, along the reference's own x and y."""
        centre, origin = self.centre(box), self.centre(reference)
        return turn(centre[0] - origin[0], centre[1] - origin[1], -reference[-1])

    def side_offsets(self, box: Box, reference: Box) -> Bounds:
        """The same from each of the reference's sides to an `aligned` box's: left, top, right and bottom."""
        (x, y), size, other = self.offset(box, reference), self.size(box), self.size(reference)
        wider, taller = (size[0] - other[0]) / 2, (size[1] - other[1]) / 2
        return x - wider, y - taller, x + wider, y + taller

    def shared_footprint(self, a: Box, b: Box) -> float:
        size, other = self.size(a), self.size(b)
        return shared_area((size[0], size[1]), (other[0], other[1]), self.offset(b, a), b[-1] - a[-1])

    def iou(self, a: Box, b: Box) -> float:
        shared = self.intersection(a, b)
        return shared / (self.area(a) + self.area(b) - shared)

    def share_inside(self, box: Box, other: Box) -> float:
        """Intersection over the box's own area."""
        return self.intersection(box, other) / self.area(box)

    def mirrored(self, box: Box, width: float) -> Box:
        """The box as a mirror shows it, in which x runs from `width` to 0."""
        centre = self.centre(box)
        return self.placed((width - centre[0], *centre[1:]), self.size(box), -box[-1])

    def quarter_turned(self, box: Box, turns: int) -> Box:
        """The same box, written with its angle this many quarter turns on. An odd number swaps its sides."""
        size = self.size(box)
        return self.placed(
            self.centre(box), (size[turns % 2], size[1 - turns % 2], *size[2:]), box[-1] + turns * QUARTER_TURN
        )

    def turns_at_birth(self, box: Box) -> int:
        """The quarter turns to the form in which a new tracklet keeps its box."""
        return 0

    def turns_toward(self, box: Box, reference: Box) -> int:
        return math.floor((reference[-1] - box[-1]) / QUARTER_TURN + 0.5)

    def aligned(self, box: Box, reference: Box) -> Box:
        """Of all the ways to write the box, the one whose angle is nearest to that of `reference`."""
        return self.quarter_turned(box, self.turns_toward(box, reference))

    def size_ratio(self, a: Box, b: Box) -> float:
        """The largest factor by which two boxes differ in any of their sizes."""
        sizes, other_sizes, ratio = self.size(self.aligned(a, b)), self.size(b), 1.0
        for axis in range(self.DIMENSIONS):
            ratio = max(ratio, sizes[axis] / other_sizes[axis], other_sizes[axis] / sizes[axis])
        return ratio


@kernel
def squash(value: float) -> float:
    """A network input that is linear near 0 and bounded far from it, so that both a pixel's error and a leap show."""
    return 4 * value / (abs(value) + 0.8)
