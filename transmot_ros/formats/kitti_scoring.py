"""KITTI's rules for scoring, as TrackEval has them: boxes in the image, and each class alone."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from transmot_ros.formats import rows, scoring
from transmot_ros.formats.layouts import CORNERS
from transmot_ros.formats.sequence import LabelTable, TrackTable, select

LOOKALIKES = {"car": "van", "pedestrian": "person"}  # the scored classes; a track on their lookalike is no mistake
MAX_OCCLUSION = 2
MIN_HEIGHT = 25  # pixels
_EPSILON = np.finfo(float).eps


def contests(labels_file: Path, results: Path) -> Iterator[tuple[str, scoring.Contest]]:
    """What is compared for each class of one sequence."""
    table, tracks = rows.read_rows(labels_file), rows.read_tracks(results)
    if len(tracks.ids) and tracks.classes is None:
        raise ValueError(f"{results} has no classes, which KITTI's rules need: write it in KITTI's format")
    if tracks.is_3d:
        raise ValueError(f"{results} has no boxes in the image, which are what KITTI scores: track with calib/")
    kinds = np.char.lower(table.get("class", ""))
    tracked = np.char.lower(np.zeros(0, str) if tracks.classes is None else tracks.classes.astype(str))
    regions = table.rows(kinds == "dontcare")
    excused = _is_excused(tracks, regions["frame"], regions.finite(*CORNERS))
    for name, lookalike in LOOKALIKES.items():
        own = table.rows(np.isin(kinds, (name, lookalike)) & (table["id"] >= 0))
        scored = np.char.lower(own.get("class", "")) == name
        scored &= (own.get("truncated", 0) < 1) & (own.get("occluded", 0) <= MAX_OCCLUSION)
        labels = LabelTable(own["frame"], own.finite(*CORNERS), rows.ids_in(own), scored, np.ones(len(scored)))
        is_own = (tracked == name) & (tracks.ids >= 0)
        yield name, scoring.Contest(select(tracks, is_own), labels, None, excused[is_own])


def _is_excused(tracks: TrackTable, frames: np.ndarray, regions: np.ndarray) -> np.ndarray:
    """Which boxes are too small to have been labelled, or lie mostly in a region that was not."""
    sizes = tracks.boxes[:, 2:] - tracks.boxes[:, :2]
    excused = sizes[:, 1] <= MIN_HEIGHT + _EPSILON
    spans = map(slice, tracks.frames.searchsorted(frames), tracks.frames.searchsorted(frames, "right"))
    for region, span in zip(regions, spans, strict=True):
        inside = np.minimum(tracks.boxes[span, 2:], region[2:]) - np.maximum(tracks.boxes[span, :2], region[:2])
        excused[span] |= inside.clip(0).prod(axis=1) > (0.5 + _EPSILON) * sizes[span].prod(axis=1)
    return excused
