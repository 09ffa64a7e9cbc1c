"""The Kalman filter applied to boxes. Noise is relative to a box's size, so any unit will do.

Each tracklet has two filters. The quick one follows every turn, and makes the prediction. The steady one keeps the
course and size of the last seconds, which an object that was half hidden tends to return to.
"""

import math

import numpy as np

from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.boxes import Box, around, centre, put, size
from transmot_ros.tracking.kalman import (
    COVARIANCE,
    POSITION,
    POSITION_VARIANCE,
    VELOCITY,
    VELOCITY_VARIANCE,
    advance,
    correct,
    start,
)
from transmot_ros.tracking.state import Record

# Variances, in box sizes and seconds. The values are ours.
MEASUREMENT = 0.05**2
WANDER = 0.05
ACCELERATION = (1.0, 0.3, 0.3, 0.3)  # for x, y, log width and log height
FIRST_VELOCITY = (9.0, 1.0, 0.5, 0.5)
STEADY_WANDER = (0.003, 0.001, 0.002, 0.001)
STEADY_ACCELERATION = (0.02, 0.003, 0.001, 0.001)
DOUBT = 30  # how much less a wholly hidden detection counts in the steady filter
SETTLING = (0.5, 0.25, 0.25, 0.25)  # seconds in which an unseen box takes on the steady filter's velocity
MOST_GROWTH = 1.0  # in log size, beyond the last detection
SURPRISE_RATE = 0.2


@kernel
def _measure(box: Box) -> tuple[float, float, float, float]:
    (x, y), (width, height) = centre(box), size(box)
    return x, y, math.log(width), math.log(height)


@kernel
def _scales(box: Box) -> tuple[float, float, float, float]:
    width, height = size(box)
    return width, height, 1.0, 1.0


@kernel
def box_of(axes: np.ndarray) -> Box:
    """The box that a filter holds."""
    return around(axes[0, POSITION], axes[1, POSITION], math.exp(axes[2, POSITION]), math.exp(axes[3, POSITION]))


@kernel
def start_motion(tracklet: Record, box: Box) -> None:
    measured, scales = _measure(box), _scales(box)
    for axis in range(4):
        scale = scales[axis] ** 2
        start(tracklet.filter[axis], measured[axis], MEASUREMENT * scale, FIRST_VELOCITY[axis] * scale)
        start(tracklet.steady[axis], measured[axis], 4 * MEASUREMENT * scale, FIRST_VELOCITY[axis] * scale / 4)
    put(tracklet.box, box)


@kernel
def predict_motion(tracklet: Record, seconds: float) -> None:
    """Carry the filter and the box forward."""
    scales, last = _scales(tracklet.past_boxes[0]), _measure(tracklet.past_boxes[0])
    for axis in range(4):
        quick, steady, scale = tracklet.filter[axis], tracklet.steady[axis], scales[axis] ** 2
        if tracklet.misses:
            quick[VELOCITY] += (steady[VELOCITY] - quick[VELOCITY]) * seconds / (SETTLING[axis] + seconds)
        advance(quick, seconds, WANDER * scale, ACCELERATION[axis] * scale)
        advance(steady, seconds, STEADY_WANDER[axis] * scale, STEADY_ACCELERATION[axis] * scale)
        if axis >= 2:
            for state in (quick, steady):
                state[POSITION] = min(max(state[POSITION], last[axis] - MOST_GROWTH), last[axis] + MOST_GROWTH)
    put(tracklet.box, box_of(tracklet.filter))


@kernel
def correct_motion(tracklet: Record, candidate: Record, unseen: float) -> None:
    """Take in a detection, `unseen` seconds after the previous one."""
    measured, scales = _measure(candidate.box), _scales(candidate.box)
    doubt = 1 + DOUBT * (candidate.hidden**2 + max(tracklet.strength - candidate.strength, 0) ** 2)
    rate = max(SURPRISE_RATE, 1 / tracklet.hits)
    for axis in range(4):
        state = tracklet.filter[axis]
        error = measured[axis] - state[POSITION]
        tracklet.surprise[axis] += rate * (abs(error) / scales[axis] - tracklet.surprise[axis])
        excess = (error / 2) ** 2 - state[POSITION_VARIANCE]
        if excess > 0 and axis < 2 and unseen > 0:
            # Faster than the noise allows, like a thrown or bouncing ball: doubt the velocity to match.
            state[POSITION_VARIANCE] += excess
            state[COVARIANCE] += excess / unseen
            state[VELOCITY_VARIANCE] += excess / unseen**2
        correct(state, measured[axis], MEASUREMENT * scales[axis] ** 2)
        correct(tracklet.steady[axis], measured[axis], doubt * MEASUREMENT * scales[axis] ** 2)


@kernel
def spread(tracklet: Record) -> tuple[float, float]:
    """The standard deviation of the predicted centre."""
    return np.sqrt(tracklet.filter[0, POSITION_VARIANCE]), np.sqrt(tracklet.filter[1, POSITION_VARIANCE])


@kernel
def velocity(tracklet: Record) -> tuple[float, float]:
    """Of the centre, without the camera's part."""
    return tracklet.filter[0, VELOCITY], tracklet.filter[1, VELOCITY]
