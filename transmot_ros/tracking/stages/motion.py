"""Stage 1 (§4.4): confident tracklets take the candidate on their Kalman prediction."""

import numpy as np

from transmot_ros.geometry.neighbours import insert, neighbours, search_table
from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.assignment import best_two, rival
from transmot_ros.tracking.candidates import candidate_table
from transmot_ros.tracking.frame import DISCARDED, UNMATCHED, FrameState, Matches, choose_matches
from transmot_ros.tracking.history import unseen
from transmot_ros.tracking.identity.similarity import appearance_changed, has_appearance
from transmot_ros.tracking.motion.depth import depth_disagrees
from transmot_ros.tracking.state import Record

MAX_CANDIDATES = 3  # Budget: for each tracklet, its match and the two nearest competitors.
CONFIDENCE = 0.997  # Measured: the share of these matches that are right, by `python -m benchmarks.confidence`.
RESCUE_IOU = 0.6  # Estimate: as in ByteTrack, a weak box may continue a track that it overlaps this well,
RESCUE_SECONDS = 1.0  # if that was seen this lately,
RESCUE_SHARE = 0.3  # and the box has this share of `min_score`.


@kernel
def match_by_motion(frame: FrameState, settings: Record) -> Matches:
    """Pairs whose IoU is above `tau_M`, and that no other pair competes with closely."""
    tau_M, rival_margin = settings.tau_M, settings.rival_margin
    geometry, tracklets, candidates, stats = frame.geometry, frame.tracklets, frame.candidates, frame.stream_stats[0]
    recent = search_table(len(tracklets))
    for row, tracklet in enumerate(tracklets):
        if tracklet.id and unseen(tracklet, stats) <= settings.horizon:
            insert(recent, row, geometry.bounds(tracklet.box), 0.0)
    pairs = neighbours(recent, candidate_table(frame, 0.0), MAX_CANDIDATES)

    # A weak candidate that is about to be discarded competes with nothing.
    ious, competing = np.empty(len(pairs)), np.empty(len(pairs))
    for pair, (row, candidate_row) in enumerate(pairs):
        candidate = candidates[candidate_row]
        ious[pair] = geometry.iou(tracklets[row].box, candidate.box)
        is_weak = candidate.class_score < settings.min_score
        competing[pair] = 0.0 if is_weak and ious[pair] <= tau_M else ious[pair]

    for_tracklet, for_candidate = best_two(pairs[:, 0], competing), best_two(pairs[:, 1], competing)
    for pair, (row, candidate_row) in enumerate(pairs):
        tracklet, iou = tracklets[row], ious[pair]
        closest = max(rival(for_tracklet, row, iou), rival(for_candidate, candidate_row, iou))
        contested = rival_margin > 0 and closest > 0 and closest > iou - rival_margin
        same_class = tracklet.labels[0] == candidates[candidate_row].label
        is_confident = tracklet.hit_streak >= settings.K_r and not appearance_changed(tracklet)
        is_confident &= not (tracklet.pinned and has_appearance(tracklet))  # Its appearance is checked every time.
        is_confident &= not depth_disagrees(tracklet, candidates[candidate_row], stats)
        if iou <= tau_M or contested or not same_class or not is_confident:
            ious[pair] = 0.0
    return choose_matches(pairs, ious, np.full(len(pairs), CONFIDENCE))


@kernel
def discard_weak(frame: FrameState, min_score: float) -> None:
    """Discard the unmatched candidates that are weak for their class, unless one is the only box on a track."""
    geometry, tracklets, candidates, stats = frame.geometry, frame.tracklets, frame.candidates, frame.stream_stats[0]
    waiting, is_wanted = search_table(len(tracklets)), np.zeros(len(candidates), np.bool_)
    for row, tracklet in enumerate(tracklets):
        if tracklet.id and frame.candidate_of[row] == UNMATCHED and unseen(tracklet, stats) <= RESCUE_SECONDS:
            insert(waiting, row, geometry.bounds(tracklet.box), 0.0)
    pairs = neighbours(waiting, candidate_table(frame, RESCUE_SHARE * min_score), 2)
    for pair, (row, nearest) in enumerate(pairs):
        is_alone = (pair == 0 or pairs[pair - 1, 0] != row) and (pair == len(pairs) - 1 or pairs[pair + 1, 0] != row)
        is_wanted[nearest] |= is_alone and geometry.iou(tracklets[row].box, candidates[nearest].box) > RESCUE_IOU
    for row, candidate in enumerate(candidates):
        if frame.tracklet_of[row] == UNMATCHED and candidate.class_score < min_score and not is_wanted[row]:
            frame.tracklet_of[row] = DISCARDED
