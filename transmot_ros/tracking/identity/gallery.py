"""Each tracklet's appearance, and which candidates are worth embedding in a frame."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from transmot_ros.runtime.kernels import kernel, put
from transmot_ros.tracking.frame import UNMATCHED, FrameState
from transmot_ros.tracking.identity.similarity import (
    DIFFERENT,
    MEAN,
    SAME,
    add_cosine,
    cosine,
    is_known,
    judge_cosine,
    new_cosine_stats,
)
from transmot_ros.tracking.state import Record

Embed = Callable[[np.ndarray], np.ndarray]  # rows of the candidates (K,) -> unit or zero vectors (K, width)

REFRESH_SECONDS = 0.2  # Budget: how often a track that stage 1 matches is embedded. No view counts for longer.
MIN_VIEW_SECONDS = 0.03  # Estimate: a view counts for at least one frame at 30 Hz.
MEMORY_SECONDS = 1.5  # Estimate: an appearance averages this much of clear views, which is longer than a crossing.
ODD_VIEW_WEIGHT = 0.3  # Estimate: a view that is more like a stranger may show an occluder, so it counts this much.
MAX_HIDDEN = 0.7  # Estimate: a box with more than this share behind another mostly shows the other.
MIN_SCORE = 0.3  # Estimate: below this class score, a crop seldom shows a whole object.
MIN_DRIFT = 0.15  # Estimate: a few seconds can bring this cosine distance, however steady the views were.


class Embeddings(NamedTuple):
    """Unit vectors, or zero where unknown."""

    appearances: np.ndarray  # (tracklets, width): the mean direction of each one's clear views
    views: np.ndarray  # (candidates, width) in this frame; it has no rows if nothing was embedded
    cosine_stats: np.ndarray  # see similarity.py


class Gallery:
    """An appearance for each tracklet. They are in the tracklets' order whenever the frame has views."""

    def __init__(self) -> None:
        self._start(width=0)

    def forget(self) -> None:
        """Start afresh, for embeddings from another encoder."""
        self._start(width=0)

    def _start(self, width: int) -> None:
        self._no_views = np.zeros((0, width), np.float32)
        self.embeddings = Embeddings(self._no_views, self._no_views, new_cosine_stats())
        self._serials = np.zeros(0, np.int64)

    def embed(self, frame: FrameState, embed: Embed | None, budget: int) -> None:
        """Embed up to `budget` of the candidates, after stage 1."""
        if len(self.embeddings.views):
            self.embeddings = self.embeddings._replace(views=self._no_views)
        if embed is None:
            return
        priorities = _priorities(frame)
        rows = np.argsort(-priorities, kind="stable")[: min(budget, np.count_nonzero(priorities))]
        if not len(rows):
            return
        vectors = embed(rows)
        if vectors.shape[1] != self._no_views.shape[1]:
            self._start(vectors.shape[1])
        appearances, self._serials = _align(self.embeddings.appearances, self._serials, frame.tracklets)
        views = _spread_views(frame, rows, vectors)
        self.embeddings = Embeddings(
            appearances, views if vectors.any() else self._no_views, self.embeddings.cosine_stats
        )


@kernel
def _priorities(frame: FrameState) -> np.ndarray:
    """How much each candidate's embedding is wanted; 0 for not at all.

    Those that stage 1 left come first, and most of all where they overlap another. A matched one's priority grows as
    it waits, so that everyone in a crowd gets a turn.
    """
    priorities = np.zeros(len(frame.candidates))
    for row, candidate in enumerate(frame.candidates):
        owner = frame.tracklet_of[row]
        if candidate.hidden > MAX_HIDDEN or candidate.class_score < MIN_SCORE:
            continue
        if owner >= 0:
            tracklet = frame.tracklets[owner]
            waited = tracklet.history[0].stamp - tracklet.embedded_at
            if waited >= REFRESH_SECONDS or not tracklet.appearance_seconds:
                priorities[row] = 0.5 + min(1.5 * waited, 3.0)
        elif owner == UNMATCHED:
            priorities[row] = 1 + candidate.normalized_score + min(3 * candidate.covered, 1.0)
    return priorities


@kernel
def _align(appearances: np.ndarray, serials: np.ndarray, tracklets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The appearances and serials of the present tracklets, which keep their order and are only added at the end."""
    if len(serials) == len(tracklets) and (not len(serials) or serials[-1] == tracklets[-1].serial):
        return appearances, serials
    aligned = np.zeros((len(tracklets), appearances.shape[1]), np.float32)
    aligned_serials, old = np.empty(len(tracklets), np.int64), 0
    for row, tracklet in enumerate(tracklets):
        while old < len(serials) and serials[old] < tracklet.serial:
            old += 1
        aligned_serials[row] = tracklet.serial
        if old < len(serials):
            put(aligned[row], appearances[old])
        else:
            tracklet.appearance_seconds = 0
    return aligned, aligned_serials


@kernel
def _spread_views(frame: FrameState, rows: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """A vector for every candidate, from those of `rows`."""
    views = np.zeros((len(frame.candidates), vectors.shape[1]), np.float32)
    for place, row in enumerate(rows):
        put(views[row], vectors[place])
        owner = frame.tracklet_of[row]
        if owner >= 0 and not is_known(vectors[place]):  # A blank crop has had its turn too.
            frame.tracklets[owner].embedded_at = frame.tracklets[owner].history[0].stamp
    return views


@kernel
def excess_distance(embeddings: Embeddings, row: int, candidate_row: int) -> float:
    """The cosine distance beyond what an object may have to itself. 0 without an appearance, or any view in the frame.

    A candidate that was not embedded counts as distant. It can still be re-identified once it is seen well.
    """
    appearances, views, cosine_stats = embeddings
    if not (len(views) and is_known(appearances[row])):
        return 0.0
    usual = max(MIN_DRIFT, 1.5 * (1 - cosine_stats[SAME, MEAN]))
    return max(1 - cosine(appearances[row], views[candidate_row]) - usual, 0.0)


@kernel
def update_appearances(frame: FrameState, embeddings: Embeddings) -> None:
    """After matching: measure each view's similarity, and average it into its tracklet's appearance."""
    appearances, views, cosine_stats = embeddings
    someone_else = UNMATCHED
    for row, view in enumerate(views):
        candidate, owner = frame.candidates[row], frame.tracklet_of[row]
        if owner < 0:
            continue
        if is_known(view):
            tracklet, own_cosine = frame.tracklets[owner], cosine(appearances[owner], view)
            tracklet.similarity = candidate.similarity = judge_cosine(cosine_stats, own_cosine)[1]
            add_cosine(cosine_stats, SAME, own_cosine)
            if someone_else != UNMATCHED:
                add_cosine(cosine_stats, DIFFERENT, cosine(appearances[someone_else], view))
            _average_in(appearances[owner], view, tracklet, candidate)
        someone_else = owner


@kernel
def _average_in(appearance: np.ndarray, view: np.ndarray, tracklet: Record, candidate: Record) -> None:
    """Move an appearance toward a view, by how long and how clear that is. So a passer-by in front barely moves it."""
    latest = tracklet.history[0].stamp
    waited = latest - tracklet.embedded_at if tracklet.appearance_seconds else 0.0
    clarity = (1 - candidate.hidden) * candidate.normalized_score**2
    if tracklet.similarity < 0:
        clarity *= ODD_VIEW_WEIGHT
    seconds = min(max(waited, MIN_VIEW_SECONDS), REFRESH_SECONDS) * clarity
    tracklet.embedded_at = latest
    tracklet.appearance_seconds = min(tracklet.appearance_seconds + seconds, MEMORY_SECONDS)
    share = seconds / tracklet.appearance_seconds
    for index in range(len(appearance)):
        appearance[index] += share * (view[index] - appearance[index])
    appearance /= max(math.sqrt(cosine(appearance, appearance)), 1e-6)
