"""The many ways in which detectors spread their scores. None changes the scores' order, though some make ties."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from transmot_ros.training.simulator.chance import scale, sigmoid


def _tempered(scores: np.ndarray, gain: float, shift: float) -> np.ndarray:
    scores = scores.clip(1e-4, 1 - 1e-4)
    return sigmoid(gain * np.log(scores / (1 - scores)) + shift)


CALIBRATIONS: dict[str, Callable[[np.ndarray, Generator], np.ndarray]] = {
    "unchanged": lambda scores, rng: scores.copy(),
    "bunched": lambda scores, rng: _tempered(scores, rng.uniform(1.2, 2.5), rng.uniform(1, 4)),  # near 1
    "saturated": lambda scores, rng: _tempered(scores, rng.uniform(2, 4), rng.uniform(0, 3)),  # mostly 0.99 or more
    "high": lambda scores, rng: 1 - (1 - scores) * scale(rng, 0.05, 0.6),
    "low": lambda scores, rng: scores * rng.uniform(0.2, 0.65),
    "shifted": lambda scores, rng: _tempered(scores, scale(rng, 0.7, 1.4), rng.uniform(-1.8, 1.8)),
    "squashed": lambda scores, rng: rng.uniform(0.35, 0.65) + (scores - 0.5) * rng.uniform(0.2, 0.6),
    "coarse": lambda scores, rng: np.ceil(scores * 10) / 10,
    "constant": lambda scores, rng: np.full_like(scores, rng.choice([1.0, 1.0, 0.5, 0.0])),
}


def recalibrate(scores: np.ndarray, rng: Generator, name: str | None = None) -> np.ndarray:
    """A whole sequence's scores, from 0 to 1, as another detector might give them. `name` is drawn if not given."""
    if name is None:
        name = str(rng.choice(list(CALIBRATIONS)))
    if name not in CALIBRATIONS:
        raise ValueError(f"calibration must be one of {', '.join(CALIBRATIONS)}, not {name!r}")
    return CALIBRATIONS[name](scores.clip(0, 1), rng)
