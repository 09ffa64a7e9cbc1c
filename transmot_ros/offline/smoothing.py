"""Filling gaps in tracks and taking out their jitter. Rows are sorted by frame, and boxes are x1 y1 x2 y2."""

import numpy as np
from scipy import ndimage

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


def common_motion(frames: np.ndarray, ids: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """How far the median track has moved by each frame, (frames, 4). It stands in for the camera's motion."""
    before, after = _successive(frames, ids)
    is_next = frames[after] == frames[before] + 1
    steps, moments = (boxes[after] - boxes[before])[is_next], frames[after[is_next]]
    counts = np.bincount(moments, minlength=frames.max(initial=0) + 1)
    shifts, crowded = np.zeros((len(counts), 2)), np.flatnonzero(counts >= MIN_TRACKS)
    for axis in range(2 if len(crowded) else 0):
        shifts[crowded, axis] = ndimage.median(steps[:, axis::2].mean(axis=1), moments, crowded)
    return np.tile(shifts.cumsum(axis=0), 2)


def smoothed(frames: np.ndarray, ids: np.ndarray, boxes: np.ndarray, period: float) -> np.ndarray:
    """A Savitzky-Golay filter along each track, wherever it has a box in every frame of the window."""
    reach = round(SMOOTHING_SECONDS / max(period, 1e-3))
    if reach < 2 or len(ids) <= 2 * reach:
        return boxes
    from scipy.signal import savgol_coeffs  # It takes half a second to import.

    order, result = np.lexsort((frames, ids)), boxes.copy()
    first, middle, last = order[: -2 * reach], order[reach:-reach], order[2 * reach :]
    filtered = ndimage.convolve1d(boxes[order], savgol_coeffs(2 * reach + 1, 2), axis=0)[reach:-reach]
    is_whole = (ids[first] == ids[last]) & (frames[last] - frames[first] == 2 * reach)
    is_whole &= (filtered[:, 2:] > filtered[:, :2]).all(axis=1)
    result[middle[is_whole]] = filtered[is_whole]
    return result


def _successive(frames: np.ndarray, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row that has a later one in its track, and the next of those."""
    order = np.lexsort((frames, ids))
    is_same = ids[order[:-1]] == ids[order[1:]]
    return order[:-1][is_same], order[1:][is_same]
