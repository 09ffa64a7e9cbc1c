"""Stage 1 (§4.4): confident tracklets take the candidate on their Kalman prediction."""

import numpy as np

from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.assignment import assign, best_two, rival
from transmot_ros.tracking.boxes import iou
from transmot_ros.tracking.candidates import remaining, survey_overlaps
from transmot_ros.tracking.neighbours import enter, neighbours, searchable
from transmot_ros.tracking.settings import Settings
from transmot_ros.tracking.tracklets import link, unseen
from transmot_ros.tracking.tracks import Stage

NEAREST = 3


def match_by_motion(
    tracklets: np.ndarray, candidates: np.ndarray, scenes: np.ndarray, settings: Settings, rival_margin: float
) -> None:
    """Match by IoU above `tau_M`, then remove the weak candidates that are left."""
    pairs, overlaps = _clear_overlaps(
        tracklets, candidates, scenes, settings.tau_M, settings.K_r, rival_margin, settings.min_score, settings.horizon
    )
    _settle(tracklets, candidates, pairs, assign(pairs, overlaps), settings.min_score)


@kernel
def _clear_overlaps(
    tracklets: np.ndarray,
    candidates: np.ndarray,
    scenes: np.ndarray,
    tau_M: float,
    K_r: int,
    rival_margin: float,
    min_score: float,
    horizon: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs and their IoU, or 0 for a pair that this stage may not take."""
    recent = searchable(len(tracklets))
    for row, tracklet in enumerate(tracklets):
        if tracklet.id and unseen(tracklet, scenes[0]) <= horizon:
            enter(recent, row, tracklet.box, 0.0)
    pairs = neighbours(recent, remaining(candidates, 0.0), NEAREST)
    overlaps, threats = np.empty(len(pairs)), np.empty(len(pairs))
    for pair, (row, candidate_row) in enumerate(pairs):
        candidate = candidates[candidate_row]
        overlaps[pair] = iou(tracklets[row].box, candidate.box)
        threats[pair] = overlaps[pair] if candidate.strength >= min_score or overlaps[pair] > tau_M else 0.0

    for_tracklet, for_candidate = best_two(pairs[:, 0], threats), best_two(pairs[:, 1], threats)
    for pair, (row, candidate_row) in enumerate(pairs):
        tracklet, overlap = tracklets[row], overlaps[pair]
        closest = max(rival(for_tracklet, row, overlap), rival(for_candidate, candidate_row, overlap))
        contested = rival_margin > 0 and closest > 0 and closest > overlap - rival_margin
        same_class = tracklet.labels[0] == candidates[candidate_row].label
        if overlap <= tau_M or tracklet.streak < K_r or contested or not same_class or tracklet.unlike:
            overlaps[pair] = 0.0
    return pairs, overlaps


@kernel
def _settle(
    tracklets: np.ndarray, candidates: np.ndarray, pairs: np.ndarray, chosen: np.ndarray, min_score: float
) -> None:
    for candidate in candidates:
        candidate.removed = candidate.strength < min_score
    for pair, (row, candidate_row) in enumerate(pairs):
        if chosen[pair]:
            link(tracklets, row, candidates, candidate_row, Stage.MOTION.value)
            candidates[candidate_row].removed = False
    survey_overlaps(candidates)
