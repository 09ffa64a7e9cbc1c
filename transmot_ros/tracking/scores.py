"""A detector's scores, measured against those that it has given lately. What a stream has shown fades in seconds."""

import math

import numpy as np

from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.state import CLASS_SLOTS, Record

MIN_TOP_SCORE = 0.3  # Estimate: scores are normalised by at least this, or an empty room's noise would look confident.
CONFIDENT = 0.5  # Estimate: above this normalised score, a box is more likely real than not.
FADE = 0.08  # Estimate: the top and the low score give way by this much a second, so no box counts for over 12 s.
SHARE_RATE = 0.05  # Estimate: shares of frames and of boxes follow the last 20 frames that had any.
LOGIT_RATE = 0.01  # Estimate: scores are logits while, of the last 100 frames,
LOGIT_SHARE = 0.1  # this share had one beyond 0 to 1. A lone wild score then changes nothing.
MIN_TOP_LOGIT, MAX_TOP_LOGIT = 10.0, 100.0  # Estimate: a sure detection has a logit of about 10, or is in per cent.
TOP_EXPONENT = 2.5  # Estimate: the top logit becomes a confidence of 1 - exp(-2.5), or 0.92.


@kernel
def normalize_scores(candidates: np.ndarray, stats: Record, takes_logits: bool) -> None:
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
    are_logits = takes_logits and _follow_logits(candidates, stats)

    for candidate in candidates:
        is_unset = candidate.score == 0 and stats.scored_share <= 0.5  # The detector leaves its scores at 0.
        score = _from_logit(candidate.score, stats.top_logit) if are_logits else candidate.score
        candidate.confidence = 1.0 if is_unset else min(max(score, 0.0), 1.0)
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


@kernel
def _follow_logits(candidates: np.ndarray, stats: Record) -> bool:
    """Whether the stream's scores are logits, or on some other open scale."""
    is_beyond, top = False, max(stats.top_logit * (1 - FADE * stats.step), MIN_TOP_LOGIT)
    for candidate in candidates:
        is_beyond |= abs(candidate.score - 0.5) > 0.51
        top = max(top, candidate.score)
    stats.top_logit = min(top, MAX_TOP_LOGIT)
    stats.logit_share += max(LOGIT_RATE, 1 / stats.frames_with_boxes) * (is_beyond - stats.logit_share)
    return stats.logit_share > LOGIT_SHARE


@kernel
def _from_logit(logit: float, top: float) -> float:
    """One minus a root of the chance that the box is false. A sigmoid would leave all good boxes at 1."""
    return 1 - math.exp(-(max(logit, 0.0) + math.log1p(math.exp(-abs(logit)))) * TOP_EXPONENT / top)
