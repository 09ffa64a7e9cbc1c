"""Which candidates are worth embedding in a frame: those on which a decision hangs."""

import numpy as np

from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.assignment import best_two, rival
from transmot_ros.tracking.frame import UNMATCHED, FrameState
from transmot_ros.tracking.graphs.gate import Links, split_links
from transmot_ros.tracking.history import given_unseen
from transmot_ros.tracking.identity.similarity import appearance_changed
from transmot_ros.tracking.state import Record

REFRESH_SECONDS = 0.2  # Budget: how often a track that stage 1 matches is embedded. No view counts for longer.
YOUNG_SECONDS = 3.0  # Estimate: whoever comes back is half hidden at first, so a new track may be an old one this long.
MAX_HIDDEN = 0.7  # Estimate: a box with more than this share behind another mostly shows the other.
MIN_SCORE = 0.3  # Estimate: below this class score, a crop seldom shows a whole object.
CLEAR_IOU = 0.5  # Estimate: a track that was just seen keeps a box that it overlaps by more than this,
CLEAR_LEAD = 0.25  # if no rival pair comes this close, whatever the box looks like.
PINNED = 10.0  # Bound: above every other priority.


@kernel
def choose_crops(frame: FrameState, links: Links, budget: int) -> np.ndarray:
    """The rows of up to `budget` candidates. Routine ones, on which no decision hangs, get only its first half."""
    (priorities, is_routine), routine_budget = _priorities(frame), budget - budget // 2
    rows, count = np.empty(len(priorities), np.int64), 0
    for row, priority in enumerate(priorities):
        rows[count] = row
        count += priority > 0
    if count <= routine_budget:
        return rows[:count]
    _mark_clear_matches(frame, split_links(links)[0], is_routine)
    for place in range(min(budget, count)):
        best, most = UNMATCHED, 0.0
        for row, priority in enumerate(priorities):
            if priority > most and (place < routine_budget or not is_routine[row]):
                best, most = row, priority
        if best == UNMATCHED:
            return rows[:place]
        rows[place], priorities[best] = best, 0.0
    return rows[: min(budget, count)]


@kernel
def _mark_clear_matches(frame: FrameState, real_pairs: np.ndarray, is_routine: np.ndarray) -> None:
    """A candidate whose match in stage 2 is all but sure is routine too."""
    ious = np.empty(len(real_pairs))
    for pair, (row, candidate_row) in enumerate(real_pairs):
        ious[pair] = frame.geometry.iou(frame.tracklets[row].box, frame.candidates[candidate_row].box)
    for_tracklet, for_candidate = best_two(real_pairs[:, 0], ious), best_two(real_pairs[:, 1], ious)
    for pair, (row, candidate_row) in enumerate(real_pairs):
        tracklet, iou = frame.tracklets[row], ious[pair]
        lead = iou - max(rival(for_tracklet, row, iou), rival(for_candidate, candidate_row, iou))
        is_steady = tracklet.id != 0 and not (tracklet.misses or tracklet.pinned or appearance_changed(tracklet))
        is_routine[candidate_row] |= is_steady and iou > CLEAR_IOU and lead > CLEAR_LEAD


@kernel
def _priorities(frame: FrameState) -> tuple[np.ndarray, np.ndarray]:
    """How much each candidate's embedding is wanted, or 0 for not at all; and whether it is routine.

    A pinned track's come first. Next are those that stage 1 left, which are newcomers and boxes in a crossing.
    """
    geometry, stats, owners, first_loss = frame.geometry, frame.stream_stats[0], frame.tracklet_of, np.inf
    for tracklet in frame.tracklets:
        if tracklet.id and tracklet.misses:
            first_loss = min(first_loss, tracklet.history[0].given_stamp)
    priorities, is_routine = np.zeros(len(owners)), np.zeros(len(owners), np.bool_)
    for row, candidate in enumerate(frame.candidates):
        if candidate.hidden > MAX_HIDDEN or candidate.class_score < MIN_SCORE:
            continue
        if owners[row] >= 0:
            tracklet = frame.tracklets[owners[row]]
            priorities[row] = _refresh_priority(tracklet, candidate, stats)
            may_have_returned = tracklet.born > max(first_loss, stats.given_stamp - YOUNG_SECONDS)
            is_routine[row] = not (tracklet.pinned or may_have_returned)
        elif owners[row] == UNMATCHED:
            priorities[row] = 1 + candidate.normalized_score + min(3 * candidate.covered, 1.0)
    for row, tracklet in enumerate(frame.tracklets):
        if tracklet.pinned and frame.candidate_of[row] == UNMATCHED and given_unseen(tracklet, stats) < YOUNG_SECONDS:
            for candidate_row, candidate in enumerate(frame.candidates):
                if priorities[candidate_row] and owners[candidate_row] == UNMATCHED:
                    distance = geometry.top_distance(tracklet.box, candidate.box)
                    priorities[candidate_row] += PINNED * max(2 - distance, 0.0)
    return priorities, is_routine


@kernel
def _refresh_priority(tracklet: Record, candidate: Record, stats: Record) -> float:
    """It grows with the wait, so that everyone in a crowd gets a turn.

    The wait counts double for a young track, and for one that touches another just before or after a crossing.
    """
    waited = tracklet.history[0].stamp - tracklet.embedded_at
    if stats.given_stamp - tracklet.born < YOUNG_SECONDS or candidate.covered > 0:
        waited *= 2
    if waited < REFRESH_SECONDS and tracklet.appearance_seconds:
        return 0.0
    return PINNED if tracklet.pinned else 0.5 + min(1.5 * waited, 3.0)
