"""What a cosine between two embeddings means in this stream.

Encoders differ, and so do scenes: in a team's kit everyone is alike. So a cosine is judged against those seen lately
between an object and itself, and between different objects.
"""

import math

import numpy as np

from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.state import Record

SAME, DIFFERENT = range(2)  # rows of the cosine statistics
COUNT, MEAN, VARIANCE = range(3)  # their columns
RATE = 0.002  # Estimate: the statistics follow the last 500 cosines.
HALF_TRUSTED = 10  # Estimate: after this many cosines, the statistics count for half.
# Estimate: a usual encoder's cosines between strangers, counted as two. Someone alone has no strangers to learn from.
STRANGERS_PRIOR = (2.0, 0.35, 0.04)
MIN_APPEARANCE_SECONDS = 0.1  # Estimate: an appearance from fewer than about three clear views is too noisy to use.
DOUBT_SECONDS = 1.0  # Estimate: a swap that was not undone this long after the view that showed it will not be.


@kernel
def has_appearance(tracklet: Record) -> bool:
    return tracklet.appearance_seconds >= MIN_APPEARANCE_SECONDS


@kernel
def appearance_changed(tracklet: Record) -> bool:
    """Whether its latest view was more like a stranger than like itself. It may have been swapped with someone."""
    return tracklet.similarity < 0 and tracklet.history[0].stamp - tracklet.embedded_at < DOUBT_SECONDS


@kernel
def cosine(a: np.ndarray, b: np.ndarray) -> float:
    """Of two unit vectors; exactly 0 if either is unknown."""
    total = 0.0
    for index in range(len(a)):
        total += a[index] * b[index]
    return total


@kernel
def is_known(embedding: np.ndarray) -> bool:
    return cosine(embedding, embedding) != 0


def new_cosine_stats() -> np.ndarray:
    """A running count, mean and variance for each kind of cosine."""
    return np.array([(0.0, 0.0, 0.0), STRANGERS_PRIOR])


@kernel
def add_cosine(cosine_stats: np.ndarray, kind: int, value: float) -> None:
    """Count a cosine, unless it is the 0 of an unknown embedding."""
    if value:
        stats = cosine_stats[kind]
        stats[COUNT] += 1
        rate = max(RATE, 1 / stats[COUNT])
        stats[MEAN] += rate * (value - stats[MEAN])
        stats[VARIANCE] += rate * ((value - stats[MEAN]) ** 2 - stats[VARIANCE])


@kernel
def judge_cosine(cosine_stats: np.ndarray, value: float) -> tuple[float, float, float]:
    """How well appearance separates objects here, the similarity, and its log odds. All 0 for an unknown embedding."""
    if not value:
        return 0.0, 0.0, 0.0
    same, different = cosine_stats[SAME], cosine_stats[DIFFERENT]
    gap = max(same[MEAN] - different[MEAN], 1e-3)
    d_prime = gap / math.sqrt((same[VARIANCE] + different[VARIANCE]) / 2 + 1e-4)
    d_prime *= same[COUNT] / (same[COUNT] + HALF_TRUSTED)
    # This is 0.5 for the usual cosine of an object with itself, and -0.5 for that with a stranger.
    position = min(max((value - different[MEAN]) / gap - 0.5, -1.5), 1.0)
    separability = 2 * d_prime / (d_prime + 3)
    return separability, 2 * separability * position, math.asinh(position * d_prime**2) / 2
