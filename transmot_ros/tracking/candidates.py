"""A frame's detections as candidates, with scores and overlaps that mean the same for every detector."""

import numpy as np

from transmot_ros.geometry.base import Geometry
from transmot_ros.geometry.neighbours import insert, neighbours, search_table
from transmot_ros.runtime.kernels import kernel, put
from transmot_ros.tracking.frame import DISCARDED, UNMATCHED, FrameState
from transmot_ros.tracking.state import Record

MIN_TOP_SCORE = 0.3  # Estimate: scores are normalised by at least this, or an empty room's noise would look confident.
CONFIDENT = 0.5  # Estimate: above this normalised score, a box is more likely real than not.
MAX_NEIGHBOURS = 6  # Budget: the edges of a node, besides the one to itself. It keeps a crowd's cost linear.


@kernel
def fill_candidates(
    geometry: Geometry,
    candidates: np.ndarray,
    boxes: np.ndarray,
    scores: np.ndarray,
    labels: np.ndarray,
    stream_stats: np.ndarray,
) -> int:
    """Write a record for each detection that is finite and has a size, and return their count."""
    stats, count = stream_stats[0], 0
    for row in range(len(boxes)):
        if geometry.is_valid(boxes[row]) and np.isfinite(scores[row]):
            candidate = candidates[count]
            put(candidate.box, boxes[row])
            candidate.score, candidate.label, candidate.index = scores[row], labels[row], row
            candidate.stamp, candidate.serial = stats.stamp, stats.candidates + count
            stats.top_score = min(max(stats.top_score, candidate.score), 1.0)
            stats.low_score = max(min(stats.low_score, candidate.score), 0.0)
            count += 1
    stats.candidates += count
    for candidate in candidates[:count]:
        _normalize_score(candidate, stats)
        if candidate.normalized_score > CONFIDENT:
            (left, top, right, bottom), view = geometry.bounds(candidate.box), stats.extent
            put(view, (min(view[0], left), min(view[1], top), max(view[2], right), max(view[3], bottom)))
    return count


@kernel
def _normalize_score(candidate: Record, stats: Record) -> None:
    score, spread = min(max(candidate.score, 0.0), 1.0), stats.top_score - stats.low_score
    candidate.normalized_score = score / max(stats.top_score, MIN_TOP_SCORE) if stats.top_score > 0 else 1.0
    candidate.score_rank = (score - stats.low_score) / spread if spread > 0 else 1.0


@kernel
def outranks(candidate: Record, is_matched: bool, other: Record, other_is_matched: bool) -> bool:
    """A strict order: matched first, then by score, then by position in the input."""
    return (is_matched, candidate.score, other.index) > (other_is_matched, other.score, candidate.index)


@kernel
def candidate_table(frame: FrameState, min_score: float) -> np.ndarray:
    """A `search_table` of the candidates that are not discarded, from this normalised score up."""
    table = search_table(len(frame.candidates))
    for row, candidate in enumerate(frame.candidates):
        if frame.tracklet_of[row] != DISCARDED and candidate.normalized_score >= min_score:
            insert(table, row, frame.geometry.bounds(candidate.box), 0.0)
    return table


@kernel
def unmatched_table(frame: FrameState) -> np.ndarray:
    """A `search_table` of the candidates that a stage may still match."""
    table = search_table(len(frame.candidates))
    for row, candidate in enumerate(frame.candidates):
        if frame.tracklet_of[row] == UNMATCHED:
            insert(table, row, frame.geometry.bounds(candidate.box), 0.0)
    return table


@kernel
def measure_overlaps(frame: FrameState) -> None:
    """Fill in how each candidate lies among the others, after stage 1."""
    geometry, candidates, tracklet_of = frame.geometry, frame.candidates, frame.tracklet_of
    table = candidate_table(frame, 0.0)
    for row, other_row in neighbours(table, table, MAX_NEIGHBOURS + 1):
        if row == other_row:
            continue
        candidate, other, other_is_matched = candidates[row], candidates[other_row], tracklet_of[other_row] >= 0
        iou, inside = geometry.iou(candidate.box, other.box), geometry.share_inside(candidate.box, other.box)
        if outranks(other, other_is_matched, candidate, tracklet_of[row] >= 0):
            candidate.duplicate_iou = max(candidate.duplicate_iou, iou)
        if other.normalized_score > CONFIDENT:
            candidate.covered = max(candidate.covered, inside)
            if geometry.is_in_front(other.box, candidate.box):
                candidate.hidden = max(candidate.hidden, inside)
        if other_is_matched:
            candidate.matched_iou = max(candidate.matched_iou, iou)
            candidate.inside_matched = max(candidate.inside_matched, inside)


@kernel
def bounds_of(geometry: Geometry, boxes: np.ndarray) -> np.ndarray:
    """The (K, 4) rectangles around K boxes, for work on the image."""
    rectangles = np.empty((len(boxes), 4))
    for row in range(len(boxes)):
        put(rectangles[row], geometry.bounds(boxes[row]))
    return rectangles
