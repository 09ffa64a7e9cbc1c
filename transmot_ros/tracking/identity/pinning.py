"""Keeping a stranger's detection from a track that was absent, and above all from a pinned one."""

import numpy as np

from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.frame import FrameState
from transmot_ros.tracking.graphs.gate import VIRTUAL_ROW, Links
from transmot_ros.tracking.history import unseen
from transmot_ros.tracking.identity.gallery import RECENT, Embeddings, gallery_distance
from transmot_ros.tracking.identity.similarity import DIFFERENT, MEAN, SAME, cosine, has_appearance, is_known
from transmot_ros.tracking.state import Record

ABSENCE_SECONDS = 0.4  # Estimate: in this long unseen, someone else can step into a track's place.
SURE_SCORE = 0.8  # Estimate: after that, the network must be this sure of a pinned track's match.
UNLIKE = 0.8  # Estimate: a view this far along from a track's own usual distance to a stranger's is someone else,
UNLIKE_AFTER_MISS = 0.5  # and for a pinned track that missed a frame, one this far.


@kernel
def least_score(tracklet: Record, stats: Record, threshold: float) -> float:
    """The score above which stage 2 matches a tracklet."""
    return max(threshold, SURE_SCORE) if tracklet.pinned and _is_absent(tracklet, stats) else threshold


@kernel
def _is_absent(tracklet: Record, stats: Record) -> bool:
    return tracklet.misses > 0 and unseen(tracklet, stats) > ABSENCE_SECONDS


@kernel
def without_strangers(frame: FrameState, links: Links, embeddings: Embeddings) -> Links:
    """The links, less those from a pinned or absent track to a candidate that does not look like it."""
    kept, count = np.empty_like(links), 0
    for row, candidate_row in links:
        kept[count, 0], kept[count, 1] = row, candidate_row
        is_real = row != VIRTUAL_ROW and candidate_row != VIRTUAL_ROW
        count += not (is_real and _is_stranger(frame, row, candidate_row, embeddings))
    return kept[:count]


@kernel
def _is_stranger(frame: FrameState, row: int, candidate_row: int, embeddings: Embeddings) -> bool:
    """After a pinned track's absence, a candidate that shows no appearance counts as one."""
    galleries, views, cosine_stats = embeddings
    tracklet, stats = frame.tracklets[row], frame.stream_stats[0]
    is_clear = frame.candidates[candidate_row].covered == 0  # A box that touches another may show that one.
    if not (has_appearance(tracklet) and (tracklet.pinned or (is_clear and _is_absent(tracklet, stats)))):
        return False
    if not (len(views) and is_known(views[candidate_row])):
        return tracklet.pinned and _is_absent(tracklet, stats)
    view, own, strangers = views[candidate_row], 1 - cosine_stats[SAME, MEAN], 1 - cosine_stats[DIFFERENT, MEAN]
    distance = min(1 - cosine(galleries[tracklet.gallery, RECENT], view), gallery_distance(galleries, tracklet, view))
    share = UNLIKE_AFTER_MISS if tracklet.pinned and tracklet.misses else UNLIKE
    # Where all look alike, appearance can rule nobody out.
    return distance > own + share * max(strangers - own, 3 * own, 0.1)
