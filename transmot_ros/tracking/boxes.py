"""Geometry of single boxes, x1 y1 x2 y2, for use inside kernels. Nothing here assumes a unit."""

from typing import Any

from transmot_ros.runtime.kernels import kernel

Box = Any  # four numbers: a tuple, or a row of an array


@kernel
def size(box: Box) -> tuple[float, float]:
    return box[2] - box[0], box[3] - box[1]


@kernel
def centre(box: Box) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


@kernel
def around(x: float, y: float, width: float, height: float) -> Box:
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


@kernel
def area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


@kernel
def intersection(a: Box, b: Box) -> float:
    return max(0.0, min(a[2], b[2]) - max(a[0], b[0])) * max(0.0, min(a[3], b[3]) - max(a[1], b[1]))


@kernel
def iou(a: Box, b: Box) -> float:
    shared = intersection(a, b)
    return shared / (area(a) + area(b) - shared)


@kernel
def share_inside(box: Box, other: Box) -> float:
    """Intersection over the box's own area."""
    return intersection(box, other) / area(box)


@kernel
def stretch(a: Box, b: Box) -> float:
    """The larger factor by which the widths or the heights differ."""
    (width, height), (other_width, other_height) = size(a), size(b)
    return max(width / other_width, other_width / width, height / other_height, other_height / height)


@kernel
def top_distance(last: Box, box: Box) -> float:
    """D_top (§4.4): the distance between the midpoints of the top edges, over the candidate's height."""
    return ((centre(box)[0] - centre(last)[0]) ** 2 + (box[1] - last[1]) ** 2) ** 0.5 / size(box)[1]


@kernel
def put(target: Any, values: Any) -> None:
    """Copy numbers to the start of an array. Slice assignment takes numba seconds to compile."""
    for index in range(len(values)):
        target[index] = values[index]
