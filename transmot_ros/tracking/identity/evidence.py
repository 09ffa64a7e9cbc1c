"""The evidence that a newcomer is a lost track, and what each piece of it is worth.

No distance is read by itself. Each is set beside the distances to those who are known to be someone else, because they
were in view together with one of the two. So any encoder will do, and where all look alike nothing is evidence.
"""

import math
from typing import NamedTuple

import numpy as np

from transmot_ros.geometry.base import Geometry
from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.frame import UNMATCHED, FrameState
from transmot_ros.tracking.history import unseen
from transmot_ros.tracking.identity.gallery import WHOLE, Embeddings, gallery_distance
from transmot_ros.tracking.identity.similarity import DIFFERENT, MEAN, cosine, has_appearance
from transmot_ros.tracking.state import Record

NOISE_DISTANCE = 0.03  # Estimate: cosine distances below this differ only by chance.
PRIOR_STRANGERS = 3.0  # Estimate: the stream's usual stranger counts as this many of a pair's own,
PRIOR_SPREAD = 0.35  # and the nearest one is at least this much nearer, in log distance.
PLACE_SECONDS = 10.0  # Estimate: where something was lost says less and less after this long.


class Evidence(NamedTuple):
    """The terms of a log odds. Distances are the logarithms of cosine distances."""

    prior: float  # always 1
    closeness: float  # how much nearer the two are than their mean stranger
    lead: float  # how much nearer they are than their nearest stranger
    newcomer_seen: float  # from 0 to 1: how long the newcomer has been in clear view
    lost_seen: float  # and how long the lost track was
    absence: float  # log seconds
    place: float  # how near the newcomer is to where the track was lost


# Learnt from simulated scenes: `python -m transmot_ros.training.returns` prints them.
WORTH = Evidence(-3.47, 2.34, 1.16, -0.25, 0.55, 0.0, 0.05)


class Query(NamedTuple):
    """A newcomer, or a young track that may be an older one."""

    candidate_row: int
    row: int  # its tracklet's, or UNMATCHED
    appearance: np.ndarray
    seconds: float  # of clear views behind that
    arrived: float  # as given


@kernel
def gather_evidence(frame: FrameState, embeddings: Embeddings, query: Query, lost_row: int) -> Evidence:
    lost, candidate = frame.tracklets[lost_row], frame.candidates[query.candidate_row]
    distance = _log(gallery_distance(embeddings.galleries, lost, query.appearance))
    mean, nearest = _strangers(frame, embeddings, query, lost_row)
    absence = min(unseen(lost, frame.stream_stats[0]), 6 * PLACE_SECONDS)
    return Evidence(
        1.0,
        mean - distance,
        nearest - distance,
        query.seconds / (query.seconds + 0.1),
        lost.view_seconds.sum() / (lost.view_seconds.sum() + 0.3),
        math.log(1 + absence / 2),
        math.log(4 / (min(travel(frame.geometry, lost, candidate), 5.0) + 0.2)) * math.exp(-absence / PLACE_SECONDS),
    )


@kernel
def _strangers(frame: FrameState, embeddings: Embeddings, query: Query, lost_row: int) -> tuple[float, float]:
    """The mean and the least of the log distances from the two to their known strangers."""
    galleries, _, cosine_stats = embeddings
    lost, usual = frame.tracklets[lost_row], _log(1 - cosine_stats[DIFFERENT, MEAN])
    count, total, nearest = PRIOR_STRANGERS, PRIOR_STRANGERS * usual, usual - PRIOR_SPREAD
    for row, other in enumerate(frame.tracklets):
        if row == lost_row or row == query.row or not (other.id and has_appearance(other)):
            continue
        last_seen = other.history[0].given_stamp if frame.candidate_of[row] == UNMATCHED else np.inf
        if last_seen >= query.arrived or (last_seen >= lost.born and other.born <= lost.history[0].given_stamp):
            for appearance in (query.appearance, galleries[lost.gallery, WHOLE]):
                distance = _log(1 - cosine(galleries[other.gallery, WHOLE], appearance))
                count, total, nearest = count + 1, total + distance, min(nearest, distance)
    return total / count, nearest


@kernel
def _log(distance: float) -> float:
    return math.log(max(distance, 0.0) + NOISE_DISTANCE)


@kernel
def travel(geometry: Geometry, tracklet: Record, candidate: Record) -> float:
    """How far it would have come, in its own heights: D_top across the image, and a change of size for depth."""
    last, box = tracklet.history[0].box, candidate.box
    return geometry.top_distance(last, box) + 2 * abs(math.log(geometry.height(last) / geometry.height(box)))
