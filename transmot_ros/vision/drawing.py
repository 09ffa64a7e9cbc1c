"""Pictures of tracks: boxes, ids, trails, and dashed boxes for the occluded."""

import colorsys
import math
from collections import deque
from functools import lru_cache
from typing import Protocol

import cv2
import numpy as np

TRAIL_SECONDS = 1.5
OCCLUDED_SECONDS = 3.0  # a track unseen for longer is not drawn: its box says little, and there may be hundreds
BACKGROUND = (38, 32, 30)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_FAR = 30_000  # pixels; OpenCV's fixed-point drawing overflows beyond 2**15
_TRAIL_STEP = 2  # line widths; a trail gains no point that is nearer than this to its last

Colour = tuple[int, int, int]


class Drawable(Protocol):
    """The fields of `Tracks` that are drawn."""

    @property
    def ids(self) -> np.ndarray: ...
    @property
    def boxes(self) -> np.ndarray: ...
    @property
    def angles(self) -> np.ndarray: ...
    @property
    def classes(self) -> np.ndarray: ...
    @property
    def unseen(self) -> np.ndarray: ...


def blank_canvas(size: tuple[int, int]) -> np.ndarray:
    """A (height, width, 3) image to draw on where there is no camera's; `size` is width and height."""
    return np.tile(np.array(BACKGROUND, np.uint8), (size[1], size[0], 1))


@lru_cache(4096)
def colour_of(track_id: int) -> Colour:
    """A BGR colour. Stepping by the golden ratio keeps tracks that start together far apart in hue."""
    red, green, blue = colorsys.hsv_to_rgb(track_id * 0.618034 % 1, 0.62, 1.0)
    return round(255 * blue), round(255 * green), round(255 * red)


class Painter:
    """Draws one stream of frames, remembering where each track has been."""

    def __init__(self, *, trails_from_centres: bool = False) -> None:
        self._trails: dict[int, deque[tuple[float, tuple[int, int]]]] = {}  # stamps, and where the box's foot was
        self._trails_from_centres = trails_from_centres

    def draw(
        self, image: np.ndarray, tracks: Drawable, occluded: Drawable | None, stamp: float, *, scale: float = 1.0
    ) -> np.ndarray:
        """A copy of the BGR `image` with the tracks on it. `scale` is its pixels for each unit of the boxes."""
        picture = image.copy()
        line = max(1, round(max(picture.shape[:2]) / 640))
        if occluded is not None:
            recent = occluded.unseen <= OCCLUDED_SECONDS
            outlines = _outlines(occluded.boxes[recent] * scale, occluded.angles[recent])
            for track_id, outline, box in zip(occluded.ids[recent].tolist(), outlines, _bounds(outlines), strict=True):
                _dashed(picture, outline, colour_of(track_id), line)
                _paste(picture, _label(str(track_id), colour_of(track_id), BACKGROUND, line), box, line)

        ids, outlines = tracks.ids.tolist(), _outlines(tracks.boxes * scale, tracks.angles)
        # An object that is seen from above, as a turned one mostly is, has no foot.
        is_from_above = self._trails_from_centres or tracks.angles.any()
        feet = outlines[:, 0 if is_from_above else 2 :].mean(axis=1).astype(int).tolist()
        self._forget_old_trails(stamp)
        for track_id, outline, foot in zip(ids, outlines, feet, strict=True):
            trail = self._extended_trail(track_id, (foot[0], foot[1]), stamp, line)
            cv2.polylines(picture, [trail], False, colour_of(track_id), line, cv2.LINE_AA)
            is_upright = outline[0, 1] == outline[1, 1]
            style = cv2.LINE_8 if is_upright else cv2.LINE_AA
            cv2.polylines(picture, [outline], True, colour_of(track_id), max(line, 2), style)
        for track_id, box, name in zip(ids, _bounds(outlines), tracks.classes.tolist(), strict=True):
            # A class number would read as part of the id.
            named = isinstance(name, str) and name and not name.lstrip("-").isdigit()
            text = f"{track_id} {name[:20]}" if named else str(track_id)
            _paste(picture, _label(text, BACKGROUND, colour_of(track_id), line), box, line)
        return picture

    def _forget_old_trails(self, stamp: float) -> None:
        for trail in self._trails.values():
            while trail and not 0 < stamp - trail[0][0] <= TRAIL_SECONDS:
                trail.popleft()
        self._trails = {track_id: trail for track_id, trail in self._trails.items() if trail}

    def _extended_trail(self, track_id: int, foot: tuple[int, int], stamp: float, line: int) -> np.ndarray:
        trail = self._trails.setdefault(track_id, deque())
        points = [point for _, point in trail]
        if not points or math.dist(points[-1], foot) >= _TRAIL_STEP * line:
            trail.append((stamp, foot))
        return np.array([*points, foot], np.int32)


def _outlines(boxes: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """(N, 4, 2) corners in pixels, from the top left round to the bottom left before each box is turned."""
    boxes = boxes.clip(-_FAR, _FAR)
    corners = boxes[:, [0, 2, 2, 0]] + 1j * boxes[:, [1, 1, 3, 3]]
    centres = corners.mean(axis=1, keepdims=True)
    corners = centres + (corners - centres) * np.exp(1j * angles)[:, None]
    return np.ascontiguousarray(np.stack([corners.real, corners.imag], 2).clip(-_FAR, _FAR).round(), np.int32)


def _bounds(outlines: np.ndarray) -> list[list[int]]:
    return np.hstack([outlines.min(axis=1), outlines.max(axis=1)]).tolist()


def _dashed(picture: np.ndarray, outline: np.ndarray, colour: Colour, line: int) -> None:
    corners, dashes = outline.tolist(), []
    for start, end in zip(corners, corners[1:] + corners[:1], strict=True):
        is_seen, (x1, y1), (x2, y2) = cv2.clipLine((0, 0, picture.shape[1], picture.shape[0]), start, end)
        if is_seen:
            steps = 2 * round(math.hypot(x2 - x1, y2 - y1) / (10 * line)) + 1
            dashes += [(x1 + (x2 - x1) * step // steps, y1 + (y2 - y1) * step // steps) for step in range(steps + 1)]
    cv2.polylines(picture, list(np.array(dashes, np.int32).reshape(-1, 2, 2)), False, colour, (line + 1) // 2)


@lru_cache(1024)
def _label(text: str, ink: Colour, ground: Colour, line: int) -> np.ndarray:
    """A small picture of `text`. Copying it takes a fraction of the time that writing it again would."""
    text = text.encode("ascii", "replace").decode()  # all that the font has
    size, weight = 0.2 + 0.2 * line, (line + 1) // 2
    (width, height), _ = cv2.getTextSize(text, _FONT, size, weight)
    label = np.full((height + 3 * line + 2, width + 2 * line + 1, 3), ground, np.uint8)
    cv2.putText(label, text, (line, height + 2 * line), _FONT, size, ink, weight, cv2.LINE_AA)
    return label


def _paste(picture: np.ndarray, label: np.ndarray, box: list[int], line: int) -> None:
    """Put `label` above the box, or as near as the picture's edges allow."""
    if box[2] < 0 or box[3] < 0 or box[1] > picture.shape[0]:
        return
    left, top = max(box[0] - line // 2, 0), max(box[1] + 1 - len(label), 0)
    place = picture[top : top + label.shape[0], left : left + label.shape[1]]
    place[:] = label[: place.shape[0], : place.shape[1]]
