"""Stage 2 (§4.4): the network scores what stage 1 left, and a bipartite matching decides."""

from collections.abc import Callable

import numpy as np

from transmot_ros.geometry.base import Geometry
from transmot_ros.model.config import ModelConfig
from transmot_ros.model.graphs import Graphs, PairScores
from transmot_ros.runtime.engines import Engine
from transmot_ros.runtime.kernels import kernel, put
from transmot_ros.tracking.frame import Estimates, FrameState, Matches, choose_matches
from transmot_ros.tracking.graphs.builder import GraphBuilder
from transmot_ros.tracking.graphs.gate import VIRTUAL_ROW, Links, split_links
from transmot_ros.tracking.identity.gallery import Embeddings
from transmot_ros.tracking.identity.pinning import least_score
from transmot_ros.tracking.scores import CONFIDENT
from transmot_ros.tracking.settings import Settings

BIRTH_SCORE = 0.65  # Estimate: where no network predicts IoU, a track starts at about ByteTrack's score for that.
CALIBRATION = 0.6  # Measured: this power of a score is its chance of being right, by `python -m benchmarks.confidence`.
LONE_SHARE = 0.15  # Estimate: a lone object's id cannot be swapped, so this share of the threshold is enough for it.
LIKE_SIZE = 2.0  # Estimate: boxes whose sizes differ by more than this factor are not mistaken for each other.

Observer = Callable[[FrameState, Links, Graphs | None], None]  # sees the network's input, as training does


class PairScorer:
    """Builds the graphs and runs the network. Without an engine it scores by IoU, which is how training starts."""

    def __init__(self, geometry: Geometry, config: ModelConfig, engine: Engine | None) -> None:
        self.observer: Observer | None = None
        self._builder = GraphBuilder(geometry, config.columns)
        self._engine = engine
        self._no_scores = PairScores(*(np.zeros((0, width), np.float32) for width in (1, 1, geometry.GIVEN)))
        self._predicts_iou = not config.paper_objective

    def score(self, frame: FrameState, links: Links, embeddings: Embeddings, settings: Settings) -> PairScores:
        graphs = self._builder.build(frame, links, embeddings)
        if self.observer:
            self.observer(frame, links, graphs)
        if graphs is None:
            return self._no_scores
        if self._engine is None or settings.association == "iou":
            return baseline_scores(frame, links)
        scores = PairScores(*self._engine(*graphs))
        if self._predicts_iou:
            return scores
        # The default score is the root of a product of two softmaxes. A root here lets one threshold suit both.
        return baseline_scores(frame, links)._replace(match=np.sqrt(scores.match))


@kernel
def baseline_scores(frame: FrameState, links: Links) -> PairScores:
    """Match by IoU, start tracks by score, never report a missed one, and leave boxes to the filter."""
    match, predicted_iou = np.zeros((len(links), 1), np.float32), np.zeros((len(links), 1), np.float32)
    for pair, (row, candidate_row) in enumerate(links):
        if row == VIRTUAL_ROW:
            predicted_iou[pair, 0] = frame.candidates[candidate_row].normalized_score > BIRTH_SCORE
        elif candidate_row != VIRTUAL_ROW:
            match[pair, 0] = frame.geometry.iou(frame.tracklets[row].box, frame.candidates[candidate_row].box)
            predicted_iou[pair, 0] = 1
    return PairScores(match, predicted_iou, np.full((len(links), frame.geometry.GIVEN), -1, np.float32))


@kernel
def match_by_scores(frame: FrameState, links: Links, scores: PairScores, threshold: float) -> tuple[Matches, Estimates]:
    """The matching whose scores exceed `threshold` by most, and what the network says of each box under it."""
    real_pairs = split_links(links)[0]
    margins, confidences = np.empty(len(real_pairs)), np.empty(len(real_pairs))
    for pair, (row, candidate_row) in enumerate(real_pairs):
        score = scores.match[pair, 0]
        confidences[pair] = score**CALIBRATION
        is_lone = LONE_SHARE * threshold < score <= threshold and _is_lone(frame, row, candidate_row)
        least = least_score(frame.tracklets[row], frame.stream_stats[0], threshold * (LONE_SHARE if is_lone else 1.0))
        margins[pair] = score - least
    matches = choose_matches(real_pairs, margins, confidences)

    partners = np.full(len(frame.tracklets), VIRTUAL_ROW)  # An unmatched tracklet goes to the sink.
    for row, candidate_row in matches.pairs:
        partners[row] = candidate_row
    candidate_iou, tracklet_iou = np.zeros(len(frame.candidates), np.float32), np.zeros(len(partners), np.float32)
    box_gains = np.full((len(partners), scores.box_gain.shape[1]), -1, np.float32)
    for pair, (row, candidate_row) in enumerate(links):
        if row == VIRTUAL_ROW:
            candidate_iou[candidate_row] = scores.predicted_iou[pair, 0]
        elif candidate_row == partners[row]:
            tracklet_iou[row] = scores.predicted_iou[pair, 0]
            put(box_gains[row], scores.box_gain[pair])
    return matches, Estimates(candidate_iou, tracklet_iou, box_gains)


@kernel
def _is_lone(frame: FrameState, row: int, candidate_row: int) -> bool:
    """Whether the tracklet was seen in the frame before, and the candidate is the only good box of about its size."""
    box = frame.candidates[candidate_row].box
    for other_row, other in enumerate(frame.candidates):
        is_like = other.class_score > CONFIDENT and frame.geometry.size_ratio(box, other.box) < LIKE_SIZE
        if is_like != (other_row == candidate_row):
            return False
    return not frame.tracklets[row].misses
