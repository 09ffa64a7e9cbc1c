"""The depth of the object in a box.

Background and occluders carry on past the box's edges, and the object does not. So its depth is the one that is
commonest inside the box relative to how common it is just outside.
"""

import numpy as np

NEAREST, FURTHEST = 0.02, 300.0  # Bound: in metres, beyond the range of depth cameras at both ends.

# Where a box is sampled, as shares of its width and height: a grid inside it, and a ring around it.
_STEPS = np.r_[-0.15, (np.arange(14) + 0.5) / 14, 1.15]
_CENTRALITY = np.maximum(0.3 + np.sin(np.pi * _STEPS), 0) * ((_STEPS > 0) & (_STEPS < 1))
_INSIDE = np.outer(_CENTRALITY, _CENTRALITY).ravel() / _CENTRALITY.sum() ** 2
_AROUND = (_INSIDE == 0) / np.count_nonzero(_INSIDE == 0)

# A depth's contrast is its share inside the box over its share around it.
_MIN_SHARE = 0.04  # Estimate: a smaller share of the box could be stray pixels.
_DISTINCT = 1.5  # Estimate: the contrast of a surface that ends with the box.
_FLUSH = 0.7  # Estimate: that of one which fills the box and its surroundings alike, as a sign on a wall does.


def object_depths(
    depth: np.ndarray,
    boxes: np.ndarray,
    expected: np.ndarray,
    size: tuple[int, int] | None = None,
    angles: np.ndarray | None = None,
) -> np.ndarray:
    """(N,) metres along the optical axis to the surface of the object in each box, or NaN where none shows.

    `depth` is (H, W): 16-bit millimetres or floating-point metres. `boxes` are (N, 4), in its pixels or in those of
    an image of `size` with the same view. Each is turned about its centre by its one of the `angles`.
    `expected` is (N,): where each object should be, or NaN. It settles close calls.
    """
    with np.errstate(over="ignore", invalid="ignore"):  # Absurd boxes end up as no depth.
        metres = _samples(depth, boxes, size, angles)
    layers = _layer(metres)
    inside, around = _shares(layers, _INSIDE), _shares(layers, _AROUND)
    contrast = inside / (around + 0.05) * (inside > _MIN_SHARE)

    expected_layer = _layer(expected)[:, None]
    plausible = (np.abs(np.arange(inside.shape[1]) - expected_layer) <= 3) & (expected_layer > 0)
    # A surface that fills the box and runs on, away from where the object should be, is hiding it.
    needed = np.where(plausible, 0.35, np.where(expected_layer > 0, _DISTINCT, _FLUSH))
    merit = contrast * (contrast > needed) * np.where(plausible, 3, 1)

    chosen = _INSIDE * (np.abs(layers - merit.argmax(axis=1)[:, None]) <= 1) * (layers > 0)
    found = merit.max(axis=1) > 0
    return (chosen * metres).sum(axis=1) / np.where(found, chosen.sum(axis=1), np.nan)


def _samples(
    depth: np.ndarray, boxes: np.ndarray, size: tuple[int, int] | None, angles: np.ndarray | None
) -> np.ndarray:
    """(N, samples) metres; 0 for holes and beyond the image."""
    if depth.ndim != 2 or not depth.size or depth.dtype.str[1:] not in ("u2", "f4", "f8"):
        raise ValueError(f"depth must be (H, W) uint16 millimetres or float metres, not {depth.shape} {depth.dtype}")
    height, width = depth.shape
    left, top, right, bottom = boxes.T[:, :, None, None]
    x, y = (_STEPS - 0.5) * (right - left), (_STEPS[:, None] - 0.5) * (bottom - top)
    if angles is not None and angles.any():
        cos, sin = np.cos(angles)[:, None, None], np.sin(angles)[:, None, None]
        x, y = cos * x - sin * y, sin * x + cos * y
    x, y = x + (left + right) / 2, y + (top + bottom) / 2
    if size is not None:
        x, y = x * (width / size[0]), y * (height / size[1])
    rows, columns = np.fmin(np.fmax(y, 0), height - 1).astype(int), np.fmin(np.fmax(x, 0), width - 1).astype(int)
    metres = depth[rows, columns] * (0.001 if depth.dtype.kind == "u" else 1.0)
    shown = ((y >= 0) & (y < height)) & ((x >= 0) & (x < width))
    return np.where(shown & _valid(metres), metres, 0).reshape(len(boxes), len(_INSIDE))


def _valid(metres: np.ndarray) -> np.ndarray:
    return (metres > NEAREST) & (metres < FURTHEST)


def _layer(metres: np.ndarray) -> np.ndarray:
    """Depths as numbered layers, 4 cm + 2% thick, since sensors are coarser far away. No depth is layer 0."""
    valid = _valid(metres)
    return valid * (2 + 50 * np.log1p(np.where(valid, metres, 0) / 2)).astype(int)


def _shares(layers: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(N, layers): the weight of the samples in each layer and its two neighbours."""
    count, thickness = len(layers), layers.max(initial=0) + 2
    cells = layers + thickness * np.arange(count)[:, None]
    own = np.bincount(cells.ravel(), (weights * (layers > 0)).ravel(), count * thickness)
    return (own + np.roll(own, 1) + np.roll(own, -1)).reshape(count, thickness)
