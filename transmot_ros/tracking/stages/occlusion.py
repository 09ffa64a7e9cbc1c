"""Stage 3 (§4.4): before an object gets a new id, ask whether it is a duplicate, or a track that was lost there."""

import math

import numpy as np

from transmot_ros.geometry.base import Geometry
from transmot_ros.geometry.neighbours import insert, neighbours, search_table
from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.candidates import MAX_NEIGHBOURS, candidate_table, outranks, unmatched_table
from transmot_ros.tracking.frame import DISCARDED, UNMATCHED, Estimates, FrameState, Matches, choose_matches
from transmot_ros.tracking.history import unseen
from transmot_ros.tracking.identity.gallery import Embeddings, excess_distance
from transmot_ros.tracking.motion.kalman import VELOCITY
from transmot_ros.tracking.state import Record

SAME_BOX = 0.8  # Estimate: above this IoU, which NMS seldom lets through, two boxes of a class are of one object.
SAME_BOX_ACROSS_CLASSES = 0.95  # Estimate: a rider and what they ride differ by more than this,
SHARED_SCORE = 1.15  # and their scores add up to more than this, which two guesses at one object's class do not.
SURE_IOU = 0.7  # Estimate: at this predicted IoU a box may lie inside another, like a child in front of a parent.
MAX_CANDIDATES = 3  # Budget: the newcomers that each lost tracklet is compared with.
MAX_SIZE_RATIO = 1.3  # Estimate: an object that comes back in the same place has about the same size.
APPEARANCE_COST = 1.3  # Estimate: D_top for a stranger's cosine distance. The paper adds the two as they are.
CONFIDENCE = 0.4  # Measured: the share of matches by position that are right, by `python -m benchmarks.confidence`.
FEW = 6.0  # Estimate: among more objects than this, a stranger is near any place, so the threshold shrinks.
POSITION_SECONDS = 6.0  # Estimate: after this long, whoever is in the same place may as well be someone else,
STILL_SPEED = 0.1  # unless the track was slower than this, in box sizes a second, which is within the filter's noise.


@kernel
def discard_duplicates(frame: FrameState, estimates: Estimates, duplicate_overlap: float) -> None:
    """A duplicate is an unmatched candidate that repeats a better box, or is doubtful and lies inside a matched one."""
    geometry, candidates, tracklet_of = frame.geometry, frame.candidates, frame.tracklet_of
    for row, other_row in neighbours(unmatched_table(frame), candidate_table(frame, 0.0), MAX_NEIGHBOURS + 1):
        candidate, other, other_is_matched = candidates[row], candidates[other_row], tracklet_of[other_row] >= 0
        inside = other_is_matched and geometry.share_inside(candidate.box, other.box) > duplicate_overlap
        is_part = inside and candidate.label == other.label and estimates.candidate_iou[row] < SURE_IOU
        is_one_class = candidate.label == other.label or candidate.confidence + other.confidence < SHARED_SCORE
        is_repeat = geometry.iou(candidate.box, other.box) > (SAME_BOX if is_one_class else SAME_BOX_ACROSS_CLASSES)
        if is_part or (is_repeat and outranks(other, other_is_matched, candidate, False)):
            tracklet_of[row] = DISCARDED


@kernel
def find_newcomers(frame: FrameState, estimates: Estimates, settings: Record) -> np.ndarray:
    """The rows of the candidates that are about to get a new id, on their own or on a tentative tracklet."""
    newcomers, count = np.empty(len(frame.candidates), np.int64), 0
    for row, owner in enumerate(frame.tracklet_of):
        newcomers[count] = row
        if owner == UNMATCHED:
            count += estimates.candidate_iou[row] > settings.birth_threshold
        elif owner != DISCARDED and not frame.tracklets[owner].id:
            count += estimates.tracklet_iou[owner] > max(settings.birth_threshold, settings.report_threshold)
    return newcomers[:count]


@kernel
def match_by_position(frame: FrameState, newcomers: np.ndarray, embeddings: Embeddings, settings: Record) -> Matches:
    """Tracklets beyond the network's horizon, and newcomers near their last box. The cost is D_top plus appearance."""
    if not len(newcomers):
        return Matches(np.empty((0, 2), np.int64), np.empty(0))
    geometry, tracklets, candidates, stats = frame.geometry, frame.tracklets, frame.candidates, frame.stream_stats[0]
    lost, arrived = search_table(len(tracklets)), search_table(len(candidates))
    for row, tracklet in enumerate(tracklets):
        is_lost = tracklet.id != 0 and not tracklet.pinned and frame.candidate_of[row] == UNMATCHED
        last, seconds = tracklet.history[0].box, unseen(tracklet, stats)
        if is_lost and seconds > settings.horizon and (seconds <= POSITION_SECONDS or _stood_still(geometry, tracklet)):
            insert(
                lost,
                row,
                geometry.bounds(last),
                geometry.height(last) / 2 + math.hypot(tracklet.camera_shift[0], tracklet.camera_shift[1]),
            )
    for row in newcomers:
        owner = frame.tracklet_of[row]
        if owner == UNMATCHED or not tracklets[owner].id:  # The others have just been re-identified.
            insert(arrived, row, geometry.bounds(candidates[row].box), 0.0)

    pairs = neighbours(lost, arrived, MAX_CANDIDATES)
    margins, threshold = np.zeros(len(pairs)), settings.occlusion_threshold * FEW / max(stats.boxes, FEW)
    for pair, (row, candidate_row) in enumerate(pairs):
        last, candidate = tracklets[row].history[0].box, candidates[candidate_row]
        if candidate.label == tracklets[row].labels[0] and geometry.size_ratio(last, candidate.box) < MAX_SIZE_RATIO:
            margins[pair] = threshold - _top_distance(geometry, tracklets[row], candidate)
            margins[pair] -= APPEARANCE_COST * excess_distance(embeddings, tracklets[row], candidate_row)
    return choose_matches(pairs, margins, np.full(len(pairs), CONFIDENCE))


@kernel
def _top_distance(geometry: Geometry, tracklet: Record, candidate: Record) -> float:
    """D_top with or without the camera's motion, whichever is less. Things that move as one can pass for a camera."""
    last, shift = tracklet.history[0].box, tracklet.camera_shift
    unmoved = geometry.recentred(last, geometry.centre(last)[0] - shift[0], geometry.centre(last)[1] - shift[1], 1.0)
    return min(geometry.top_distance(last, candidate.box), geometry.top_distance(unmoved, candidate.box))


@kernel
def _stood_still(geometry: Geometry, tracklet: Record) -> bool:
    """The steady filter keeps the velocity that it had at the last detection."""
    x, y = tracklet.steady_filter[0, VELOCITY], tracklet.steady_filter[1, VELOCITY]
    return tracklet.hits > 2 and x**2 + y**2 < STILL_SPEED**2 * geometry.squared_side(tracklet.history[0].box)
