"""Random draws that the simulator's parts share."""

from functools import cache

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

_SAMPLES = 1 << 18
_SAMPLES_PER_SWING = 16


@cache
def _curve() -> tuple[np.ndarray, np.ndarray]:
    """One long, smooth, closed curve of unit variance, and its slope. Reading it is faster than filtering noise."""
    spectrum = np.fft.rfft(np.random.default_rng(0).standard_normal(_SAMPLES))
    values = np.fft.irfft(spectrum * np.exp(-((np.pi * _SAMPLES_PER_SWING * np.fft.rfftfreq(_SAMPLES)) ** 2) / 2))
    values = (values / values.std()).astype(np.float32)
    return values, np.roll(values, -1) - values


def wander(rng: Generator, times: np.ndarray, swing: ArrayLike, owners: ArrayLike = 0) -> np.ndarray:
    """Smooth noise of unit variance that forgets its value in about `swing` seconds, and differs between `owners`.

    The arguments broadcast; `owners` are small whole numbers.
    """
    values, slopes = _curve()
    owners = np.asarray(owners)
    starts = rng.uniform(0, _SAMPLES, owners.max(initial=0) + 1)
    place = times * (_SAMPLES_PER_SWING / np.asarray(swing)) + starts[owners]
    whole = place.astype(np.intp)
    index = whole & (_SAMPLES - 1)
    return values[index] + slopes[index] * (place - whole).astype(np.float32)


def spells(rng: Generator, times: np.ndarray, swing: ArrayLike, owners: ArrayLike, share: ArrayLike) -> np.ndarray:
    """True for `share` of the time, in runs that last up to about `swing` seconds."""
    return sigmoid(1.7 * wander(rng, times, swing, owners)) < share  # the logistic fit to the normal distribution


def scale(rng: Generator, low: float, high: float) -> float:
    """A draw that is uniform in its logarithm."""
    return low * (high / low) ** rng.random()


def sometimes(rng: Generator, probability: float, low: float, high: float) -> float:
    """`scale(low, high)` with the given probability, and otherwise 0."""
    return scale(rng, low, high) * (rng.random() < probability)


def sigmoid(x: np.ndarray) -> np.ndarray:
    """The logistic function, which never overflows in this form."""
    return 0.5 + 0.5 * np.tanh(0.5 * x)


def travelled(times: np.ndarray, velocity: np.ndarray) -> np.ndarray:
    """The integral of (frames, ...) `velocity` over (frames,) `times`."""
    steps = np.diff(times, prepend=times[0]).astype(np.float32)
    return np.cumsum((velocity.T * steps).T, axis=0)


def direction(angle: np.ndarray) -> np.ndarray:
    """exp(i × angle), in single precision, where it is many times faster."""
    angle = np.asarray(angle, np.float32)
    return np.cos(angle) + np.complex64(1j) * np.sin(angle)
