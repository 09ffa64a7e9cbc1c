"""Which candidates are worth embedding in a frame: those on which a decision hangs."""

import numpy as np

from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.frame import UNMATCHED, FrameState
from transmot_ros.tracking.history import given_unseen
from transmot_ros.tracking.state import Record

REFRESH_SECONDS = 0.2  # Budget: how often a track that stage 1 matches is embedded. No view counts for longer.
YOUNG_SECONDS = 3.0  # Estimate: whoever comes back is half hidden at first, so a new track may be an old one this long.
MAX_HIDDEN = 0.7  # Estimate: a box with more than this share behind another mostly shows the other.
MIN_SCORE = 0.3  # Estimate: below this class score, a crop seldom shows a whole object.
PINNED = 10.0  # Bound: above every other priority.


@kernel
def crop_priorities(frame: FrameState) -> np.ndarray:
    """How much each candidate's embedding is wanted; 0 for not at all.

    A pinned track's come first. Next are those that stage 1 left, which are newcomers and boxes in a crossing.
    """
    geometry, stats, priorities = frame.geometry, frame.stream_stats[0], np.zeros(len(frame.candidates))
    for row, candidate in enumerate(frame.candidates):
        owner = frame.tracklet_of[row]
        if candidate.hidden > MAX_HIDDEN or candidate.class_score < MIN_SCORE:
            continue
        if owner >= 0:
            priorities[row] = _refresh_priority(frame.tracklets[owner], candidate, stats)
        elif owner == UNMATCHED:
            priorities[row] = 1 + candidate.normalized_score + min(3 * candidate.covered, 1.0)
    for row, tracklet in enumerate(frame.tracklets):
        if tracklet.pinned and frame.candidate_of[row] == UNMATCHED and given_unseen(tracklet, stats) < YOUNG_SECONDS:
            for candidate_row, candidate in enumerate(frame.candidates):
                if priorities[candidate_row] and frame.tracklet_of[candidate_row] == UNMATCHED:
                    distance = geometry.top_distance(tracklet.box, candidate.box)
                    priorities[candidate_row] += PINNED * max(2 - distance, 0.0)
    return priorities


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
