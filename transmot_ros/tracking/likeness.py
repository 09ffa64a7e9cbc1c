"""How much a cosine says in this scene.

Encoders differ, and so do scenes: in a team's kit everyone is alike. So cosines are judged against those seen lately
between an object and itself, and between different objects.
"""

import math

import numpy as np

from transmot_ros.runtime.kernels import kernel

SAME, DIFFERENT = range(2)  # rows of a calibration
COUNT, MEAN, VARIANCE = range(3)  # its columns
RATE = 0.002  # for each cosine seen
DOUBT = 10  # cosines that it takes to half believe a calibration
# Someone who is alone must still be told from a stranger, so a usual encoder's strangers count as a few cosines seen.
USUAL_STRANGERS = (2.0, 0.35, 0.04)


@kernel
def cosine(a: np.ndarray, b: np.ndarray) -> float:
    """Of two unit vectors; exactly 0 if either is unknown."""
    total = 0.0
    for index in range(len(a)):
        total += a[index] * b[index]
    return total


def new_calibration() -> np.ndarray:
    """A running count, mean and variance for each kind of cosine."""
    return np.array([(0.0, 0.0, 0.0), USUAL_STRANGERS])


@kernel
def calibrate(calibration: np.ndarray, kind: int, alike: float) -> None:
    """Take in a cosine. One of exactly 0 comes from an unknown look."""
    if alike:
        spread = calibration[kind]
        spread[COUNT] += 1
        rate = max(RATE, 1 / spread[COUNT])
        spread[MEAN] += rate * (alike - spread[MEAN])
        spread[VARIANCE] += rate * ((alike - spread[MEAN]) ** 2 - spread[VARIANCE])


@kernel
def weigh(calibration: np.ndarray, alike: float) -> tuple[float, float, float]:
    """How telling looks are here, the likeness, and its log odds. All 0 for an unknown look."""
    if not alike:
        return 0.0, 0.0, 0.0
    same, different = calibration[SAME], calibration[DIFFERENT]
    gap = max(same[MEAN] - different[MEAN], 1e-3)
    separation = gap / math.sqrt((same[VARIANCE] + different[VARIANCE]) / 2 + 1e-4)  # d'
    separation *= same[COUNT] / (same[COUNT] + DOUBT)
    likeness = min(max((alike - different[MEAN]) / gap - 0.5, -1.5), 1.0)  # ±0.5 is typical of each kind
    telling = 2 * separation / (separation + 3)
    return telling, 2 * telling * likeness, math.asinh(likeness * separation**2) / 2
