"""Stage 2 (§4.4): the network scores what stage 1 left, and a bipartite matching decides."""

from collections.abc import Callable

import numpy as np

from transmot_ros.model.config import ModelConfig
from transmot_ros.model.graphs import GEOMETRY, LIKENESS, REAL, TO_SOURCE, Graphs, Verdict
from transmot_ros.runtime.engines import Engine
from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.assignment import assign
from transmot_ros.tracking.boxes import put
from transmot_ros.tracking.features import OVERLAP, STRENGTH
from transmot_ros.tracking.graph_builder import build_graphs
from transmot_ros.tracking.looks import Looks
from transmot_ros.tracking.settings import Settings
from transmot_ros.tracking.state import NOBODY
from transmot_ros.tracking.tracklets import link
from transmot_ros.tracking.tracks import Stage

FIXED_BIRTH = 0.65  # the strength that starts a track, where no network judges presence

# Shown tracklets, candidates, links (see `build_graphs`) and graphs, before the network sees them.
Observer = Callable[[np.ndarray, np.ndarray, np.ndarray, Graphs], None]


class TransMOTStage:
    """Without an engine only the `iou` association works, which is how training starts."""

    def __init__(self, config: ModelConfig, engine: Engine | None) -> None:
        self.config = config
        self.engine = engine
        self.observer: Observer | None = None

    def match(
        self, tracklets: np.ndarray, candidates: np.ndarray, scenes: np.ndarray, looks: Looks, settings: Settings
    ) -> None:
        links, arrays = build_graphs(
            tracklets, candidates, scenes, settings.horizon, settings.max_coast, self.config.paper_columns
        )
        graphs = Graphs(*arrays)
        if looks.in_this_frame:
            graphs.pairs[:, LIKENESS:GEOMETRY] = looks.evidence(tracklets, links)
        if self.observer:
            self.observer(tracklets, candidates, links, graphs)
        if not len(links):
            return
        verdict = self._judge(graphs, settings)
        pairs, weights = _above(links, verdict.match, settings.match_threshold)
        _settle(tracklets, candidates, links, assign(pairs, weights), verdict.presence, verdict.trust)

    def _judge(self, graphs: Graphs, settings: Settings) -> Verdict:
        if self.engine is None or settings.association == "iou":
            return _plain_verdict(graphs)
        verdict = Verdict(*self.engine(*graphs))
        if not self.config.paper_objective:
            return verdict
        # The default score is the root of a product of two shares. A root here lets one threshold suit both.
        return _plain_verdict(graphs)._replace(match=np.sqrt(verdict.match))


def _plain_verdict(graphs: Graphs) -> Verdict:
    """Match by IoU, start tracks by score, never report a missed one, and leave boxes to the filter."""
    overlap = (graphs.pairs[:, OVERLAP, None] + 1.5) / 3
    strong = (graphs.candidates[graphs.rows, STRENGTH, None] + 2) / 4 > FIXED_BIRTH
    presence = graphs.pairs[:, REAL, None] + graphs.pairs[:, TO_SOURCE, None] * strong
    return Verdict(overlap, presence, np.full((len(overlap), 4), -1, np.float32))


@kernel
def _above(links: np.ndarray, match: np.ndarray, threshold: float) -> tuple[np.ndarray, np.ndarray]:
    """The real pairs, which come first, weighed by how far their score exceeds the threshold."""
    weights, count = np.empty(len(links)), 0
    while count < len(links) and min(links[count, 0], links[count, 1]) != NOBODY:
        weights[count] = match[count, 0] - threshold
        count += 1
    return links[:count], weights[:count]


@kernel
def _settle(
    tracklets: np.ndarray,
    candidates: np.ndarray,
    links: np.ndarray,
    chosen: np.ndarray,
    presence: np.ndarray,
    trust: np.ndarray,
) -> None:
    for pair, (row, candidate_row) in enumerate(links):
        if row == NOBODY:
            candidates[candidate_row].presence = presence[pair, 0]
            continue
        tracklet = tracklets[row]
        if candidate_row == NOBODY:
            if tracklet.candidate != NOBODY:
                continue
        elif chosen[pair]:
            link(tracklets, row, candidates, candidate_row, Stage.TRANSMOT.value)
        else:
            continue
        tracklet.presence = presence[pair, 0]
        put(tracklet.trust, trust[pair])
