"""Which pairs of tracklet and candidate are worth the network's time. The gate is loose: the network decides."""

import numpy as np

from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.boxes import area, iou, size, stretch
from transmot_ros.tracking.candidates import is_open
from transmot_ros.tracking.motion import spread
from transmot_ros.tracking.neighbours import enter, neighbours, searchable
from transmot_ros.tracking.state import NOBODY, Record
from transmot_ros.tracking.tracklets import unseen

NEAREST = 5
FIRST_REACH = 5.0  # box sizes, while the velocity is unknown
MOST_REACH = 3.0
ON_TARGET = 0.7  # IoU of a pair so likely that,
NO_RIVAL = 0.35  # below this IoU, another pair with either of its ends is not asked about
MOST_STRETCH = 3.5
MOST_STRETCH_ACROSS_CLASSES = 1.6  # a car may flicker into a truck, but not into a person


@kernel
def is_waiting(tracklet: Record, scene: Record, horizon: float) -> bool:
    """Whether stage 2 may match it."""
    return tracklet.candidate == NOBODY and unseen(tracklet, scene) <= horizon


@kernel
def gate(tracklets: np.ndarray, candidates: np.ndarray, scene: Record, horizon: float) -> np.ndarray:
    """Pairs (E, 2) of a waiting tracklet's row and an open candidate's."""
    waiting, offered = searchable(len(tracklets)), searchable(len(candidates))
    for row, tracklet in enumerate(tracklets):
        if is_waiting(tracklet, scene, horizon):
            enter(waiting, row, tracklet.box, _reach(tracklet))
    for row, candidate in enumerate(candidates):
        if is_open(candidate):
            enter(offered, row, candidate.box, 0.0)

    pairs = neighbours(waiting, offered, NEAREST)
    overlaps = np.empty(len(pairs))
    has_target, is_target = np.zeros(len(tracklets), np.bool_), np.zeros(len(candidates), np.bool_)
    for pair, (row, candidate_row) in enumerate(pairs):
        tracklet = tracklets[row]
        overlaps[pair] = iou(tracklet.box, candidates[candidate_row].box)
        if overlaps[pair] > ON_TARGET and tracklet.streak and not tracklet.unlike:
            has_target[row] = True
            is_target[candidate_row] |= tracklet.id != 0 and tracklet.streak > 2

    count = 0
    for pair, (row, candidate_row) in enumerate(pairs):
        tracklet, candidate = tracklets[row], candidates[candidate_row]
        outclassed = has_target[row] or (is_target[candidate_row] and not tracklet.unlike)
        most = MOST_STRETCH if candidate.label == tracklet.labels[0] else MOST_STRETCH_ACROSS_CLASSES
        if stretch(tracklet.box, candidate.box) < most and not (outclassed and overlaps[pair] < NO_RIVAL):
            pairs[count, 0], pairs[count, 1] = row, candidate_row
            count += 1
    return pairs[:count]


@kernel
def _reach(tracklet: Record) -> float:
    """How far outside the predicted box a candidate may begin."""
    (width, height), extent = size(tracklet.box), area(tracklet.box) ** 0.5
    if tracklet.hits == 1:
        return FIRST_REACH * extent
    if tracklet.unlike:  # it may have been swapped with someone who is now walking away
        return extent
    erratic = max(tracklet.surprise[0] * width, tracklet.surprise[1] * height)
    return min(min(spread(tracklet)) * 1.5 + 3 * erratic, MOST_REACH * extent)
