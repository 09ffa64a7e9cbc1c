"""Pictures of tracks: boxes, ids, trails, and dashed boxes for the occluded."""

import colorsys
from collections import deque
from typing import Protocol

import cv2
import numpy as np

TRAIL_SECONDS = 1.5
OCCLUDED_SECONDS = 3.0  # a track unseen for longer is not drawn: its box says little, and there may be hundreds
BACKGROUND = (38, 32, 30)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_FAR = 30_000  # pixels; OpenCV's fixed-point drawing overflows beyond 2**15

Colour = tuple[int, int, int]


class Drawable(Protocol):
    """The fields of `Tracks` that are drawn."""

    @property
    def ids(self) -> np.ndarray: ...
    @property
    def boxes(self) -> np.ndarray: ...
    @property
    def classes(self) -> np.ndarray: ...
    @property
    def unseen(self) -> np.ndarray: ...


def blank_canvas(size: tuple[int, int]) -> np.ndarray:
    """A (height, width, 3) image to draw on where there is no camera's; `size` is width and height."""
    return np.tile(np.array(BACKGROUND, np.uint8), (size[1], size[0], 1))


def colour_of(track_id: int) -> Colour:
    """A BGR colour. Stepping by the golden ratio keeps tracks that start together far apart in hue."""
    red, green, blue = colorsys.hsv_to_rgb(track_id * 0.618034 % 1, 0.62, 1.0)
    return round(255 * blue), round(255 * green), round(255 * red)


class Painter:
    """Draws one stream of frames, remembering where each track has been."""

    def __init__(self) -> None:
        self._trails: dict[int, deque[tuple[float, int, int]]] = {}  # stamp, x, y of the box's foot

    def draw(
        self, image: np.ndarray, tracks: Drawable, occluded: Drawable | None, stamp: float, *, scale: float = 1.0
    ) -> np.ndarray:
        """A copy of the BGR `image` with the tracks on it. `scale` is its pixels for each unit of the boxes."""
        picture = image.copy()
        line = max(1, round(max(picture.shape[:2]) / 640))
        boxes = _pixels(tracks.boxes * scale)
        self._extend_trails(tracks.ids.tolist(), boxes, stamp)

        if occluded is not None:
            recent = occluded.unseen <= OCCLUDED_SECONDS
            for track_id, box in zip(
                occluded.ids[recent].tolist(), _pixels(occluded.boxes[recent] * scale), strict=True
            ):
                _dashed_box(picture, box, colour_of(track_id), line)
                _label(picture, str(track_id), box, colour_of(track_id), BACKGROUND, line)
        for track_id, box in zip(tracks.ids.tolist(), boxes, strict=True):
            trail = np.array([point[1:] for point in self._trails[track_id]], np.int32)
            cv2.polylines(picture, [trail], False, colour_of(track_id), line, cv2.LINE_AA)
            cv2.rectangle(picture, box[:2], box[2:], colour_of(track_id), max(line, 2))
        for track_id, box, name in zip(tracks.ids.tolist(), boxes, tracks.classes.tolist(), strict=True):
            # A class number would read as part of the id.
            named = isinstance(name, str) and name and not name.lstrip("-").isdigit()
            _label(
                picture,
                f"{track_id} {name[:20]}" if named else str(track_id),
                box,
                BACKGROUND,
                colour_of(track_id),
                line,
            )
        return picture

    def _extend_trails(self, ids: list[int], boxes: list[list[int]], stamp: float) -> None:
        for trail in self._trails.values():
            while trail and not 0 < stamp - trail[0][0] <= TRAIL_SECONDS:
                trail.popleft()
        self._trails = {track_id: trail for track_id, trail in self._trails.items() if trail}
        for track_id, (left, _, right, bottom) in zip(ids, boxes, strict=True):
            self._trails.setdefault(track_id, deque()).append((stamp, (left + right) // 2, bottom))


def _pixels(boxes: np.ndarray) -> list[list[int]]:
    return boxes.clip(-_FAR, _FAR).round().astype(int).tolist()


def _dashed_box(picture: np.ndarray, box: list[int], colour: Colour, line: int) -> None:
    left, top, right, bottom = box
    height, width = picture.shape[:2]
    dash = 5 * line
    xs, ys = range(max(left, 0), min(right, width), 2 * dash), range(max(top, 0), min(bottom, height), 2 * dash)
    dashes = [[(x, y), (min(x + dash, right), y)] for x in xs for y in (top, bottom)]
    dashes += [[(x, y), (x, min(y + dash, bottom))] for y in ys for x in (left, right)]
    cv2.polylines(picture, list(np.array(dashes, np.int32)), False, colour, (line + 1) // 2)


def _label(picture: np.ndarray, text: str, box: list[int], ink: Colour, ground: Colour, line: int) -> None:
    """Write `text` above the box, or as near as the picture's edges allow."""
    if box[2] < 0 or box[3] < 0 or box[1] > picture.shape[0]:
        return
    text = text.encode("ascii", "replace").decode()  # all that the font has
    size, weight = 0.2 + 0.2 * line, (line + 1) // 2
    (width, height), _ = cv2.getTextSize(text, _FONT, size, weight)
    width, height, margin = width + 2 * line, height + 3 * line + 1, line
    left, bottom = max(box[0] - line // 2, 0), max(box[1], height)
    cv2.rectangle(picture, (left, bottom - height), (left + width, bottom), ground, cv2.FILLED)
    cv2.putText(picture, text, (left + margin, bottom - margin - 1), _FONT, size, ink, weight, cv2.LINE_AA)
