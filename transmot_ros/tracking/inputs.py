"""The caller's lists, arrays or tensors as the arrays that the kernels take. Wrong shapes are refused by name."""

from typing import Any

import numpy as np


def as_array(values: Any) -> np.ndarray:
    """A NumPy array, also from a tensor that is on a GPU or has a gradient."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values.float() if values.is_floating_point() else values  # NumPy has no bfloat16
    return np.asarray(values)


def read_boxes(boxes: Any, limit: int) -> np.ndarray:
    boxes = as_array(boxes)
    if boxes.shape == (0,):
        boxes = boxes.reshape(0, 4)
    if boxes.ndim != 2 or boxes.shape[1] != 4:
        raise ValueError(f"boxes must have shape (N, 4), as x1 y1 x2 y2, not {boxes.shape}")
    if len(boxes) > limit:
        raise ValueError(f"{len(boxes)} boxes in one frame is more than max_detections ({limit})")
    return _single(boxes)


def read_scores(scores: Any, count: int) -> np.ndarray:
    return np.ones(count, np.float32) if scores is None else _single(one_for_each_box("scores", scores, count))


def one_for_each_box(name: str, values: Any, count: int) -> np.ndarray:
    values = as_array(values)
    if values.shape != (count,):
        raise ValueError(f"{name} must have shape ({count},), one for each box, not {values.shape}")
    return values


def read_image(image: Any) -> np.ndarray | None:
    if image is None:
        return None
    image = as_array(image)
    if image.dtype != np.uint8 or not image.size or image.shape[2:] not in ((), (3,)) or image.ndim < 2:
        raise ValueError(f"image must be uint8, (H, W, 3) BGR or (H, W) grey, not {image.dtype} {image.shape}")
    return np.ascontiguousarray(image) if image.ndim == 3 else np.dstack([image] * 3)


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


def _single(values: np.ndarray) -> np.ndarray:
    """A fresh float32 array: one type to compile for, and the same tracks whichever precision the numbers came in."""
    if values.dtype == np.float32:
        return values.copy()
    with np.errstate(over="ignore"):  # what overflows is dropped as infinite
        return values.astype(np.float32, order="C")
