"""Filling gaps in tracks and taking out their jitter. Rows are sorted by frame."""

import numpy as np

from transmot_ros.geometry.base import Geometry
from transmot_ros.geometry.plane import QUARTER_TURN

MIN_TRACKS = 3  # Bound: the fewest of which a median can ignore one.
SMOOTHING_SECONDS = 0.1  # Estimate: for this long either side of a frame, even a dancer's box follows a parabola.


def fill_gaps(
    frames: np.ndarray, ids: np.ndarray, boxes: np.ndarray, max_gap: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fill gaps of up to `max_gap` frames with a straight line. Returns frames, boxes and their source rows."""
    before, after = _successive(frames, ids)
    missing = frames[after] - frames[before] - 1
    missing[missing > max_gap] = 0
    steps = np.arange(missing.sum()) - np.repeat(np.cumsum(missing) - missing, missing) + 1
    before, after = np.repeat(before, missing), np.repeat(after, missing)
    share = (steps / (frames[after] - frames[before]))[:, None]

    frames = np.concatenate([frames, frames[before] + steps])
    boxes = np.concatenate([boxes, (1 - share) * boxes[before] + share * boxes[after]])
    order = np.argsort(frames, kind="stable")
    return frames[order], boxes[order], np.concatenate([np.arange(len(ids)), before])[order]


def turned_toward(geometry: Geometry, boxes: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """`Geometry.aligned` for many boxes."""
    turns = np.round((angles - boxes[:, -1]) / QUARTER_TURN)
    if not turns.any():
        return boxes
    turned = np.where(turns[:, None] % 2, np.column_stack(geometry.quarter_turned(boxes.T, 1)), boxes)
    turned[:, -1] = boxes[:, -1] + turns * QUARTER_TURN
    return turned


def unwrapped(geometry: Geometry, frames: np.ndarray, ids: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """The boxes, written so that each track's angle never jumps, and points as most of its detections do."""
    order, angles = np.lexsort((frames, ids)), np.empty(len(ids))
    angles[order] = np.unwrap(boxes[order, -1], period=QUARTER_TURN)
    turns = np.round((boxes[:, -1] - angles) / QUARTER_TURN).astype(int) % 4
    fronts = np.bincount(4 * ids + turns, minlength=4 * ids.max(initial=0) + 4).reshape(-1, 4).argmax(axis=1)
    return turned_toward(geometry, boxes, angles + QUARTER_TURN * fronts[ids])


def common_motion(geometry: Geometry, frames: np.ndarray, ids: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """How far the median track has moved by each frame, (frames, numbers). It stands in for the camera's motion."""
    from scipy import ndimage  # Online tracking need not wait for this import.

    before, after = _successive(frames, ids)
    is_next = frames[after] == frames[before] + 1
    steps, moments = geometry.centre((boxes[after] - boxes[before])[is_next].T), frames[after[is_next]]
    counts = np.bincount(moments, minlength=frames.max(initial=0) + 1)
    shifts, crowded = np.zeros((geometry.DIMENSIONS, len(counts))), np.flatnonzero(counts >= MIN_TRACKS)
    for axis in range(2 if len(crowded) else 0):
        shifts[axis, crowded] = ndimage.median(steps[axis], moments, crowded)
    return np.column_stack(geometry.shifted(np.zeros((boxes.shape[1], len(counts))), shifts.cumsum(axis=1)))


def velocities_of(geometry: Geometry, seconds: np.ndarray, ids: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Of each row's centre, from its track's row before to the one after."""
    before, after = _successive(seconds, ids)
    first, last, centres = np.arange(len(ids)), np.arange(len(ids)), np.column_stack(geometry.centre(boxes.T))
    first[after], last[before] = before, after
    return (centres[last] - centres[first]) / (seconds[last] - seconds[first]).clip(1e-3)[:, None]


def smoothed(geometry: Geometry, frames: np.ndarray, ids: np.ndarray, boxes: np.ndarray, period: float) -> np.ndarray:
    """A Savitzky-Golay filter along each track, wherever it has a box in every frame of the window."""
    reach = round(SMOOTHING_SECONDS / max(period, 1e-3))
    if reach < 2 or len(ids) <= 2 * reach:
        return boxes
    from scipy import ndimage, signal  # They take half a second to import.

    order, result = np.lexsort((frames, ids)), boxes.copy()
    first, middle, last = order[: -2 * reach], order[reach:-reach], order[2 * reach :]
    filtered = ndimage.convolve1d(boxes[order], signal.savgol_coeffs(2 * reach + 1, 2), axis=0)[reach:-reach]
    is_whole = (ids[first] == ids[last]) & (frames[last] - frames[first] == 2 * reach)
    is_whole &= np.min(geometry.size(filtered.T), axis=0) > 0
    result[middle[is_whole]] = filtered[is_whole]
    return result


def _successive(frames: np.ndarray, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row that has a later one in its track, and the next of those."""
    order = np.lexsort((frames, ids))
    is_same = ids[order[:-1]] == ids[order[1:]]
    return order[:-1][is_same], order[1:][is_same]
