"""What a tracklet remembers: its T states, its class, and which side is its front."""

import math

import numpy as np

from transmot_ros.model.graphs import T
from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.state import CLASS_VOTES, Record

SLOT_PHASE = 0.0037  # Bound: any odd number of seconds keeps the periods' edges off the stamps of common frame rates.
VOTE_SECONDS = 1.0  # Estimate: a flicker of the class is shorter than this, and a traffic light's phase is longer.
FRONT_FADE = 0.95  # Estimate: a detector's flips of a heading come in runs far shorter than 20 frames.


@kernel
def unseen(tracklet: Record, stats: Record) -> float:
    """Seconds since its latest detection."""
    return stats.stamp - tracklet.history[0].stamp


@kernel
def given_unseen(tracklet: Record, stats: Record) -> float:
    """The same by the caller's stamps, which is what users' limits in seconds mean."""
    return stats.given_stamp - tracklet.history[0].given_stamp


@kernel
def remember(tracklet: Record, candidate: Record, slot_periods: np.ndarray) -> None:
    """Make the candidate the newest state.

    Each slot after the first has a period, and takes a new state only once in each period of the clock. So T slots
    reach back about a second at any frame rate, and all tracklets in view hold the same moments. With periods of 0,
    the slots are the last T detections.
    """
    history, length, last = tracklet.history, tracklet.history_length, 0
    while last < min(length, T - 1):
        period, newer, older = slot_periods[last], history[last].stamp, history[last + 1].stamp
        if last + 1 < length and period > 0 and _period_of(newer, period) == _period_of(older, period):
            break
        last += 1
    tracklet.history_length = max(length, last + 1)
    for slot in range(last, 0, -1):
        history[slot] = history[slot - 1]
    history[0] = candidate


@kernel
def _period_of(stamp: float, period: float) -> int:
    return math.floor((stamp + SLOT_PHASE) / period)


@kernel
def vote(tracklet: Record, label: int, seconds: float) -> None:
    """Count a detection's class, `seconds` after the frame before, and keep the majority first.

    Votes fade, so the class follows a lasting change. A class not yet counted takes the rarest one's place.
    """
    labels, votes = tracklet.labels, tracklet.votes
    for place in range(CLASS_VOTES):
        votes[place] *= VOTE_SECONDS / (VOTE_SECONDS + seconds)
    place = 0
    while place < CLASS_VOTES - 1 and votes[place] and labels[place] != label:
        place += 1
    votes[place] = votes[place] + 1 if labels[place] == label else 1
    labels[place] = label
    while place and votes[place] > votes[place - 1]:
        labels[place - 1], labels[place] = labels[place], labels[place - 1]
        votes[place - 1], votes[place] = votes[place], votes[place - 1]
        place -= 1


@kernel
def vote_for_front(tracklet: Record, turns: int) -> None:
    """Count a detection whose heading was this many quarter turns on from the tracklet's angle."""
    for side in range(4):
        tracklet.front_votes[side] = FRONT_FADE * tracklet.front_votes[side] + (side == turns)


@kernel
def front_of(tracklet: Record) -> int:
    """The quarter turns from its angle to the heading that most detections had."""
    front = 0
    for side in range(1, 4):
        if tracklet.front_votes[side] > tracklet.front_votes[front]:
            front = side
    return front
