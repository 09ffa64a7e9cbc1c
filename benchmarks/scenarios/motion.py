"""Clocks, paths and cameras. Times are (frames,) seconds, and a path is (frames, 4) boxes in pixels."""

import numpy as np
from numpy.typing import ArrayLike

from benchmarks.scenarios.streams import IMAGE

PERSON = (60, 150)  # width and height


def clock(seconds: float, rate: float = 30) -> np.ndarray:
    return np.arange(round(seconds * rate)) / rate


def bunched(times: np.ndarray, group: int = 2, apart: float = 0.0005) -> np.ndarray:
    """The stamps of frames that are held back, arrive in groups, and are stamped on arrival."""
    numbers = np.arange(len(times))
    last = np.minimum(numbers - numbers % group + group - 1, len(times) - 1)
    return times[last] + apart * (numbers % group)


def between(times: np.ndarray, start: float, end: float = np.inf) -> np.ndarray:
    return (times >= start) & (times < end)


def sway(rng: np.random.Generator, times: np.ndarray, reach: ArrayLike, period: float) -> np.ndarray:
    """A smooth offset (frames, len(reach)) that stays within `reach`, and swings about once a `period`."""
    shape = (3, np.size(reach))
    turns = times[:, None, None] / (period * rng.uniform(0.7, 1.5, shape)) + rng.random(shape)
    return np.sin(2 * np.pi * turns).mean(axis=1) * reach


def stop_and_go(rng: np.random.Generator, times: np.ndarray) -> np.ndarray:
    """The seconds spent moving, by something that brakes, waits and sets off again every few seconds."""
    pace = (0.8 + 1.5 * np.sin(2 * np.pi * (times / rng.uniform(4, 8) + rng.random()))).clip(0, 1)
    return np.cumsum(pace * np.diff(times, prepend=times[0]))


def rebound(position: np.ndarray, low: ArrayLike, high: ArrayLike) -> np.ndarray:
    """`position`, turned back at two walls."""
    span = np.subtract(high, low)
    return high - np.abs((position - low) % (2 * span) - span)


def path(centres: np.ndarray, size: ArrayLike = PERSON) -> np.ndarray:
    half = np.divide(size, 2)
    return np.hstack([centres - half, centres + half])


def straight(times: np.ndarray, start: ArrayLike, velocity: ArrayLike = (0, 0), size: ArrayLike = PERSON) -> np.ndarray:
    return path(np.add(start, times[:, None] * velocity), size)


def only(present: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    return np.where(present[:, None], boxes, np.nan)


def places(rng: np.random.Generator, count: int) -> np.ndarray:
    """Up to six centres (count, 2), well apart from each other and from the image's edges."""
    grid = np.array([(x, y) for x in (300, 640, 980) for y in (220, 500)])
    return rng.permutation(grid)[:count] + rng.uniform(-30, 30, (count, 2))


def belt(times: np.ndarray, side: float, pitch: float, speed: float, angle: float, length: float) -> list[np.ndarray]:
    """Square parts on a belt through the image's centre, which is full from the first frame."""
    heading = np.array([np.cos(angle), np.sin(angle)])
    travelled = [speed * times - start for start in np.arange(pitch / 2 - length, speed * times[-1], pitch)]
    return [
        only(between(along, 0, length), path(IMAGE / 2 + (along[:, None] - length / 2) * heading, (side, side)))
        for along in travelled
    ]


def rally(rng: np.random.Generator, times: np.ndarray, side: float, speeds: tuple[float, float]) -> np.ndarray:
    """A ball that bounces on a table, and is hit back at each end with a new speed, in pixels a second."""
    left, right, table = 140, 1140, 600
    strokes = (right - left) / rng.uniform(*speeds, 2 + int(times[-1] * speeds[1] / (right - left)))
    hits = np.append(0, np.cumsum(strokes))
    x = np.interp(times, hits, np.resize([left, right], len(hits)))
    flight = (times / rng.uniform(0.7, 1.1) + rng.random()) % 1
    return path(np.column_stack([x, table - 4 * rng.uniform(100, 220) * flight * (1 - flight)]), (side, side))


def viewed(boxes: np.ndarray, shift: ArrayLike = (0, 0), zoom: ArrayLike = 1) -> np.ndarray:
    """`boxes` from a camera that has turned by `shift` (frames, 2) pixels and then zoomed by `zoom` (frames,)."""
    centre = np.tile(IMAGE / 2, 2)
    return centre + (boxes - np.tile(shift, 2) - centre) * np.reshape(zoom, (-1, 1))
