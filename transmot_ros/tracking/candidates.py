"""A frame's detections as candidates, and how they lie among each other."""

import numpy as np

from transmot_ros.geometry.base import Geometry
from transmot_ros.geometry.neighbours import insert, neighbours, search_table
from transmot_ros.runtime.kernels import kernel, put
from transmot_ros.tracking.frame import DISCARDED, UNMATCHED, FrameState
from transmot_ros.tracking.scores import CONFIDENT, normalize_scores
from transmot_ros.tracking.state import NO_EXTENT, Record

EXTENT_SECONDS = 20.0  # Estimate: a box counts toward the edges for once or twice this, in which people cross a view.
MAX_NEIGHBOURS = 6  # Budget: the edges of a node, besides the one to itself. It keeps a crowd's cost linear.


@kernel
def fill_candidates(
    geometry: Geometry,
    candidates: np.ndarray,
    boxes: np.ndarray,
    scores: np.ndarray,
    labels: np.ndarray,
    depths: np.ndarray,
    stream_stats: np.ndarray,
) -> int:
    """Write a record for each detection that is finite and has a size, and return their count."""
    stats, count = stream_stats[0], 0
    for row in range(len(boxes)):
        if geometry.is_valid(boxes[row]) and np.isfinite(scores[row]):
            candidate = candidates[count]
            put(candidate.box, boxes[row])
            candidate.score, candidate.label, candidate.index = scores[row], labels[row], row
            candidate.stamp, candidate.given_stamp = stats.stamp, stats.given_stamp
            if len(depths) and 0 < depths[row] < np.inf:
                candidate.depth, stats.has_depths = depths[row], True
            candidate.serial = stats.candidates + count
            count += 1
    stats.candidates += count
    normalize_scores(candidates[:count], stats, geometry.TAKES_LOGITS)
    _update_extent(geometry, candidates[:count], stats)
    return count


@kernel
def _update_extent(geometry: Geometry, candidates: np.ndarray, stats: Record) -> None:
    if stats.stamp - stats.extent_stamp > EXTENT_SECONDS:
        put(stats.extent, stats.next_extent)
        put(stats.next_extent, NO_EXTENT)
        stats.extent_stamp = stats.stamp
    for candidate in candidates:
        if candidate.class_score > CONFIDENT:
            left, top, right, bottom = geometry.bounds(candidate.box)
            for view in (stats.extent, stats.next_extent):
                put(view, (min(view[0], left), min(view[1], top), max(view[2], right), max(view[3], bottom)))


@kernel
def outranks(candidate: Record, is_matched: bool, other: Record, other_is_matched: bool) -> bool:
    """A strict order: matched first, then by score, then by position in the input."""
    return (is_matched, candidate.score, other.index) > (other_is_matched, other.score, candidate.index)


@kernel
def candidate_table(frame: FrameState, min_score: float) -> np.ndarray:
    """A `search_table` of the candidates that are not discarded, from this class score up."""
    table = search_table(len(frame.candidates))
    for row, candidate in enumerate(frame.candidates):
        if frame.tracklet_of[row] != DISCARDED and candidate.class_score >= min_score:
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
        if other.label != candidate.label and iou > candidate.other_class_iou:
            candidate.other_class_iou, candidate.other_class_confidence = iou, other.confidence
        if other.normalized_score > CONFIDENT:
            candidate.covered = max(candidate.covered, inside)
            if geometry.is_in_front(other.box, candidate.box):
                candidate.hidden = max(candidate.hidden, inside)
        if other_is_matched:
            candidate.matched_iou = max(candidate.matched_iou, iou)
            candidate.inside_matched = max(candidate.inside_matched, inside)


@kernel
def confident_bounds(frame: FrameState) -> np.ndarray:
    """The (K, 4) rectangles around the confident candidates, for work on the image."""
    rectangles, count = np.empty((len(frame.candidates), 4)), 0
    for candidate in frame.candidates:
        put(rectangles[count], frame.geometry.bounds(candidate.box))
        count += candidate.class_score > CONFIDENT
    return rectangles[:count]


@kernel
def boxes_of(candidates: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, bool]:
    """Some candidates' boxes, and `are_turned`."""
    boxes = np.empty((len(rows), len(candidates[0].box)))
    for place, row in enumerate(rows):
        put(boxes[place], candidates[row].box)
    return boxes, are_turned(candidates)


@kernel
def are_turned(candidates: np.ndarray) -> bool:
    """Whether any has an angle."""
    turned = False
    for candidate in candidates:
        turned |= candidate.box[-1] != 0
    return turned
