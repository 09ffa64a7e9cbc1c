import cv2
import numpy as np
import pytest

from benchmarks.scenarios.motion import viewed
from benchmarks.scenarios.streams import IMAGE


@pytest.fixture
def rng():
    return np.random.default_rng(0)


class Studio:
    """Draws things in front of a textured wall, which reaches beyond the image so that the camera can move."""

    MARGIN = 500

    def __init__(self, rng):
        self.rng = rng
        width, height = (IMAGE + 2 * self.MARGIN).astype(int).tolist()
        self.wall = cv2.resize(rng.integers(70, 190, (12, 16, 3), np.uint8), (width, height))
        for x, y, wide, high, *colour in rng.integers(0, (width, height, 70, 70, 256, 256, 256), (1500, 7)).tolist():
            cv2.rectangle(self.wall, (x, y), (x + wide + 10, y + high + 10), colour, cv2.FILLED)

    def person(self):
        """A head, a striped shirt and trousers, in colours of their own."""
        sprite = np.full((150, 60, 3), 128, np.uint8)
        shirt, stripes, trousers = self.rng.integers(0, 256, (3, 3)).tolist()
        cv2.circle(sprite, (30, 13), 12, (120, 150, 200), cv2.FILLED)
        sprite[26:85, 3:57] = shirt
        sprite[30:85:12, 3:57] = sprite[31:85:12, 3:57] = stripes
        sprite[85:, 9:28] = sprite[85:, 32:51] = trousers
        return sprite

    def part(self):
        """A machined plate with holes."""
        sprite = cv2.resize(self.rng.integers(60, 230, (4, 4, 3), np.uint8), (80, 80))
        for centre in (20, 20), (60, 20), (40, 58):
            cv2.circle(sprite, centre, 9, (20, 20, 20), cv2.FILLED)
        return sprite

    def image(self, frame, sprites, shift=(0, 0), zoom=1.0):
        """The frame's things, each as its sprite, from a camera placed as in `viewed`."""
        x, y, _, _ = viewed(np.full((1, 4), -self.MARGIN), shift, zoom)[0]
        image = cv2.warpAffine(self.wall, np.array([[zoom, 0, x], [0, zoom, y]]), IMAGE.astype(int).tolist())
        for box, sprite in zip(frame.truth, sprites, strict=True):
            if np.isfinite(box).all():
                x1, y1, x2, y2 = box.round().astype(int).tolist()
                image[y1:y2, x1:x2] = cv2.resize(sprite, (x2 - x1, y2 - y1))
        return image


@pytest.fixture
def studio(rng):
    return Studio(rng)
