"""One frame on its way through the cascade: what the stages read, and the matches made so far."""

from typing import NamedTuple

import numpy as np

from transmot_ros.geometry.base import Geometry
from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.assignment import assign
from transmot_ros.tracking.tracks import Stage

UNMATCHED = -1
DISCARDED = -2  # a candidate that is too weak, or a duplicate


class Matches(NamedTuple):
    """What a stage returns."""

    pairs: np.ndarray  # (K, 2): a tracklet's row and a candidate's row
    confidences: np.ndarray  # (K,) the chance that each is right


class FrameState(NamedTuple):
    """N tracklets at their predicted boxes, and M candidates."""

    geometry: Geometry
    stream_stats: np.ndarray  # (1,)
    tracklets: np.ndarray  # (N,)
    candidates: np.ndarray  # (M,)
    candidate_of: np.ndarray  # (N,) each tracklet's candidate, or UNMATCHED
    stage_of: np.ndarray  # (N,) the `Stage` that matched it
    tracklet_of: np.ndarray  # (M,) each candidate's tracklet, UNMATCHED or DISCARDED


class Estimates(NamedTuple):
    """What stage 2 says about each box, besides its matches."""

    candidate_iou: np.ndarray  # (M,) the IoU that a candidate is predicted to have with an object that is new
    tracklet_iou: np.ndarray  # (N,) the same for a tracklet's box and its own object; 0 if stage 2 left it out
    box_gains: np.ndarray  # (N, numbers) see `PairScores.box_gain`; negative leaves the box to the filter


@kernel
def choose_matches(pairs: np.ndarray, weights: np.ndarray, confidences: np.ndarray) -> Matches:
    """The pairs that make the matching of most weight."""
    chosen, kept, count = np.empty((len(pairs), 2), np.int64), np.empty(len(pairs)), 0
    for pair, is_chosen in enumerate(assign(pairs, weights)):
        chosen[count, 0], chosen[count, 1], kept[count] = pairs[pair, 0], pairs[pair, 1], confidences[pair]
        count += is_chosen
    return Matches(chosen[:count], kept[:count])


@kernel
def apply_matches(frame: FrameState, matches: Matches, stage: Stage) -> None:
    """A tracklet whose candidate is now given to another will be merged into that one."""
    for match, (row, candidate_row) in enumerate(matches.pairs):
        frame.candidate_of[row], frame.tracklet_of[candidate_row] = candidate_row, row
        frame.stage_of[row], frame.tracklets[row].match_confidence = stage.value, matches.confidences[match]
