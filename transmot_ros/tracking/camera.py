"""Moving every tracklet with the camera, and estimating that motion from boxes when there is no image."""

import math

import numpy as np

from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.boxes import around, centre, put, size, stretch
from transmot_ros.tracking.candidates import CONFIDENT, remaining
from transmot_ros.tracking.kalman import POSITION, VELOCITY
from transmot_ros.tracking.motion import box_of
from transmot_ros.tracking.neighbours import enter, neighbours, searchable

LEAST_WITNESSES = 3
MOST_WITNESSES = 64
SAME_SIZE = 1.3
DRIFT_SECONDS = 0.2  # smoothing of the camera's share of each velocity


@kernel
def shift_of_boxes(tracklets: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """The (2, 3) transform of the median offset from prediction to nearest detection, shrunk where boxes disagree."""
    steady = searchable(len(tracklets))
    for row, tracklet in enumerate(tracklets):
        if tracklet.streak >= 2:
            enter(steady, row, tracklet.box, size(tracklet.box)[1] / 4)
    pairs = neighbours(steady, remaining(candidates, CONFIDENT), 1)

    offsets, count = np.empty((2, MOST_WITNESSES)), 0
    for pair in range(0, len(pairs), len(pairs) // MOST_WITNESSES + 1):
        predicted, detected = tracklets[pairs[pair, 0]].box, candidates[pairs[pair, 1]].box
        if stretch(predicted, detected) < SAME_SIZE:
            for axis in range(2):
                offsets[axis, count] = centre(detected)[axis] - centre(predicted)[axis]
            count += 1

    transform = np.zeros((2, 3))
    for axis in range(2):
        transform[axis, axis] = 1.0
        if count >= LEAST_WITNESSES:
            low, median, high = _quartiles(offsets[axis, :count])
            if median != 0:
                agreement = median**2 / (median**2 + 4 * (high - low) ** 2 / count)
                transform[axis, 2] = median * agreement * count / (count + 1)
    return transform


@kernel
def _quartiles(values: np.ndarray) -> tuple[float, float, float]:
    """Sorts in place, by insertion: there are few values, and numba takes seconds to compile NumPy's sort."""
    for end in range(1, len(values)):
        place = end
        while place and values[place - 1] > values[place]:
            values[place - 1], values[place] = values[place], values[place - 1]
            place -= 1
    last = len(values) - 1
    return values[last // 4], (values[last // 2] + values[len(values) // 2]) / 2, values[last - last // 4]


@kernel
def follow_camera(tracklets: np.ndarray, transform: np.ndarray, scenes: np.ndarray) -> None:
    """Apply a (2, 3) similarity to every filter and stored box."""
    step = scenes[0].step
    zoom = math.hypot(transform[0, 0], transform[1, 0])
    growth = math.log(zoom)
    for tracklet in tracklets:
        before = tracklet.filter[0, POSITION], tracklet.filter[1, POSITION]
        for axes in (tracklet.filter, tracklet.steady):
            axes[0, POSITION], axes[1, POSITION] = _map(transform, axes[0, POSITION], axes[1, POSITION], 1.0)
            axes[0, VELOCITY], axes[1, VELOCITY] = _map(transform, axes[0, VELOCITY], axes[1, VELOCITY], 0.0)
            axes[2, POSITION] += growth
            axes[3, POSITION] += growth
        for axis in range(2):
            shift = tracklet.filter[axis, POSITION] - before[axis]
            tracklet.drift[axis] += (shift - step * tracklet.drift[axis]) / (step + DRIFT_SECONDS)
        put(tracklet.box, box_of(tracklet.filter))
        for slot in range(tracklet.depth):
            box = tracklet.past_boxes[slot]
            (x, y), (width, height) = centre(box), size(box)
            x, y = _map(transform, x, y, 1.0)
            put(box, around(x, y, width * zoom, height * zoom))


@kernel
def _map(transform: np.ndarray, x: float, y: float, is_point: float) -> tuple[float, float]:
    return (
        transform[0, 0] * x + transform[0, 1] * y + transform[0, 2] * is_point,
        transform[1, 0] * x + transform[1, 1] * y + transform[1, 2] * is_point,
    )
