"""Which pairs of tracklet and candidate are worth the network's time. The gate is loose: the network decides."""

import numpy as np

from transmot_ros.geometry.base import Geometry
from transmot_ros.geometry.neighbours import insert, neighbours, search_table
from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.candidates import unmatched_table
from transmot_ros.tracking.clock import usual_step
from transmot_ros.tracking.frame import UNMATCHED, FrameState
from transmot_ros.tracking.history import given_unseen, unseen
from transmot_ros.tracking.identity.similarity import appearance_changed
from transmot_ros.tracking.motion.depth import depth_disagrees
from transmot_ros.tracking.motion.filters import deviation, speed
from transmot_ros.tracking.state import Record

VIRTUAL_ROW = -1  # the source in place of a tracklet, or the sink in place of a candidate
# (P, 2): each pair's tracklet row and candidate row. The real pairs come first, then the source's, then the sink's.
Links = np.ndarray

MAX_CANDIDATES = 5  # Budget: for each tracklet. It keeps a crowd's cost linear.
FIRST_MARGIN = 16.0  # Estimate: in box sizes, how far a small fast object can go before its velocity is known.
CROWD = 20  # Budget: among more candidates than this, where so long a leap could not be told,
CROWDED_FIRST_MARGIN = 5.0  # that margin is this.
MAX_MARGIN = 3.0  # Budget: in box sizes, the widest gate that uncertainty alone opens.
BOUNCE = 3.5  # Estimate: a ball that is hit back at 2.5 times its speed misses its prediction by this many steps.
LIKELY_IOU = 0.7  # Budget: where a tracklet or a candidate is in a pair with more IoU than this,
UNLIKELY_IOU = 0.35  # its pairs with less than this are left out.
MAX_SIZE_RATIO = 3.5  # Estimate: an occluder or the frame's edge can cut a box to under a third.
MAX_SIZE_RATIO_ACROSS_CLASSES = 1.6  # Estimate: a car may flicker into a truck, but not into a person.


@kernel
def choose_links(frame: FrameState, settings: Record) -> Links:
    """Every pair to score: those inside a gate, unmatched candidates with the source, and tracklets with the sink."""
    gated, stats = _gate(frame, settings.horizon), frame.stream_stats[0]
    links, count = np.full((len(gated) + len(frame.candidates) + len(frame.tracklets), 2), VIRTUAL_ROW), len(gated)
    is_gated = np.zeros(len(frame.tracklets), np.bool_)
    for pair, (row, candidate_row) in enumerate(gated):
        links[pair, 0], links[pair, 1], is_gated[row] = row, candidate_row, True
    for candidate_row, owner in enumerate(frame.tracklet_of):
        if owner == UNMATCHED:
            links[count, 1] = candidate_row
            count += 1
    for row, tracklet in enumerate(frame.tracklets):
        # A tracklet with no candidate near it matters only while it may still be reported.
        is_coasting = (
            tracklet.reported
            and unseen(tracklet, stats) <= settings.horizon
            and given_unseen(tracklet, stats) <= settings.max_coast
        )
        if is_gated[row] or (is_coasting and frame.candidate_of[row] == UNMATCHED):
            links[count, 0] = row
            count += 1
    return links[:count]


@kernel
def split_links(links: Links) -> tuple[Links, np.ndarray, np.ndarray]:
    """The real pairs, the rows of the candidates that have a node, and those of the tracklets."""
    sources = sinks = 0
    for row, candidate_row in links:
        sources, sinks = sources + (row == VIRTUAL_ROW), sinks + (candidate_row == VIRTUAL_ROW)
    real = len(links) - sources - sinks
    return links[:real], links[real : real + sources, 1], links[real + sources :, 0]


@kernel
def _gate(frame: FrameState, horizon: float) -> np.ndarray:
    """Pairs (E, 2) of an unmatched tracklet, seen within `horizon` seconds, and an unmatched candidate near it."""
    geometry, tracklets, candidates, stats = frame.geometry, frame.tracklets, frame.candidates, frame.stream_stats[0]
    gates = search_table(len(tracklets))
    for row, tracklet in enumerate(tracklets):
        if frame.candidate_of[row] == UNMATCHED and unseen(tracklet, stats) <= horizon:
            insert(gates, row, geometry.bounds(tracklet.box), _margin(geometry, tracklet, stats))
    pairs = neighbours(gates, unmatched_table(frame), MAX_CANDIDATES)

    ious = np.empty(len(pairs))
    has_likely_candidate, has_likely_tracklet = np.zeros(len(tracklets), np.bool_), np.zeros(len(candidates), np.bool_)
    for pair, (row, candidate_row) in enumerate(pairs):
        tracklet, candidate = tracklets[row], candidates[candidate_row]
        ious[pair] = geometry.iou(tracklet.box, candidate.box)
        is_doubted = appearance_changed(tracklet) or depth_disagrees(tracklet, candidate, stats)
        if ious[pair] > LIKELY_IOU and tracklet.hit_streak and not is_doubted:
            has_likely_candidate[row] = True
            has_likely_tracklet[candidate_row] |= tracklet.id != 0 and tracklet.hit_streak > 2

    count = 0
    for pair, (row, candidate_row) in enumerate(pairs):
        tracklet, candidate = tracklets[row], candidates[candidate_row]
        is_taken = has_likely_tracklet[candidate_row] and not appearance_changed(tracklet)
        is_hopeless = ious[pair] < UNLIKELY_IOU and (has_likely_candidate[row] or is_taken)
        max_ratio = MAX_SIZE_RATIO if candidate.label == tracklet.labels[0] else MAX_SIZE_RATIO_ACROSS_CLASSES
        if geometry.size_ratio(tracklet.box, candidate.box) < max_ratio and not is_hopeless:
            pairs[count, 0], pairs[count, 1] = row, candidate_row
            count += 1
    return pairs[:count]


@kernel
def _margin(geometry: Geometry, tracklet: Record, stats: Record) -> float:
    """How far outside the predicted box a candidate may begin."""
    size, side = geometry.units(tracklet.box), geometry.mean_side(tracklet.box)
    if tracklet.hits == 1:
        return (FIRST_MARGIN if stats.boxes <= CROWD else CROWDED_FIRST_MARGIN) * side
    usual_error = max(tracklet.innovation[0] * size[0], tracklet.innovation[1] * size[1])
    # What turned between two frames has shown only part of its new step, as the latest error.
    last_error = max(abs(tracklet.last_innovation[0]) * size[0], abs(tracklet.last_innovation[1]) * size[1])
    uncertainty = min(deviation(tracklet, 0), deviation(tracklet, 1)) * 1.5 + max(3 * usual_error, 1.5 * last_error)
    # After a change of appearance, its own object may be walking away.
    uncertainty = min(max(uncertainty, side * appearance_changed(tracklet)), MAX_MARGIN * side)
    return max(uncertainty, BOUNCE * speed(tracklet) * min(unseen(tracklet, stats), 3 * usual_step(stats)) - side)
