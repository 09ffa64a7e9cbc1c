"""What each tracklet looks like, and which candidates are worth a look in this frame."""

import math
from collections.abc import Callable

import numpy as np

from transmot_ros.model.graphs import VISUAL_WIDTH
from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.boxes import put
from transmot_ros.tracking.likeness import DIFFERENT, MEAN, SAME, calibrate, cosine, new_calibration, weigh
from transmot_ros.tracking.state import NOBODY, Record

Embed = Callable[[np.ndarray], np.ndarray]  # rows of the candidates (K,) -> unit or zero vectors (K, width)

LEAST_CHANGE = 0.15  # feature distance that a few seconds can bring, however steady the views were
REFRESH = 0.2  # seconds between views of a tracklet that stage 1 matches; also the most that one view counts for
BRIEFEST = 0.03  # seconds; the least that one view counts for
MEMORY = 1.5  # seconds of clear views that a look averages
LEAST_VIEWED = 0.1  # seconds of clear views, for a look to be compared with anything
TOO_HIDDEN = 0.7  # share of a box behind another, above which it mostly shows the other
TOO_WEAK = 0.3  # strength
ODD_VIEW = 0.3  # how much a view counts that is more like a stranger than like the look


class Looks:
    """A look for each tracklet, in the tracklets' order: the mean direction of its clear views."""

    def __init__(self) -> None:
        self.in_this_frame = False
        self._start(width=0)

    def _start(self, width: int) -> None:
        self.calibration = new_calibration()
        self.remembered = np.zeros((0, width), np.float32)  # (tracklets, width); zero where unknown
        self.seen = np.zeros((0, width), np.float32)  # (candidates, width) in this frame; zero where not embedded
        self._serials = np.zeros(0, np.int64)

    def observe(self, tracklets: np.ndarray, candidates: np.ndarray, embed: Embed | None, budget: int) -> None:
        """Embed up to `budget` of the candidates, after stage 1."""
        self.in_this_frame = False
        if embed is None:
            return
        needs = _needs(tracklets, candidates)
        rows = np.argsort(-needs, kind="stable")[: min(budget, np.count_nonzero(needs))]
        if not len(rows):
            return
        vectors = embed(rows)
        if vectors.shape[1] != self.remembered.shape[1]:
            self._start(vectors.shape[1])
        self.remembered, self._serials = _line_up(self.remembered, self._serials, tracklets)
        self.seen = _hand_out(vectors, rows, tracklets, candidates)
        self.in_this_frame = bool(vectors.any())  # a blank frame is a missing one

    def evidence(self, tracklets: np.ndarray, links: np.ndarray) -> np.ndarray:
        """For each pair, (P, 3): how telling looks are here, the likeness, and its log odds. All 0 where unknown."""
        return _evidence(self.remembered, self.seen, self.calibration, tracklets, links)

    def unlikeness(self, pairs: np.ndarray) -> np.ndarray:
        """For each pair, the feature distance beyond what an object may show to itself. 0 if its look is unknown.

        A candidate that was not embedded counts as unlike: it can still be recognised once it is seen well.
        """
        alike = np.einsum("ij,ij->i", self.remembered[pairs[:, 0]], self.seen[pairs[:, 1]])
        usual = max(LEAST_CHANGE, 1.5 * (1 - self.calibration[SAME, MEAN]))
        return np.maximum(1 - alike - usual, 0) * self.remembered[pairs[:, 0]].any(axis=1)

    def learn(self, tracklets: np.ndarray, candidates: np.ndarray) -> None:
        """After matching: measure likenesses, and let clear views update their tracklets' looks."""
        if self.in_this_frame:
            _learn(self.remembered, self.seen, self.calibration, tracklets, candidates)


@kernel
def _needs(tracklets: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """How much each candidate's embedding is wanted; 0 for not at all.

    Those that stage 1 left come first, and most of all where they overlap another. A matched one waits its turn,
    but its need grows as its look ages, so that a crowd starves nobody.
    """
    needs = np.zeros(len(candidates))
    for row, candidate in enumerate(candidates):
        if candidate.hidden > TOO_HIDDEN or candidate.strength < TOO_WEAK:
            continue
        if candidate.tracklet != NOBODY:
            tracklet = tracklets[candidate.tracklet]
            waited = tracklet.past_stamps[0] - tracklet.looked_at
            if waited >= REFRESH or not tracklet.look_weight:
                needs[row] = 0.5 + min(1.5 * waited, 3.0)
        elif not candidate.removed:
            needs[row] = 1 + candidate.strength + min(3 * candidate.covered, 1.0)
    return needs


@kernel
def _line_up(looks: np.ndarray, serials: np.ndarray, tracklets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The looks and serials of today's tracklets, which keep their order and are only added at the end."""
    if len(serials) == len(tracklets) and (not len(serials) or serials[-1] == tracklets[-1].serial):
        return looks, serials
    new_looks, new_serials = np.zeros((len(tracklets), looks.shape[1]), np.float32), np.empty(len(tracklets), np.int64)
    old = 0
    for row, tracklet in enumerate(tracklets):
        while old < len(serials) and serials[old] < tracklet.serial:
            old += 1
        new_serials[row] = tracklet.serial
        if old < len(serials):
            put(new_looks[row], looks[old])
        else:
            tracklet.look_weight = 0
    return new_looks, new_serials


@kernel
def _hand_out(vectors: np.ndarray, rows: np.ndarray, tracklets: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """A vector for every candidate. Each one's node gets its own, folded to the network's width."""
    seen = np.zeros((len(candidates), vectors.shape[1]), np.float32)
    for place, row in enumerate(rows):
        owner = candidates[row].tracklet
        if owner != NOBODY and not cosine(vectors[place], vectors[place]):  # a blank crop has had its turn too
            tracklets[owner].looked_at = tracklets[owner].past_stamps[0]
        for index, value in enumerate(vectors[place]):
            seen[row, index] = value
            candidates[row].visual[index % VISUAL_WIDTH] += 2 * value
    return seen


@kernel
def _evidence(
    looks: np.ndarray, seen: np.ndarray, calibration: np.ndarray, tracklets: np.ndarray, links: np.ndarray
) -> np.ndarray:
    evidence = np.zeros((len(links), 3), np.float32)
    for pair, (row, candidate_row) in enumerate(links):
        if row != NOBODY and candidate_row != NOBODY and tracklets[row].look_weight >= LEAST_VIEWED:
            put(evidence[pair], weigh(calibration, cosine(looks[row], seen[candidate_row])))
    return evidence


@kernel
def _learn(
    looks: np.ndarray, seen: np.ndarray, calibration: np.ndarray, tracklets: np.ndarray, candidates: np.ndarray
) -> None:
    someone_else = NOBODY
    for row, candidate in enumerate(candidates):
        owner, view = candidate.tracklet, seen[row]
        if owner == NOBODY:
            continue
        if cosine(view, view):
            alike = cosine(looks[owner], view)
            candidate.likeness = weigh(calibration, alike)[1]
            calibrate(calibration, SAME, alike)
            if someone_else != NOBODY:
                calibrate(calibration, DIFFERENT, cosine(looks[someone_else], view))
            _absorb(looks[owner], view, tracklets[owner], candidate)
        someone_else = owner


@kernel
def _absorb(look: np.ndarray, view: np.ndarray, tracklet: Record, candidate: Record) -> None:
    """Move the look toward a view, by how long and how clear that is. So a passer-by in front barely moves it."""
    waited = tracklet.past_stamps[0] - tracklet.looked_at if tracklet.look_weight else 0.0
    clarity = (1 - candidate.hidden) * candidate.strength**2
    tracklet.unlike = candidate.likeness < 0
    if tracklet.unlike:
        clarity *= ODD_VIEW
    weight = min(max(waited, BRIEFEST), REFRESH) * clarity
    tracklet.looked_at, tracklet.look_weight = tracklet.past_stamps[0], min(tracklet.look_weight + weight, MEMORY)
    share = weight / tracklet.look_weight
    for index in range(len(look)):
        look[index] += share * (view[index] - look[index])
    look /= max(math.sqrt(cosine(look, look)), 1e-6)
