"""Tracking other libraries' detections in their own types. Neither library is imported."""

from typing import Any

import numpy as np

from transmot_ros.tracking.detections import as_array
from transmot_ros.tracking.tracker import Tracker


def track_supervision(tracker: Tracker, detections: Any, **frame: Any) -> Any:
    """Those of supervision's `Detections` that belong to a track, with `tracker_id` set, and their masks and data.

    `frame` is `stamp`, `image` and the other keywords of `Tracker.update`.
    """
    boxes, corners = detections.xyxy, detections.data.get("xyxyxyxy")
    if corners is not None:
        boxes, frame["angles"] = _from_corners(corners)
    rows, ids = _detected(tracker, boxes, detections.confidence, detections.class_id, frame)
    tracked = detections[rows]
    tracked.tracker_id = ids
    return tracked


def track_ultralytics(tracker: Tracker, result: Any, **frame: Any) -> Any:
    """One of Ultralytics' `Results` as its own `track` gives it: the tracked boxes with `id`, masks and keypoints.

    `frame` is as for `track_supervision`. The image is the result's own, unless one is given.
    """
    import torch

    kind = "boxes" if result.obb is None else "obb"
    found = getattr(result, kind)
    if found is None:
        raise ValueError("the result has no boxes: it must be from a model that detects objects")
    data = as_array(found.data)  # the box's numbers, perhaps an id, the score and the class
    boxes = numbers = data[:, : 4 if kind == "boxes" else 5]
    if kind == "obb":
        boxes, frame["angles"] = _about(numbers[:, :2], numbers[:, 2:4]), numbers[:, 4]
    rows, ids = _detected(tracker, boxes, data[:, -2], data[:, -1], {"image": result.orig_img} | frame)
    with_ids = np.column_stack([numbers[rows], ids, data[rows, -2:]])
    tracked = result[rows]
    tracked.update(**{kind: torch.as_tensor(with_ids, dtype=torch.float32, device=torch.as_tensor(found.data).device)})
    return tracked


def _detected(
    tracker: Tracker, boxes: Any, scores: Any, classes: Any, frame: dict[str, Any]
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that belong to a track, and their ids. A track that the detector has just missed has no row."""
    tracks = tracker.update(boxes, scores, classes, **frame)
    detected = tracks.detection_index >= 0
    return tracks.detection_index[detected], tracks.ids[detected]


def _from_corners(corners: Any) -> tuple[np.ndarray, np.ndarray]:
    """Rotated boxes and their angles, from (N, 4, 2) corners in order around each."""
    corners = np.reshape(corners, (-1, 4, 2)).astype(float)
    sides = np.diff(corners[:, :3], axis=1)  # (N, 2, 2): along the width, and along the height
    return _about(corners.mean(axis=1), np.linalg.norm(sides, axis=2)), np.arctan2(sides[:, 0, 1], sides[:, 0, 0])


def _about(centres: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return np.hstack([centres - sizes / 2, centres + sizes / 2])
