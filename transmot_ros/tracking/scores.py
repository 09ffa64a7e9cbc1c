"""A detector's scores, measured against those that it has given lately. What a stream has shown fades in seconds."""

import numpy as np

from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.state import CLASS_SLOTS, Record

MIN_TOP_SCORE = 0.3  # Estimate: scores are normalised by at least this, or an empty room's noise would look confident.
CONFIDENT = 0.5  # Estimate: above this normalised score, a box is more likely real than not.
FADE = 0.08  # Estimate: the top and the low score give way by this much a second, so no box counts for over 12 s.
SHARE_RATE = 0.05  # Estimate: shares of frames and of boxes follow the last 20 frames that had any.


@kernel
def normalize_scores(candidates: np.ndarray, stats: Record) -> None:
    """Take this frame's scores into the stream's statistics, and fill in each candidate's relative scores."""
    stats.top_score = max(stats.top_score - FADE * stats.step, 0.0)
    stats.low_score = min(stats.low_score + FADE * stats.step, 1.0)
    if not len(candidates):
        return
    stats.frames_with_boxes += 1
    rate, is_scored = max(SHARE_RATE, 1 / stats.frames_with_boxes), False
    for candidate in candidates:
        is_scored |= candidate.score != 0
    stats.scored_share += rate * (is_scored - stats.scored_share)

    for candidate in candidates:
        is_unset = candidate.score == 0 and stats.scored_share <= 0.5  # The detector leaves its scores at 0.
        candidate.confidence = 1.0 if is_unset else min(max(candidate.score, 0.0), 1.0)
        stats.top_score = max(stats.top_score, candidate.confidence)
        stats.low_score = min(stats.low_score, candidate.confidence)
        own = stats.classes[candidate.label % CLASS_SLOTS]
        faded = own.top_score - FADE * (stats.stamp - own.stamp) if own.label == candidate.label else 0.0
        own.label, own.stamp, own.top_score = candidate.label, stats.stamp, max(faded, candidate.confidence)

    spread, weak = stats.top_score - stats.low_score, 0
    for candidate in candidates:
        score, class_top = candidate.confidence, stats.classes[candidate.label % CLASS_SLOTS].top_score
        candidate.normalized_score = score / max(stats.top_score, MIN_TOP_SCORE) if stats.top_score > 0 else 1.0
        candidate.class_score = max(score / max(class_top, score, MIN_TOP_SCORE), candidate.normalized_score)
        candidate.score_rank = (score - stats.low_score) / spread if spread > 0 else 1.0
        weak += candidate.class_score < CONFIDENT
    stats.weak_share += rate * (weak / len(candidates) - stats.weak_share)
    stats.boxes += rate * (len(candidates) - weak - stats.boxes)
