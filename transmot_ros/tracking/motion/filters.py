"""The Kalman filter applied to boxes. Noise is relative to a box's size, so any unit will do.

Each tracklet has two filters. The first follows every turn, and makes the prediction. The steady one keeps the course
and size of the last seconds, which an object that was half hidden tends to return to. Positions and velocities are
along the stream's x and y, and their variances and errors along the box's own, so that a turned box behaves as an
upright one does.
"""

import math

import numpy as np

from transmot_ros.geometry.base import Box, Geometry
from transmot_ros.geometry.neighbours import insert, neighbours, search_table
from transmot_ros.geometry.plane import turn
from transmot_ros.runtime.kernels import kernel, put
from transmot_ros.tracking.motion.kalman import (
    COVARIANCE,
    POSITION,
    POSITION_VARIANCE,
    VELOCITY,
    VELOCITY_VARIANCE,
    correct,
    predict,
    start,
)
from transmot_ros.tracking.state import Record

# The geometry has the noise of each axis.
OCCLUSION_NOISE = 30  # Estimate: a wholly hidden detection is this many times noisier, for the steady filter.
MAX_GROWTH = 1.0  # Estimate: an unseen box grows or shrinks by at most this, in log size.
INNOVATION_RATE = 0.2  # Estimate: a tracklet's mean innovation follows its last five detections.
PERSISTENCE_RATE = 0.04  # Estimate: a correlation needs about 25 errors to show.
AGILITY = 0.1  # Estimate: a velocity gains this share of its own square as variance in a second. Fast things turn fast.
JITTER_GAIN = 0.45  # Estimate: the reported box follows the smallest changes by this share,
JITTER_IOU = 0.78  # and follows in full once its IoU with the estimate is down to this.
LENDER_MARGIN = 4.0  # Estimate: in box sizes, how near a track must be to lend a newborn its velocity,
MAX_LENDERS = 3  # and how many of the nearest are asked.


@kernel
def filtered_box(geometry: Geometry, axes: np.ndarray) -> Box:
    """The box that a filter holds."""
    return geometry.from_axes(axes[:, POSITION])


@kernel
def velocity(tracklet: Record, axis: int) -> float:
    """Without the camera's part."""
    return tracklet.filter[axis, VELOCITY]


@kernel
def own_velocity(tracklet: Record) -> tuple[float, float]:
    """Along the box's own x and y."""
    return turn(velocity(tracklet, 0), velocity(tracklet, 1), -tracklet.box[-1])


@kernel
def speed(tracklet: Record) -> float:
    return (velocity(tracklet, 0) ** 2 + velocity(tracklet, 1) ** 2) ** 0.5


@kernel
def deviation(tracklet: Record, axis: int) -> float:
    """The standard deviation of the prediction."""
    return np.sqrt(tracklet.filter[axis, POSITION_VARIANCE])


@kernel
def start_motion(geometry: Geometry, tracklet: Record, box: Box) -> None:
    for axis, measured in enumerate(geometry.to_axes(box)):
        variance = geometry.AXES[axis].measurement * geometry.axis_scale(box, axis) ** 2
        velocity_variance = geometry.AXES[axis].initial_velocity * _motion_unit(geometry, box, axis)
        start(tracklet.filter[axis], measured, variance, velocity_variance)
        start(tracklet.steady_filter[axis], measured, 4 * variance, velocity_variance / 4)
    put(tracklet.box, box)
    put(tracklet.shown, box)


@kernel
def _motion_unit(geometry: Geometry, box: Box, axis: int) -> float:
    """The unit of an `AxisNoise`. A thin thing moves as freely across its length as along it."""
    return geometry.squared_side(box) if axis < geometry.DIMENSIONS else 1.0


@kernel
def borrow_velocities(geometry: Geometry, newborns: np.ndarray, others: np.ndarray) -> None:
    """Start each newborn at the mean velocity of its neighbours, as far as they agree. On a belt they all do."""
    borrowers, lenders = search_table(len(newborns)), search_table(len(others))
    for row, tracklet in enumerate(newborns):
        insert(borrowers, row, geometry.bounds(tracklet.box), LENDER_MARGIN * geometry.mean_side(tracklet.box))
    for row, tracklet in enumerate(others):
        if tracklet.id and tracklet.hits > 2 and tracklet.misses <= 1:
            insert(lenders, row, geometry.bounds(tracklet.box), 0.0)
    sums = np.zeros((len(newborns), 4))  # of the velocities' x and y, of their squares, and of the lenders
    for row, lender in neighbours(borrowers, lenders, MAX_LENDERS):
        x, y = velocity(others[lender], 0), velocity(others[lender], 1)
        put(sums[row], (sums[row, 0] + x, sums[row, 1] + y, sums[row, 2] + x**2 + y**2, sums[row, 3] + 1))
    for row, (x, y, squares, count) in enumerate(sums):
        if squares:
            agreement = (x**2 + y**2) / (squares * max(count, 1.5))  # One lender alone counts for less.
            for axes in (newborns[row].filter, newborns[row].steady_filter):
                axes[0, VELOCITY], axes[1, VELOCITY] = agreement**2 * x / count, agreement**2 * y / count


@kernel
def scale_velocities(tracklet: Record, factor: float) -> None:
    """Keep the velocities true when the clock changes its pace."""
    for axis in range(len(tracklet.filter)):
        tracklet.filter[axis, VELOCITY] *= factor
        tracklet.steady_filter[axis, VELOCITY] *= factor
    for axis in range(len(tracklet.camera_velocity)):
        tracklet.camera_velocity[axis] *= factor


@kernel
def predict_motion(geometry: Geometry, tracklet: Record, seconds: float) -> None:
    """Carry the filters and the box forward."""
    last, agility = tracklet.history[0].box, AGILITY * speed(tracklet) ** 2
    for axis in range(len(geometry.AXES)):
        quick, steady = tracklet.filter[axis], tracklet.steady_filter[axis]
        noise, unit = geometry.AXES[axis], _motion_unit(geometry, last, axis)
        acceleration = noise.acceleration * unit + agility * (axis < 2)
        if tracklet.misses:
            quick[VELOCITY] += (steady[VELOCITY] - quick[VELOCITY]) * seconds / (noise.settling + seconds)
        predict(quick, seconds, noise.wander * geometry.axis_scale(last, axis) ** 2, acceleration)
        predict(steady, seconds, noise.steady_wander * unit, noise.steady_acceleration * unit)
    measured = geometry.to_axes(last)
    for axis in geometry.SIZE_AXES:
        for state in (tracklet.filter[axis], tracklet.steady_filter[axis]):
            state[POSITION] = min(max(state[POSITION], measured[axis] - MAX_GROWTH), measured[axis] + MAX_GROWTH)
    put(tracklet.box, filtered_box(geometry, tracklet.filter))


@kernel
def correct_motion(geometry: Geometry, tracklet: Record, candidate: Record, usual_step: float) -> None:
    """Take in an `aligned` detection."""
    seconds = max(candidate.stamp - tracklet.history[0].stamp, usual_step / 2)  # A very short step is a late stamp.
    score_drop = max(tracklet.mean_score - candidate.normalized_score, 0)
    doubt = 1 + OCCLUSION_NOISE * (candidate.hidden**2 + score_drop**2)
    rate = max(INNOVATION_RATE, 1 / tracklet.hits)
    angle, measurements = tracklet.box[-1], geometry.to_axes(candidate.box)
    _turn_filters(tracklet, -angle)
    for axis, measured in enumerate(turn(measurements[0], measurements[1], -angle) + measurements[2:]):
        state, scale = tracklet.filter[axis], geometry.axis_scale(candidate.box, axis)
        innovation = measured - state[POSITION]
        tracklet.innovation[axis] += rate * (abs(innovation) / scale - tracklet.innovation[axis])
        if axis < 2:
            now, before = innovation / scale, tracklet.last_innovation[axis]
            tracklet.persistence += PERSISTENCE_RATE * (
                2 * now * before / (now**2 + before**2 + 1e-9) - tracklet.persistence
            )
            tracklet.last_innovation[axis] = now
        excess = (innovation / 2) ** 2 - state[POSITION_VARIANCE]
        if excess > 0 and axis < geometry.DIMENSIONS:
            # It moved further than the noise allows, as a bouncing ball does. So the velocity is doubted as much.
            state[POSITION_VARIANCE] += excess
            state[COVARIANCE] += excess / seconds
            state[VELOCITY_VARIANCE] += excess / seconds**2
        variance = geometry.AXES[axis].measurement * scale**2
        correct(state, measured, variance)
        correct(tracklet.steady_filter[axis], measured, doubt * variance)
    _turn_filters(tracklet, angle)


@kernel
def _turn_filters(tracklet: Record, angle: float) -> None:
    if angle:
        for axes in (tracklet.filter, tracklet.steady_filter):
            for column in (POSITION, VELOCITY):
                axes[0, column], axes[1, column] = turn(axes[0, column], axes[1, column], angle)


@kernel
def steady_box(geometry: Geometry, tracklet: Record, seconds: float, gains: np.ndarray) -> None:
    """Carry the reported box on, and move it toward the estimate. Jitter would cross a counting line many times.

    `gains` is scratch space, with a place for each given number of a box.
    """
    shown = tracklet.shown
    if tracklet.reported:
        x = geometry.centre(shown)[0] + seconds * velocity(tracklet, 0)
        y = geometry.centre(shown)[1] + seconds * velocity(tracklet, 1)
        zoom = math.exp(min(max(seconds * velocity(tracklet, geometry.SIZE_AXES[-1]), -MAX_GROWTH), MAX_GROWTH))
        put(shown, geometry.recentred(shown, x, y, zoom))
        shown[-1] += seconds * velocity(tracklet, len(geometry.AXES) - 1)
        gain = JITTER_GAIN + (1 - JITTER_GAIN) * (1 - geometry.iou(shown, tracklet.box)) / (1 - JITTER_IOU)
        for number in range(len(gains)):
            gains[number] = gain
        angle = shown[-1] + gain * (tracklet.box[-1] - shown[-1])
        if gain < 1 and tracklet.hits > 1 and geometry.blend(shown, tracklet.box, gains):
            shown[-1] = angle
            return
    put(shown, tracklet.box)
