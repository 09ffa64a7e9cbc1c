"""Things in front of a camera, and the stream that a detector makes of them."""

from dataclasses import dataclass

import numpy as np

IMAGE = np.array([1280.0, 720.0])  # width and height, pixels
LEAST_IN_VIEW = 0.3  # share of a box inside the image, below which the thing has left
MOST_COVERED = 0.6  # share of a box behind a nearer one, above which the detector misses it


@dataclass(frozen=True)
class Thing:
    """One object over a whole stream. `score`, `label` and `hidden` are one value, or one for each frame."""

    boxes: np.ndarray  # (frames, 4) x1 y1 x2 y2, pixels; NaN while it is absent
    score: float | np.ndarray = 0.9
    label: int | str | np.ndarray = 0
    hidden: bool | np.ndarray = False  # there, but not detected
    real: bool = True  # False for a box that the detector imagines


@dataclass(frozen=True)
class Frame:
    stamp: float  # seconds
    boxes: np.ndarray  # (detections, 4)
    scores: np.ndarray  # (detections,)
    classes: np.ndarray  # (detections,)
    things: np.ndarray  # (detections,) the row of `truth` that each one shows
    truth: np.ndarray  # (things, 4); NaN for those that are out of view or not real


@dataclass(frozen=True)
class Stream:
    frames: list[Frame]
    rate: float  # the usual number of frames a second


def detect(
    rng: np.random.Generator,
    times: np.ndarray,
    things: list[Thing],
    *,
    stamps: np.ndarray | None = None,
    noise: float | np.ndarray = 1.0,
    score_noise: float = 0.0,
    misses: float = 0.0,
    threshold: float = 0.0,
    occlusion: bool = False,
) -> Stream:
    """What a detector publishes for frames taken at `times`, under `stamps` if its clock says otherwise.

    `noise` is in pixels, for all edges or each of the four. `misses` is the share of boxes lost at random.
    """

    def column(name: str) -> np.ndarray:
        return np.stack([np.broadcast_to(getattr(thing, name), len(times)) for thing in things], axis=1)

    whole = np.stack([thing.boxes for thing in things], axis=1)  # (frames, things, 4)
    truth = whole.clip(0, np.tile(IMAGE, 2))
    truth[~(area(truth) >= LEAST_IN_VIEW * area(whole))] = np.nan
    # A detector's error shrinks with the box, so a tiny one never turns inside out.
    spread = np.minimum(noise, np.tile(truth[..., 2:] - truth[..., :2], 2) / 8)
    boxes = (truth + spread * rng.normal(size=truth.shape).clip(-3, 3)).clip(0, np.tile(IMAGE, 2))
    scores = (column("score") + score_noise * rng.normal(size=truth.shape[:2])).clip(0, 1)
    found = np.isfinite(truth[..., 0]) & ~column("hidden") & (scores >= threshold)
    found &= rng.random(found.shape) >= misses
    truth[~column("real")] = np.nan
    if occlusion:
        found &= ~_covered(truth)

    frames, labels = [], column("label")
    for number, stamp in enumerate((times if stamps is None else stamps).tolist()):
        rows = rng.permutation(np.flatnonzero(found[number]))  # The order must not give identities away.
        frames.append(
            Frame(stamp, boxes[number, rows], scores[number, rows], labels[number, rows], rows, truth[number])
        )
    return Stream(frames, 1 / float(np.median(np.diff(times))))


def area(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def intersection(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The area that each of (..., A, 4) boxes shares with each of (..., B, 4), as (..., A, B)."""
    first, second = first[..., :, None, :], second[..., None, :, :]
    sides = np.minimum(first[..., 2:], second[..., 2:]) - np.maximum(first[..., :2], second[..., :2])
    return np.maximum(sides, 0).prod(axis=-1)


def _covered(truth: np.ndarray) -> np.ndarray:
    """Which things are mostly behind another, (frames, things). On a floor, the nearer has the lower feet."""
    behind = truth[..., :, None, 3] < truth[..., None, :, 3]
    return (behind & (intersection(truth, truth) > MOST_COVERED * area(truth)[..., None])).any(axis=-1)
