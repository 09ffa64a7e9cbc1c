"""Turned vectors and rectangles in a plane. A positive angle turns x toward y. At 0, no sine is computed."""

import math

from transmot_ros.runtime.kernels import kernel

QUARTER_TURN = math.pi / 2
MAX_ANGLE = 1e4  # Bound: float32 holds a thousandth of a radian up to here.
ROUNDING = 1e-9  # Bound: float64 leaves an error of less than this share of a length or an area.

Pair = tuple[float, float]


@kernel
def turn(x: float, y: float, angle: float) -> Pair:
    if not angle:
        return x, y
    cosine, sine = math.cos(angle), math.sin(angle)
    return x * cosine - y * sine, x * sine + y * cosine


@kernel
def wrapped(angle: float) -> float:
    """The same angle, from -π to π."""
    return angle - 2 * math.pi * math.ceil(angle / (2 * math.pi) - 0.5)


@kernel
def reach(width: float, height: float, angle: float) -> Pair:
    """How far a turned rectangle reaches from its centre, in x and in y."""
    cosine, sine = turn(0.5, 0.0, angle)
    return abs(width * cosine) + abs(height * sine), abs(width * sine) + abs(height * cosine)


@kernel
def shared_length(length: float, other: float, offset: float) -> float:
    """The overlap of two intervals whose centres are `offset` apart."""
    return max(min((length + other) / 2 - abs(offset), length, other), 0.0)


@kernel
def shared_area(size: Pair, other: Pair, offset: Pair, angle: float) -> float:
    """The overlap of an upright rectangle at the origin with another, which is turned about its centre at `offset`."""
    if not angle:
        return shared_length(size[0], other[0], offset[0]) * shared_length(size[1], other[1], offset[1])
    return _by_outline(size, other, offset, angle)


@kernel
def _by_outline(size: Pair, other: Pair, offset: Pair, angle: float) -> float:
    """By Green's theorem the overlap is the integral of x dy around the second, with x and y clamped to the first."""
    cosine, sine = turn(1.0, 0.0, angle)
    x = offset[0] - (other[0] * cosine - other[1] * sine) / 2
    y = offset[1] - (other[0] * sine + other[1] * cosine) / 2
    area = 0.0
    for side in range(4):
        step_x, step_y = other[side % 2] * cosine, other[side % 2] * sine
        area += _along_edge(x, y, step_x, step_y, size[0] / 2, size[1] / 2)
        x, y, cosine, sine = x + step_x, y + step_y, -sine, cosine
    most = min(size[0] * size[1], other[0] * other[1])
    return min(area, most) if area > ROUNDING * most else 0.0


@kernel
def _along_edge(x: float, y: float, step_x: float, step_y: float, across: float, down: float) -> float:
    """The integral of x dy along one edge, where x is clamped to ±`across` and y to ±`down`."""
    first, last = min(max(y, -down), down), min(max(y + step_y, -down), down)
    if first == last:
        return 0.0
    start, end = x + step_x * (first - y) / step_y, x + step_x * (last - y) / step_y
    inner_start, inner_end = min(max(start, -across), across), min(max(end, -across), across)
    if inner_start == inner_end:
        return inner_start * (last - first)
    before, within, after = inner_start - start, inner_end - inner_start, end - inner_end
    mean = (before * inner_start + within * (inner_start + inner_end) / 2 + after * inner_end) / (end - start)
    return mean * (last - first)
