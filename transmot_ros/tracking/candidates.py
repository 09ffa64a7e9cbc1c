"""A frame's detections as candidate records, with cues that mean the same for every detector."""

import numpy as np

from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.boxes import iou, put, share_inside
from transmot_ros.tracking.neighbours import enter, neighbours, searchable
from transmot_ros.tracking.state import CANDIDATE, NOBODY, Record

LARGEST_COORDINATE = 1e7
SMALLEST_SIDE = 1e-6  # boxes may be normalised to 0–1
LEAST_TOP_SCORE = 0.3  # so that an empty room's noise is not scaled up into objects
CONFIDENT = 0.5  # strength
NEIGHBOURS = 6  # edges of a node, besides itself


def read_candidates(boxes: np.ndarray, scores: np.ndarray, labels: np.ndarray, scenes: np.ndarray) -> np.ndarray:
    """Records for the usable detections. Those that are not finite, or have no size, are left out."""
    candidates = np.zeros(len(boxes), CANDIDATE)
    return candidates[: _fill(candidates, boxes, scores, labels, scenes)]


@kernel
def _fill(candidates: np.ndarray, boxes: np.ndarray, scores: np.ndarray, labels: np.ndarray, scenes: np.ndarray) -> int:
    scene, count = scenes[0], 0
    for row in range(len(boxes)):
        if _usable(boxes[row]) and np.isfinite(scores[row]):
            candidate = candidates[count]
            put(candidate.box, boxes[row])
            candidate.score, candidate.label, candidate.index = scores[row], labels[row], row
            candidate.tracklet = NOBODY
            scene.top_score = min(max(scene.top_score, candidate.score), 1.0)
            scene.low_score = max(min(scene.low_score, candidate.score), 0.0)
            count += 1
    for candidate in candidates[:count]:
        _rate(candidate, scene)
    return count


@kernel
def _usable(box: np.ndarray) -> bool:
    inside = min(box[0], box[1]) > -LARGEST_COORDINATE and max(box[2], box[3]) < LARGEST_COORDINATE
    return inside and box[2] - box[0] > SMALLEST_SIDE and box[3] - box[1] > SMALLEST_SIDE


@kernel
def _rate(candidate: Record, scene: Record) -> None:
    score, spread = min(max(candidate.score, 0.0), 1.0), scene.top_score - scene.low_score
    candidate.strength = score / max(scene.top_score, LEAST_TOP_SCORE) if scene.top_score > 0 else 1.0
    candidate.rank = (score - scene.low_score) / spread if spread > 0 else 1.0
    if candidate.strength > CONFIDENT:
        box, bounds = candidate.box, scene.bounds
        put(bounds, (min(bounds[0], box[0]), min(bounds[1], box[1]), max(bounds[2], box[2]), max(bounds[3], box[3])))


@kernel
def is_open(candidate: Record) -> bool:
    """Whether later stages may still match it."""
    return candidate.tracklet == NOBODY and not candidate.removed


@kernel
def outranks(candidate: Record, other: Record) -> bool:
    """A strict order: matched first, then by score, then by position in the input."""
    return (candidate.tracklet != NOBODY, candidate.score, other.index) > (
        other.tracklet != NOBODY,
        other.score,
        candidate.index,
    )


@kernel
def remaining(candidates: np.ndarray, least_strength: float) -> np.ndarray:
    """The candidates that have not been removed, as a `searchable` table."""
    table = searchable(len(candidates))
    for row, candidate in enumerate(candidates):
        if not candidate.removed and candidate.strength >= least_strength:
            enter(table, row, candidate.box, 0.0)
    return table


@kernel
def survey_overlaps(candidates: np.ndarray) -> None:
    """Fill in how each candidate lies among the others, once stage 1 has had its pick."""
    table = remaining(candidates, 0.0)
    for row, other_row in neighbours(table, table, NEIGHBOURS + 1):
        if row == other_row:
            continue
        candidate, other = candidates[row], candidates[other_row]
        overlap, inside = iou(candidate.box, other.box), share_inside(candidate.box, other.box)
        if outranks(other, candidate):
            candidate.twin = max(candidate.twin, overlap)
        if other.strength > CONFIDENT:
            candidate.covered = max(candidate.covered, inside)
            if other.box[3] > candidate.box[3]:
                candidate.hidden = max(candidate.hidden, inside)
        if other.tracklet != NOBODY:
            candidate.taken_overlap = max(candidate.taken_overlap, overlap)
            candidate.taken_inside = max(candidate.taken_inside, inside)
