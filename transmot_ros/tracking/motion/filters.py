"""The Kalman filter applied to boxes. Noise is relative to a box's size, so any unit will do.

Each tracklet has two filters. The first follows every turn, and makes the prediction. The steady one keeps the course
and size of the last seconds, which an object that was half hidden tends to return to.
"""

import numpy as np

from transmot_ros.geometry.base import Box, Geometry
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

# Variances are in box sizes and seconds. The geometry has the rest, for each axis.
MEASUREMENT_NOISE = 0.05**2  # Estimate: a detector places a box to a twentieth of its size.
WANDER = 0.05  # Estimate: gait and pose move a box by a quarter of its size in a second, whatever its velocity.
OCCLUSION_NOISE = 30  # Estimate: a wholly hidden detection is this many times noisier, for the steady filter.
MAX_GROWTH = 1.0  # Estimate: an unseen box grows or shrinks by at most this, in log size.
INNOVATION_RATE = 0.2  # Estimate: a tracklet's mean innovation follows its last five detections.


@kernel
def filtered_box(geometry: Geometry, axes: np.ndarray) -> Box:
    """The box that a filter holds."""
    return geometry.from_axes(axes[:, POSITION])


@kernel
def velocity(tracklet: Record, axis: int) -> float:
    """Without the camera's part."""
    return tracklet.filter[axis, VELOCITY]


@kernel
def deviation(tracklet: Record, axis: int) -> float:
    """The standard deviation of the prediction."""
    return np.sqrt(tracklet.filter[axis, POSITION_VARIANCE])


@kernel
def start_motion(geometry: Geometry, tracklet: Record, box: Box) -> None:
    for axis, measured in enumerate(geometry.to_axes(box)):
        scale, initial_velocity = geometry.axis_scale(box, axis) ** 2, geometry.AXES[axis].initial_velocity
        start(tracklet.filter[axis], measured, MEASUREMENT_NOISE * scale, initial_velocity * scale)
        start(tracklet.steady_filter[axis], measured, 4 * MEASUREMENT_NOISE * scale, initial_velocity * scale / 4)
    put(tracklet.box, box)


@kernel
def predict_motion(geometry: Geometry, tracklet: Record, seconds: float) -> None:
    """Carry the filters and the box forward."""
    last = tracklet.history[0].box
    for axis in range(len(geometry.AXES)):
        quick, steady = tracklet.filter[axis], tracklet.steady_filter[axis]
        noise, scale = geometry.AXES[axis], geometry.axis_scale(last, axis) ** 2
        if tracklet.misses:
            quick[VELOCITY] += (steady[VELOCITY] - quick[VELOCITY]) * seconds / (noise.settling + seconds)
        predict(quick, seconds, WANDER * scale, noise.acceleration * scale)
        predict(steady, seconds, noise.steady_wander * scale, noise.steady_acceleration * scale)
    measured = geometry.to_axes(last)
    for axis in geometry.SIZE_AXES:
        for state in (tracklet.filter[axis], tracklet.steady_filter[axis]):
            state[POSITION] = min(max(state[POSITION], measured[axis] - MAX_GROWTH), measured[axis] + MAX_GROWTH)
    put(tracklet.box, filtered_box(geometry, tracklet.filter))


@kernel
def correct_motion(geometry: Geometry, tracklet: Record, candidate: Record) -> None:
    """Take in a detection."""
    seconds = candidate.stamp - tracklet.history[0].stamp
    score_drop = max(tracklet.mean_score - candidate.normalized_score, 0)
    doubt = 1 + OCCLUSION_NOISE * (candidate.hidden**2 + score_drop**2)
    rate = max(INNOVATION_RATE, 1 / tracklet.hits)
    for axis, measured in enumerate(geometry.to_axes(candidate.box)):
        state, scale = tracklet.filter[axis], geometry.axis_scale(candidate.box, axis)
        innovation = measured - state[POSITION]
        tracklet.innovation[axis] += rate * (abs(innovation) / scale - tracklet.innovation[axis])
        excess = (innovation / 2) ** 2 - state[POSITION_VARIANCE]
        if excess > 0 and axis < geometry.DIMENSIONS and seconds > 0:
            # It moved further than the noise allows, as a bouncing ball does. So the velocity is doubted as much.
            state[POSITION_VARIANCE] += excess
            state[COVARIANCE] += excess / seconds
            state[VELOCITY_VARIANCE] += excess / seconds**2
        correct(state, measured, MEASUREMENT_NOISE * scale**2)
        correct(tracklet.steady_filter[axis], measured, doubt * MEASUREMENT_NOISE * scale**2)
