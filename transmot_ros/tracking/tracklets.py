"""What a tracklet remembers: its T states and its class."""

import math

import numpy as np

from transmot_ros.model.graphs import T
from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.boxes import put
from transmot_ros.tracking.state import CLASS_VOTES, CUES, Record

CUE_COUNT = len(CUES)
SLOT_PHASE = 0.0037  # seconds; keeps the periods' edges off the stamps of common frame rates


@kernel
def unseen(tracklet: Record, scene: Record) -> float:
    """Seconds since its latest detection."""
    return scene.stamp - tracklet.past_stamps[0]


@kernel
def link(tracklets: np.ndarray, row: int, candidates: np.ndarray, candidate_row: int, stage: int) -> None:
    """Match a tracklet and a candidate."""
    tracklet, candidate = tracklets[row], candidates[candidate_row]
    tracklet.candidate, tracklet.index, tracklet.stage, tracklet.presence = candidate_row, candidate.index, stage, 1.0
    candidate.tracklet = row


@kernel
def remember(tracklet: Record, candidate: Record, stamp: float, periods: np.ndarray) -> None:
    """Make the candidate the newest state.

    A state that is pushed out of a slot moves to the next only if that one's is from an earlier period of the clock.
    So T slots reach back about a second at any frame rate, and all tracklets in view hold the same moments.
    With periods of 0 the slots are the last T detections.
    """
    stamps, last = tracklet.past_stamps, 0
    while last < min(tracklet.depth, T - 1):
        period = periods[last]
        if last + 1 < tracklet.depth and period > 0 and _tick(stamps[last], period) == _tick(stamps[last + 1], period):
            break
        last += 1
    tracklet.depth = max(tracklet.depth, last + 1)
    for slot in range(last, 0, -1):
        stamps[slot] = stamps[slot - 1]
        put(tracklet.past_boxes[slot], tracklet.past_boxes[slot - 1])
        put(tracklet.past_cues[slot], tracklet.past_cues[slot - 1])
    stamps[0] = stamp
    put(tracklet.past_boxes[0], candidate.box)
    cues = tracklet.past_cues[0]
    put(cues, (candidate.strength, candidate.rank, candidate.covered, candidate.hidden, candidate.likeness))
    put(cues[CUE_COUNT:], candidate.visual)


@kernel
def _tick(stamp: float, period: float) -> int:
    return math.floor((stamp + SLOT_PHASE) / period)


@kernel
def vote(tracklet: Record, label: int) -> None:
    """Count a detection's class, keeping the majority first. A class not yet counted takes the rarest one's place."""
    labels, votes = tracklet.labels, tracklet.votes
    place = 0
    while place < CLASS_VOTES - 1 and votes[place] and labels[place] != label:
        place += 1
    votes[place] = votes[place] + 1 if labels[place] == label else 1
    labels[place] = label
    while place and votes[place] > votes[place - 1]:
        labels[place - 1], labels[place] = labels[place], labels[place - 1]
        votes[place - 1], votes[place] = votes[place], votes[place - 1]
        place -= 1
