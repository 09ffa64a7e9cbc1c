"""The camera's shift between two frames, from the boxes alone."""

import numpy as np

from transmot_ros.geometry.neighbours import insert, neighbours, search_table
from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.candidates import candidate_table
from transmot_ros.tracking.frame import FrameState
from transmot_ros.tracking.scores import CONFIDENT
from transmot_ros.tracking.state import Record

MIN_OFFSETS = 3  # Bound: the fewest of which a median can ignore one.
MAX_OFFSETS = 64  # Budget: more would hardly move the median.
SEARCH_MARGIN = 0.4  # Estimate: in box sizes, how far around a prediction its detection is looked for.
MAX_SIZE_RATIO = 1.3  # Estimate: boxes that differ more from one frame to the next are of different objects.
TOLERANCE = 0.3  # Estimate: in box sizes, how far an object moves by itself in a frame, its noise included.
JOLT_MARGIN = 4.0  # Estimate: in box sizes, the largest jolt that is looked for.
MAX_VOTERS = 12  # Budget: the tracklets that vote on a jolt,
MAX_VOTES = 4  # and the detections that each one votes for.
RIVAL_SHARE = 0.6  # Estimate: a row of things fits many jolts, so the shortest with this share of the most votes wins.
JOLT_GAIN = 0.85  # Estimate: the rest is left to the filters, so that they learn a motion that lasts, like a belt's.


@kernel
def shift_of_boxes(frame: FrameState) -> tuple[float, float]:
    """The median offset from prediction to nearest detection; or if most are far off, the jolt that most agree on."""
    geometry, tracklets, candidates = frame.geometry, frame.tracklets, frame.candidates
    established, voters = search_table(len(tracklets)), 0
    for row, tracklet in enumerate(tracklets):
        voters += _may_vote(tracklet)
        if tracklet.hit_streak >= 2:
            insert(established, row, geometry.bounds(tracklet.box), SEARCH_MARGIN * geometry.mean_side(tracklet.box))
    confident = candidate_table(frame, CONFIDENT)
    pairs = neighbours(established, confident, 1)

    offsets, count, near, stride = np.empty((2, MAX_OFFSETS)), 0, 0, len(pairs) // MAX_OFFSETS + 1
    for pair in range(0, len(pairs), stride):
        predicted, detected = tracklets[pairs[pair, 0]].box, candidates[pairs[pair, 1]].box
        for axis in range(2):
            offsets[axis, count] = geometry.centre(detected)[axis] - geometry.centre(predicted)[axis]
        near += offsets[0, count] ** 2 + offsets[1, count] ** 2 < TOLERANCE**2 * geometry.squared_side(predicted)
        count += geometry.size_ratio(predicted, detected) < MAX_SIZE_RATIO
    if voters >= 2 and 2 * near * stride <= voters:
        x, y = _jolt(frame, confident, voters)
        if x or y:
            return x, y
    return _shrunk_median(offsets[0, :count]), _shrunk_median(offsets[1, :count])


@kernel
def _may_vote(tracklet: Record) -> bool:
    return tracklet.id != 0 and tracklet.misses <= 1


@kernel
def _shrunk_median(offsets: np.ndarray) -> float:
    """Nearer to 0 the fewer the offsets are, and the more they disagree."""
    count = len(offsets)
    if count < MIN_OFFSETS:
        return 0.0
    for end in range(1, count):  # An insertion sort: there are few, and numba takes seconds to compile NumPy's.
        place = end
        while place and offsets[place - 1] > offsets[place]:
            offsets[place - 1], offsets[place] = offsets[place], offsets[place - 1]
            place -= 1
    median, quarter = (offsets[(count - 1) // 2] + offsets[count // 2]) / 2, (count - 1) // 4
    spread = offsets[count - 1 - quarter] - offsets[quarter]
    return median**3 / (median**2 + 4 * spread**2 / count) * count / (count + 1) if median else 0.0


@kernel
def _jolt(frame: FrameState, confident: np.ndarray, voters: int) -> tuple[float, float]:
    """Each offset from a tracklet to a nearby detection is tried on all. Returns 0 unless one clearly beats none."""
    geometry, tracklets = frame.geometry, frame.tracklets
    table, stride, seen = search_table(len(tracklets)), (voters - 1) // MAX_VOTERS + 1, 0
    for row, tracklet in enumerate(tracklets):
        if _may_vote(tracklet):
            if seen % stride == 0:
                insert(table, row, geometry.bounds(tracklet.box), JOLT_MARGIN * geometry.mean_side(tracklet.box))
            seen += 1
    votes, count = np.empty((MAX_VOTERS * MAX_VOTES, 3)), 0  # an offset, and the size of the box that it is for
    for row, candidate_row in neighbours(table, confident, MAX_VOTES):
        predicted, detected = tracklets[row].box, frame.candidates[candidate_row].box
        if geometry.size_ratio(predicted, detected) < MAX_SIZE_RATIO:
            for axis in range(2):
                votes[count, axis] = geometry.centre(detected)[axis] - geometry.centre(predicted)[axis]
            votes[count, 2] = geometry.mean_side(predicted)
            count += 1

    most = 0.0
    for x, y, _ in votes[:count]:
        most = max(most, _support(votes[:count], x, y)[0])
    needed = max(1.5, voters / stride / 2, _support(votes[:count], 0.0, 0.0)[0] + 1)
    shortest, length = (0.0, 0.0), np.inf
    for x, y, _ in votes[: count if most > needed else 0]:
        support, mean_x, mean_y = _support(votes[:count], x, y)
        if support >= RIVAL_SHARE * most and mean_x**2 + mean_y**2 < length:
            shortest, length = (JOLT_GAIN * mean_x, JOLT_GAIN * mean_y), mean_x**2 + mean_y**2
    return shortest


@kernel
def _support(votes: np.ndarray, x: float, y: float) -> tuple[float, float, float]:
    """How many votes lie near a shift, each counting less toward the tolerance, and their mean."""
    support = sum_x = sum_y = 0.0
    for vote_x, vote_y, side in votes:
        weight = max(1 - ((vote_x - x) ** 2 + (vote_y - y) ** 2) / (TOLERANCE * side) ** 2, 0.0)
        support, sum_x, sum_y = support + weight, sum_x + weight * vote_x, sum_y + weight * vote_y
    return support, sum_x / max(support, 1e-9), sum_y / max(support, 1e-9)
