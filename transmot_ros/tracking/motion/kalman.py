"""A constant-velocity Kalman filter that steps by elapsed time.

Axes are independent, so each is five numbers: position, velocity, and the upper triangle of their covariance.
"""

import numpy as np

from transmot_ros.runtime.kernels import kernel

POSITION, VELOCITY, POSITION_VARIANCE, COVARIANCE, VELOCITY_VARIANCE = range(5)
AXIS_COLUMNS = 5


@kernel
def start(axis: np.ndarray, position: float, variance: float, velocity_variance: float) -> None:
    """Begin at rest."""
    axis[POSITION], axis[VELOCITY] = position, 0.0
    axis[POSITION_VARIANCE], axis[COVARIANCE], axis[VELOCITY_VARIANCE] = variance, 0.0, velocity_variance


@kernel
def predict(axis: np.ndarray, seconds: float, wander: float, acceleration: float) -> None:
    """`wander` and `acceleration` are the variances that position and velocity gain in a second."""
    axis[POSITION] += seconds * axis[VELOCITY]
    axis[POSITION_VARIANCE] += seconds * (
        2 * axis[COVARIANCE] + seconds * axis[VELOCITY_VARIANCE] + wander + acceleration * seconds**2 / 3
    )
    axis[COVARIANCE] += seconds * (axis[VELOCITY_VARIANCE] + acceleration * seconds / 2)
    axis[VELOCITY_VARIANCE] += acceleration * seconds


@kernel
def correct(axis: np.ndarray, measured: float, variance: float) -> None:
    """Take in a measured position."""
    total = axis[POSITION_VARIANCE] + variance
    innovation = measured - axis[POSITION]
    axis[POSITION] += axis[POSITION_VARIANCE] / total * innovation
    axis[VELOCITY] += axis[COVARIANCE] / total * innovation
    axis[VELOCITY_VARIANCE] -= axis[COVARIANCE] ** 2 / total
    axis[POSITION_VARIANCE] *= variance / total
    axis[COVARIANCE] *= variance / total
