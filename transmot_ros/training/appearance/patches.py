"""What drawn and filmed subjects share: the patch that shows one, and the colours that people wear."""

import colorsys
import math
from random import Random
from typing import Protocol

import numpy as np

# A patch is (ROWS, COLUMNS, 3) uint8 BGR, with the subject's box stretched over BOX and a margin for box jitter.
ROWS, COLUMNS = 120, 72
BOX = np.array([12.0, 12.0, 60.0, 108.0])

Colour = tuple[float, float, float]  # BGR from 0 to 255

# (share, hue, saturation, value): most clothes are dark or dull, so that is where the encoder must be sharp.
_CLOTHES = [
    (0.30, (0.0, 1.0), (0.0, 0.3), (0.05, 0.22)),  # black
    (0.12, (0.0, 1.0), (0.0, 0.12), (0.2, 0.65)),  # grey
    (0.09, (0.0, 1.0), (0.0, 0.12), (0.65, 0.98)),  # white
    (0.17, (0.55, 0.66), (0.2, 0.6), (0.15, 0.65)),  # navy and denim
    (0.10, (0.03, 0.2), (0.15, 0.55), (0.2, 0.8)),  # brown, beige and olive
    (0.14, (0.0, 1.0), (0.15, 0.6), (0.2, 0.9)),  # muted
    (0.08, (0.0, 1.0), (0.55, 0.95), (0.35, 0.95)),  # vivid
]
_SHARES = [kind[0] for kind in _CLOTHES]


class Subject(Protocol):
    """One identity."""

    def patch(self, random: Random, backdrop: np.ndarray) -> np.ndarray:
        """A new view of it, in front of `backdrop`, which is a patch that may be drawn on."""


def colour_in(random: Random, *ranges: tuple[float, float]) -> Colour:
    """A colour from ranges of hue, saturation and value."""
    red, green, blue = colorsys.hsv_to_rgb(*(random.uniform(*limits) for limits in ranges))
    return 255 * blue, 255 * green, 255 * red


def clothing_colour(random: Random, unlike: Colour | None = None) -> Colour:
    """A colour that people wear; with `unlike`, one that no change of light would confuse with it."""
    while True:
        colour = colour_in(random, *random.choices(_CLOTHES, _SHARES)[0][1:])
        if unlike is None:
            return colour
        ratios = [math.log((new + 20) / (old + 20)) for new, old in zip(colour, unlike, strict=True)]
        if abs(sum(ratios)) / 3 > 0.6 or max(ratios) - min(ratios) > 0.25:
            return colour
