"""What the tracker needs to know about a shape of box. Nothing else reads a box's numbers."""

from typing import Any, NamedTuple

import numpy as np

from transmot_ros.runtime.kernels import KernelObject, kernel

Box = Any  # the numbers of `Geometry.NUMBERS`, as a tuple or as a row of an array
Rectangle = Any  # left, top, right and bottom, in the plane of x and y


class AxisNoise(NamedTuple):
    """How one axis of the Kalman filters moves. Variances are in seconds, and for the centre in mean sides."""

    acceleration: float  # variance that the velocity gains in a second
    initial_velocity: float  # variance of a new track's velocity
    steady_wander: float  # variance that the steady filter's position gains in a second
    steady_acceleration: float  # and its velocity
    settling: float  # seconds in which an unseen box takes on the steady filter's velocity


class Geometry(KernelObject):
    """A shape of box. Its methods run inside kernels, and assume no unit of length.

    The filters have an axis for each coordinate of the centre, x and y first, and then for the logarithm of each size.
    """

    NUMBERS: tuple[str, ...] = ()  # the name of each number in a box
    DIMENSIONS = 2  # of the centre and of the size
    AXES: tuple[AxisNoise, ...] = ()
    SIZE_AXES: tuple[int, ...] = ()  # the height's is last
    OFFSETS: tuple[str, ...] = ()  # the network's columns that `describe_offsets` fills

    def is_valid(self, box: Box) -> bool:
        """Whether the box is finite and has a size."""
        raise NotImplementedError

    def centre(self, box: Box) -> tuple[float, ...]:
        raise NotImplementedError

    def size(self, box: Box) -> tuple[float, ...]:
        """The width first, and the height last."""
        raise NotImplementedError

    def bounds(self, box: Box) -> Rectangle:
        """The smallest rectangle around the box."""
        raise NotImplementedError

    def area(self, box: Box) -> float:
        raise NotImplementedError

    def intersection(self, a: Box, b: Box) -> float:
        """The area that two boxes share."""
        raise NotImplementedError

    def to_axes(self, box: Box) -> tuple[float, ...]:
        """The box as the filters measure it."""
        raise NotImplementedError

    def from_axes(self, positions: np.ndarray) -> Box:
        """The inverse of `to_axes`."""
        raise NotImplementedError

    def shifted(self, box: Box, offset: np.ndarray) -> Box:
        """The box moved by an offset (DIMENSIONS,)."""
        raise NotImplementedError

    def recentred(self, box: Box, x: float, y: float, zoom: float) -> Box:
        """The box with its centre at x and y, and `zoom` times its size."""
        raise NotImplementedError

    def blend(self, box: np.ndarray, detected: Box, gains: np.ndarray) -> bool:
        """Move each number of `box` toward the detection's by its gain, and say whether the result is a box."""
        raise NotImplementedError

    def error(self, box: Box, truth: Box, number: int) -> float:
        """How far one number of a box is from the truth, in the true box's size. Training reads this."""
        raise NotImplementedError

    def describe_offsets(self, row: Any, box: Box, reference: Box) -> None:
        """Fill in the columns of `OFFSETS`: how `box` differs from `reference`."""
        raise NotImplementedError

    def height(self, box: Box) -> float:
        return self.size(box)[-1]

    def mean_side(self, box: Box) -> float:
        """The box's size as one length, whatever its shape."""
        return self.area(box) ** 0.5

    def iou(self, a: Box, b: Box) -> float:
        shared = self.intersection(a, b)
        return shared / (self.area(a) + self.area(b) - shared)

    def share_inside(self, box: Box, other: Box) -> float:
        """Intersection over the box's own area."""
        return self.intersection(box, other) / self.area(box)

    def is_in_front(self, box: Box, other: Box) -> bool:
        """Of two things on the ground, the nearer one reaches lower in the image."""
        return self.bounds(box)[3] > self.bounds(other)[3]

    def size_ratio(self, a: Box, b: Box) -> float:
        """The largest factor by which two boxes differ in any of their sizes."""
        sizes, other_sizes, ratio = self.size(a), self.size(b), 1.0
        for axis in range(self.DIMENSIONS):
            ratio = max(ratio, sizes[axis] / other_sizes[axis], other_sizes[axis] / sizes[axis])
        return ratio

    def top_distance(self, last: Box, box: Box) -> float:
        """D_top (§4.4): the distance between the midpoints of the top edges, over the height of `box`."""
        across, down = self.centre(box)[0] - self.centre(last)[0], self.bounds(box)[1] - self.bounds(last)[1]
        return (across**2 + down**2) ** 0.5 / self.height(box)

    def axis_scale(self, box: Box, axis: int) -> float:
        """The unit of an axis's measurements: the box's size along it for the centre's axes, and otherwise 1."""
        return self.size(box)[axis] if axis < self.DIMENSIONS else 1.0


@kernel
def squash(value: float) -> float:
    """A network input that is linear near 0 and bounded far from it, so that both a pixel's error and a leap show."""
    return 4 * value / (abs(value) + 0.8)
