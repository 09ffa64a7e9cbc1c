"""Each tracklet's gallery: how it looked lately, how it looked over its whole life, and its most different views."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from transmot_ros.runtime.kernels import kernel, put
from transmot_ros.tracking.frame import UNMATCHED, FrameState
from transmot_ros.tracking.graphs.gate import Links
from transmot_ros.tracking.identity.crop_budget import REFRESH_SECONDS, choose_crops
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
from transmot_ros.tracking.state import GALLERY_VIEWS, Record

Embed = Callable[[np.ndarray], np.ndarray]  # rows of the candidates (K,) -> unit or zero vectors (K, width)

RECENT, WHOLE = GALLERY_VIEWS, GALLERY_VIEWS + 1  # the rows of a gallery that follow its views
GALLERY_ROWS = GALLERY_VIEWS + 2
MIN_VIEW_SECONDS = 0.03  # Estimate: a view counts for at least one frame at 30 Hz.
RECENT_SECONDS = 1.5  # Estimate: the recent appearance averages this much of clear views, which outlasts a crossing.
MAX_VIEW_SECONDS = 4.0  # Estimate: a view that is held for longer counts no more, so that the others keep a say.
MIN_VIEW_SHARE = 0.08  # Estimate: a view with less of a gallery's time than this may be one bad crop.
ODD_VIEW_WEIGHT = 0.3  # Estimate: a view that is more like a stranger may show an occluder, so it counts this much.
MIN_DRIFT = 0.25  # Estimate: a few seconds can bring this share of a stranger's distance, however steady the views.
MIN_STRANGERS = 0.1  # Estimate: strangers who are nearer than this cosine distance differ only by chance.


class Embeddings(NamedTuple):
    """Unit vectors, or zero where unknown."""

    galleries: np.ndarray  # (any, GALLERY_ROWS, width), found by `tracklet.gallery`. The first stays empty.
    views: np.ndarray  # (candidates, width) in this frame; it has no rows if nothing was embedded
    cosine_stats: np.ndarray  # see similarity.py


class Gallery:
    """Embeds candidates, and holds the galleries. Whenever a frame has views, each tracklet has a gallery."""

    def __init__(self) -> None:
        self.hold(np.zeros((1, GALLERY_ROWS, 0), np.float32), new_cosine_stats())

    @property
    def width(self) -> int:
        """Of the embeddings; 0 before the first."""
        return self._no_views.shape[1]

    def hold(self, galleries: np.ndarray, cosine_stats: np.ndarray) -> None:
        """Go on from these, as in `Embeddings`."""
        self._no_views = np.zeros((0, galleries.shape[2]), np.float32)
        self.embeddings = Embeddings(galleries, self._no_views, cosine_stats)

    def forget(self, tracklets: np.ndarray, width: int = 0) -> None:
        """Start afresh, for embeddings from another encoder."""
        for field in ("gallery", "appearance_seconds", "view_seconds"):
            tracklets[field] = 0
        self.hold(np.zeros((1, GALLERY_ROWS, width), np.float32), new_cosine_stats())

    def embed(self, frame: FrameState, links: Links, embed: Embed | None, budget: int) -> None:
        """Embed up to `budget` of the candidates, after stage 1."""
        galleries, views, cosine_stats = self.embeddings
        if len(views):
            self.embeddings = Embeddings(galleries, self._no_views, cosine_stats)
        if embed is None:
            return
        rows = choose_crops(frame, links, budget)
        if not len(rows):
            return
        vectors = embed(rows)
        if vectors.shape[1] != self.width:
            self.forget(frame.tracklets, vectors.shape[1])
        galleries, _, cosine_stats = self.embeddings
        if len(galleries) <= len(frame.tracklets):
            galleries = np.pad(galleries, ((0, len(frame.tracklets)), (0, 0), (0, 0)))
        self.embeddings = Embeddings(galleries, _spread_views(frame, galleries, rows, vectors), cosine_stats)


@kernel
def _give_galleries(galleries: np.ndarray, tracklets: np.ndarray) -> None:
    """Give each new tracklet an emptied gallery that no other has."""
    is_taken, free = np.zeros(len(galleries), np.bool_), 1
    for tracklet in tracklets:
        is_taken[tracklet.gallery] = True
    for tracklet in tracklets:
        if not tracklet.gallery:
            while is_taken[free]:
                free += 1
            tracklet.gallery, is_taken[free] = free, True
            galleries[free].fill(0)


@kernel
def _spread_views(frame: FrameState, galleries: np.ndarray, rows: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """A vector for every candidate, from those of `rows`; or none at all, if those are all blank."""
    _give_galleries(galleries, frame.tracklets)
    views, shows_any = np.zeros((len(frame.candidates), vectors.shape[1]), np.float32), False
    for place, row in enumerate(rows):
        put(views[row], vectors[place])
        owner, shows_any = frame.tracklet_of[row], shows_any or is_known(vectors[place])
        if owner >= 0 and not is_known(vectors[place]):  # A blank crop has had its turn too.
            frame.tracklets[owner].embedded_at = frame.tracklets[owner].history[0].stamp
    return views if shows_any else views[:0]


@kernel
def gallery_distance(galleries: np.ndarray, tracklet: Record, view: np.ndarray) -> float:
    """The mean of the cosine distances to a tracklet's whole appearance and to its nearest view."""
    gallery, least_seconds = galleries[tracklet.gallery], MIN_VIEW_SHARE * tracklet.view_seconds.sum()
    whole = nearest = cosine(gallery[WHOLE], view)
    for row in range(GALLERY_VIEWS):
        if tracklet.view_seconds[row] > least_seconds:
            nearest = max(nearest, cosine(gallery[row], view))
    return 1 - (whole + nearest) / 2


@kernel
def excess_distance(embeddings: Embeddings, tracklet: Record, candidate_row: int) -> float:
    """The distance beyond what an object may have to itself, over a stranger's. 0 without an appearance or any view.

    A candidate that was not embedded counts as distant. It can still be re-identified once it is seen well.
    """
    galleries, views, cosine_stats = embeddings
    if not (len(views) and tracklet.appearance_seconds):
        return 0.0
    own, strangers = 1 - cosine_stats[SAME, MEAN], max(1 - cosine_stats[DIFFERENT, MEAN], MIN_STRANGERS)
    usual = max(MIN_DRIFT * strangers, 1.5 * own)
    return max(gallery_distance(galleries, tracklet, views[candidate_row]) - usual, 0.0) / strangers


@kernel
def update_galleries(frame: FrameState, embeddings: Embeddings) -> None:
    """After matching: measure each view's similarity, and take it into its tracklet's gallery."""
    galleries, views, cosine_stats = embeddings
    someone_else = UNMATCHED
    for row, view in enumerate(views):
        candidate, owner = frame.candidates[row], frame.tracklet_of[row]
        if owner < 0:
            continue
        tracklet = frame.tracklets[owner]
        if is_known(view):
            own_cosine = cosine(galleries[tracklet.gallery, RECENT], view)
            tracklet.similarity = candidate.similarity = judge_cosine(cosine_stats, own_cosine)[1]
            add_cosine(cosine_stats, SAME, own_cosine)
            if someone_else != UNMATCHED:
                add_cosine(cosine_stats, DIFFERENT, cosine(galleries[someone_else, RECENT], view))
            _take_in(galleries[tracklet.gallery], view, tracklet, candidate, frame.geometry.height(candidate.box))
        someone_else = tracklet.gallery


@kernel
def _take_in(gallery: np.ndarray, view: np.ndarray, tracklet: Record, candidate: Record, height: float) -> None:
    """A view counts by how long and how clear it is, so a passer-by in front barely changes a gallery."""
    latest = tracklet.history[0].stamp
    waited = latest - tracklet.embedded_at if tracklet.appearance_seconds else 0.0
    clarity = (1 - candidate.hidden) * candidate.normalized_score**2
    if tracklet.similarity < 0:
        clarity *= ODD_VIEW_WEIGHT
    seconds = min(max(waited, MIN_VIEW_SECONDS), REFRESH_SECONDS) * clarity
    tracklet.embedded_at = latest
    tracklet.appearance_seconds = min(tracklet.appearance_seconds + seconds, RECENT_SECONDS)
    _move_toward(gallery[RECENT], view, seconds / tracklet.appearance_seconds)

    # What is kept for good must be clean and large as well.
    tracklet.greatest_height = max(tracklet.greatest_height, height)
    seconds *= (1 - candidate.hidden) ** 3 * math.sqrt(height / tracklet.greatest_height)
    _add_view(gallery, tracklet.view_seconds, view, seconds)


@kernel
def _add_view(gallery: np.ndarray, view_seconds: np.ndarray, view: np.ndarray, seconds: float) -> None:
    """Of the gallery's views and the new one, the two that are most alike become one."""
    kept, joined, closest = 0, WHOLE, -np.inf
    put(gallery[WHOLE], view)  # This row is rebuilt below, so it can hold the new view until then.
    for row in range(GALLERY_VIEWS):
        for other in range(row + 1, GALLERY_VIEWS + 1):
            other = other if other < GALLERY_VIEWS else WHOLE
            similarity = cosine(gallery[row], gallery[other]) if view_seconds[row] else 2.0 + (other == WHOLE)
            if similarity > closest:
                kept, joined, closest = row, other, similarity
    added = seconds if joined == WHOLE else view_seconds[joined]
    _move_toward(gallery[kept], gallery[joined], added / (view_seconds[kept] + added))
    view_seconds[kept] = min(view_seconds[kept] + added, MAX_VIEW_SECONDS)
    if joined != WHOLE:
        put(gallery[joined], view)
        view_seconds[joined] = seconds

    gallery[WHOLE].fill(0)
    for row in range(GALLERY_VIEWS):
        for index in range(len(view)):
            gallery[WHOLE, index] += view_seconds[row] * gallery[row, index]
    _normalize(gallery[WHOLE])


@kernel
def _move_toward(appearance: np.ndarray, view: np.ndarray, share: float) -> None:
    for index in range(len(appearance)):
        appearance[index] += share * (view[index] - appearance[index])
    _normalize(appearance)


@kernel
def _normalize(vector: np.ndarray) -> None:
    length = max(math.sqrt(cosine(vector, vector)), 1e-12)
    for index in range(len(vector)):
        vector[index] /= length
