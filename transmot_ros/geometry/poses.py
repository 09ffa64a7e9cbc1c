"""Cuboids between a sensor's frame and a fixed one. A pose (4, 4) takes points from the first to the second.

A cuboid stands upright in either frame, so a tilted sensor changes only its centre and its yaw.
"""

import math

import numpy as np

from transmot_ros.runtime.kernels import kernel

TOLERANCE = 0.02  # Estimate: a rotation that was typed with two decimals is this far from a true one.


@kernel
def is_rigid(pose: np.ndarray) -> bool:
    """Whether a matrix is a finite rotation and translation."""
    error, determinant = abs(pose[3, 3] - 1), 0.0
    for row in range(3):
        second, third = (row + 1) % 3, (row + 2) % 3
        determinant += pose[row, 0] * (pose[second, 1] * pose[third, 2] - pose[second, 2] * pose[third, 1])
        error += abs(pose[3, row]) + 0 * pose[row, 3]  # What is not finite makes a NaN.
        for other in range(3):
            product = pose[row, 0] * pose[other, 0] + pose[row, 1] * pose[other, 1] + pose[row, 2] * pose[other, 2]
            error += abs(product - (row == other)) / 3
    return error < TOLERANCE and determinant > 0


@kernel
def to_fixed(boxes: np.ndarray, pose: np.ndarray) -> None:
    """Move boxes (N, 7) in place."""
    for box in boxes:
        x, y, z, cosine, sine = box[0], box[1], box[2], math.cos(box[6]), math.sin(box[6])
        for axis in range(3):
            box[axis] = pose[axis, 0] * x + pose[axis, 1] * y + pose[axis, 2] * z + pose[axis, 3]
        box[6] = math.atan2(pose[1, 0] * cosine + pose[1, 1] * sine, pose[0, 0] * cosine + pose[0, 1] * sine)


@kernel
def from_fixed(boxes: np.ndarray, velocities: np.ndarray, pose: np.ndarray) -> None:
    """The inverse of `to_fixed`, also for velocities (N, 3)."""
    for row, box in enumerate(boxes):
        _turn_back(box, box[0] - pose[0, 3], box[1] - pose[1, 3], box[2] - pose[2, 3], pose)
        _turn_back(velocities[row], velocities[row, 0], velocities[row, 1], velocities[row, 2], pose)
        up = math.copysign(1.0, pose[2, 2])  # A sensor may hang upside down.
        cosine, sine = up * math.cos(box[6]), up * math.sin(box[6])
        box[6] = math.atan2(pose[0, 0] * sine - pose[1, 0] * cosine, pose[1, 1] * cosine - pose[0, 1] * sine)


@kernel
def _turn_back(vector: np.ndarray, x: float, y: float, z: float, pose: np.ndarray) -> None:
    for axis in range(3):
        vector[axis] = pose[0, axis] * x + pose[1, axis] * y + pose[2, axis] * z
