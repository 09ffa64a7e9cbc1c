"""Camera motion compensation: moving every tracklet with the camera, and estimating that motion from boxes."""

import math

import numpy as np

from transmot_ros.geometry.neighbours import insert, neighbours, search_table
from transmot_ros.runtime.kernels import kernel, put
from transmot_ros.tracking.candidates import CONFIDENT, candidate_table
from transmot_ros.tracking.frame import FrameState
from transmot_ros.tracking.motion.filters import filtered_box
from transmot_ros.tracking.motion.kalman import POSITION, VELOCITY

UNKNOWN = np.zeros((0, 3))  # in place of a transform
MIN_OFFSETS = 3  # Bound: the fewest of which a median can ignore one.
MAX_OFFSETS = 64  # Budget: more would hardly move the median.
SEARCH_MARGIN = 0.25  # Estimate: in its own heights, how far around a prediction its detection is looked for.
MAX_SIZE_RATIO = 1.3  # Estimate: boxes that differ more from one frame to the next are of different objects.
SMOOTHING = 0.2  # Estimate: seconds over which the camera's part of a velocity is averaged, to even out shake.


@kernel
def compensate_camera_motion(frame: FrameState, transform: np.ndarray) -> None:
    """Move the tracklets by a (2, 3) similarity transform, or if that is UNKNOWN by the shift that the boxes show."""
    _transform_tracklets(frame, transform if len(transform) else _shift_of_boxes(frame))


@kernel
def _shift_of_boxes(frame: FrameState) -> np.ndarray:
    """The median offset from prediction to nearest detection, as a transform. It shrinks where the boxes disagree."""
    geometry, tracklets, candidates = frame.geometry, frame.tracklets, frame.candidates
    established = search_table(len(tracklets))
    for row, tracklet in enumerate(tracklets):
        if tracklet.hit_streak >= 2:
            insert(established, row, geometry.bounds(tracklet.box), SEARCH_MARGIN * geometry.height(tracklet.box))
    pairs = neighbours(established, candidate_table(frame, CONFIDENT), 1)

    offsets, count = np.empty((2, MAX_OFFSETS)), 0
    for pair in range(0, len(pairs), len(pairs) // MAX_OFFSETS + 1):
        predicted, detected = tracklets[pairs[pair, 0]].box, candidates[pairs[pair, 1]].box
        if geometry.size_ratio(predicted, detected) < MAX_SIZE_RATIO:
            for axis in range(2):
                offsets[axis, count] = geometry.centre(detected)[axis] - geometry.centre(predicted)[axis]
            count += 1

    transform = np.zeros((2, 3))
    for axis in range(2):
        transform[axis, axis] = 1.0
        if count >= MIN_OFFSETS:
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
def _transform_tracklets(frame: FrameState, transform: np.ndarray) -> None:
    geometry, step = frame.geometry, frame.stream_stats[0].step
    zoom = math.hypot(transform[0, 0], transform[1, 0])
    growth = math.log(zoom)
    for tracklet in frame.tracklets:
        before = tracklet.filter[0, POSITION], tracklet.filter[1, POSITION]
        for axes in (tracklet.filter, tracklet.steady_filter):
            axes[0, POSITION], axes[1, POSITION] = _map(transform, axes[0, POSITION], axes[1, POSITION], 1.0)
            axes[0, VELOCITY], axes[1, VELOCITY] = _map(transform, axes[0, VELOCITY], axes[1, VELOCITY], 0.0)
            for axis in geometry.SIZE_AXES:
                axes[axis, POSITION] += growth
        for axis in range(2):
            shift = tracklet.filter[axis, POSITION] - before[axis]
            tracklet.camera_velocity[axis] += (shift - step * tracklet.camera_velocity[axis]) / (step + SMOOTHING)
        put(tracklet.box, filtered_box(geometry, tracklet.filter))
        for slot in range(tracklet.history_length):
            box = tracklet.history[slot].box
            x, y = _map(transform, geometry.centre(box)[0], geometry.centre(box)[1], 1.0)
            put(box, geometry.recentred(box, x, y, zoom))


@kernel
def _map(transform: np.ndarray, x: float, y: float, w: float) -> tuple[float, float]:
    """Homogeneous coordinates: `w` is 1 for a point and 0 for a velocity."""
    return (
        transform[0, 0] * x + transform[0, 1] * y + transform[0, 2] * w,
        transform[1, 0] * x + transform[1, 1] * y + transform[1, 2] * w,
    )
