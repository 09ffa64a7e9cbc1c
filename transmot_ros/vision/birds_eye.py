"""Pictures of 3D tracks from above, with x up and y to the left."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from transmot_ros.vision.drawing import Drawable, Painter, blank_canvas

SIDE = 960  # pixels along the picture's longer side
MARGIN = 0.08  # of the area's longer side, all round
MIN_ASPECT = 0.6  # A narrower area is widened to this share of its length.
WIDENING = 1.3  # The area grows past a new track, so that it seldom changes.
MAX_RANGE = 300.0  # metres. This is beyond any lidar, so a track further out does not shrink the picture.
_RING, _INK = (70, 62, 58), (150, 140, 135)


class _Footprints(NamedTuple):
    ids: np.ndarray
    boxes: np.ndarray
    angles: np.ndarray
    classes: np.ndarray
    unseen: np.ndarray


class BirdsEye:
    """Draws one stream of frames. It shows the origin and `points`, (N, 2) in metres, or else widens as tracks come."""

    def __init__(self, points: np.ndarray | None = None) -> None:
        self._widens = points is None
        self._show(np.array([(1, 1), (-1, -1)]) if points is None else points)

    def draw(self, tracks: Drawable, occluded: Drawable | None, stamp: float) -> np.ndarray:
        """A new BGR picture of (N, 7) boxes."""
        if self._widens:
            centres = tracks.boxes[:, :2].clip(-MAX_RANGE, MAX_RANGE)
            if ((centres < self._area[0]) | (centres > self._area[1])).any():
                self._show(np.vstack([self._area, WIDENING * centres]))
        hidden = None if occluded is None else self._footprints(occluded)
        return self._painter.draw(self._canvas, self._footprints(tracks), hidden, stamp)

    def _show(self, points: np.ndarray) -> None:
        low, high = self._area = np.array([points.min(axis=0, initial=0), points.max(axis=0, initial=0)])
        longest = max(float((high - low).max()), 0.1)
        span = (high - low).clip(MIN_ASPECT * longest) + 2 * MARGIN * longest
        self._scale = SIDE / span.max()  # pixels a metre
        self._corner = (low + high + span) / 2  # the point at the top left
        self._painter = Painter(trails_from_centres=True)
        height, width = (2 * np.round(span * self._scale / 2)).astype(int).tolist()
        self._canvas = blank_canvas((width, height))
        self._draw_rings(float(np.hypot(*span)), longest)

    def _pixels(self, points: np.ndarray) -> np.ndarray:
        return (self._corner - points)[..., ::-1] * self._scale

    def _footprints(self, tracks: Drawable) -> _Footprints:
        boxes = tracks.boxes.reshape(-1, 7)
        centres, halves = self._pixels(boxes[:, :2]), boxes[:, [4, 3]] * self._scale / 2
        # Yaw turns against the clock, and an image's angles turn with it.
        rectangles = np.hstack([centres - halves, centres + halves])
        return _Footprints(tracks.ids, rectangles, -boxes[:, 6], tracks.classes, tracks.unseen)

    def _draw_rings(self, reach: float, longest: float) -> None:
        """Circles at round distances from the origin, and an arrow along x there."""
        decade = 10.0 ** math.floor(math.log10(longest / 4))
        step = max(factor * decade for factor in (1, 2, 5) if factor * decade <= longest / 4 * 1.001)
        x, y = self._pixels(np.zeros(2)).round().astype(int).tolist()
        for metres in np.arange(step, reach, step).tolist():
            radius = round(metres * self._scale)
            cv2.circle(self._canvas, (x, y), radius, _RING, 1, cv2.LINE_AA)
            where = x + 4, y - radius - 4
            cv2.putText(self._canvas, f"{metres:g} m", where, cv2.FONT_HERSHEY_SIMPLEX, 0.4, _INK, 1, cv2.LINE_AA)
        cv2.fillConvexPoly(self._canvas, np.array([(x, y - 9), (x + 6, y + 6), (x - 6, y + 6)]), _INK, cv2.LINE_AA)
