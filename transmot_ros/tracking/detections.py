"""One frame's detections, read from the caller's lists, arrays or tensors. Wrong shapes are refused by name."""

from typing import Any, NamedTuple

import numpy as np

from transmot_ros.geometry.base import Geometry

NO_DEPTHS = np.zeros(0, np.float32)


class Detections(NamedTuple):
    """All that the tracker reads of N detections. The rest stays with the caller, found by `Tracks.detection_index`."""

    boxes: np.ndarray  # (N, numbers) float64, in the tracker's geometry
    scores: np.ndarray  # (N,) float32
    labels: np.ndarray  # (N,) int64; see classes.py
    embeddings: np.ndarray | None = None  # (N, any width) float32 unit vectors, or zero where unknown
    depths: np.ndarray = NO_DEPTHS  # (N,) float32, or empty
    pose: np.ndarray | None = None  # (4, 4) of the sensor in the boxes' frame. Only `offline` reads it.


def as_array(values: Any) -> np.ndarray:
    """A NumPy array, also from a tensor that is on a GPU or has a gradient."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values.float() if values.is_floating_point() else values  # NumPy has no bfloat16
    return np.asarray(values)


def read_boxes(geometry: Geometry, boxes: Any, limit: int) -> np.ndarray:
    boxes, width = as_array(boxes), geometry.GIVEN
    if boxes.shape == (0,):
        boxes = boxes.reshape(0, width)
    if boxes.ndim != 2 or boxes.shape[1] != width:
        names = " ".join(geometry.NUMBERS[:width])
        raise ValueError(f"boxes must have shape (N, {width}), as {names}, not {boxes.shape}")
    if len(boxes) > limit:
        raise ValueError(f"{len(boxes)} boxes in one frame is more than max_detections ({limit})")
    return boxes


def with_angles(boxes: np.ndarray, angles: Any = None) -> np.ndarray:
    """Boxes in an image as their geometry has them. Rounding gives the same tracks whichever precision they came in."""
    turned = np.zeros((len(boxes), 5))
    turned[:, :4] = _as_float32(boxes)
    if angles is not None:
        turned[:, 4] = _as_float32(one_for_each_box("angles", angles, len(boxes)))
    return turned


def read_scores(scores: Any, count: int) -> np.ndarray:
    return np.ones(count, np.float32) if scores is None else _as_float32(one_for_each_box("scores", scores, count))


def read_depths(depths: Any, count: int) -> np.ndarray:
    return NO_DEPTHS if depths is None else _as_float32(one_for_each_box("depths", depths, count))


def one_for_each_box(name: str, values: Any, count: int) -> np.ndarray:
    values = as_array(values)
    if values.shape != (count,):
        raise ValueError(f"{name} must have shape ({count},), one for each box, not {values.shape}")
    return values


def read_embeddings(embeddings: Any, count: int) -> np.ndarray | None:
    """Unit vectors. A row that is zero or not finite says nothing, and becomes zero."""
    if embeddings is None:
        return None
    embeddings = as_array(embeddings)
    if not embeddings.size and not count:
        return None
    if embeddings.ndim != 2 or len(embeddings) != count or not embeddings.size:
        raise ValueError(f"embeddings must have shape ({count}, width), one for each box, not {embeddings.shape}")
    with np.errstate(all="ignore"):
        unit = embeddings / np.linalg.norm(embeddings.astype(float), axis=1, keepdims=True)
    return np.nan_to_num(unit).astype(np.float32)


def _as_float32(values: np.ndarray) -> np.ndarray:
    """A copy. One type means one compilation."""
    if values.dtype == np.float32:
        return values.copy()
    with np.errstate(over="ignore"):  # What overflows becomes infinite, and is dropped.
        return values.astype(np.float32, order="C")
