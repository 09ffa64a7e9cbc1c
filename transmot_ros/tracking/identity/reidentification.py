"""Re-identifying a lost tracklet by its appearance, wherever it comes back.

A wrong id is worse than a new one. So a match must stand out from the usual stranger in this stream, and from everyone
who is known to be someone else because they were in view at the same time. Distances are cosine distances, and
`python benchmarks/reidentify.py` measures what the constants do.
"""

import math

import numpy as np

from transmot_ros.geometry.base import Geometry
from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.assignment import best_matches
from transmot_ros.tracking.frame import UNMATCHED, FrameState, Matches
from transmot_ros.tracking.history import given_unseen
from transmot_ros.tracking.identity.gallery import Embeddings
from transmot_ros.tracking.identity.similarity import DIFFERENT, MEAN, cosine, has_appearance, is_known
from transmot_ros.tracking.motion.filters import velocity
from transmot_ros.tracking.state import Record

YOUNG_SECONDS = 1.5  # Estimate: whoever comes back is half hidden at first, so a new track is asked for this long.
MAX_HIDDEN = 0.5  # Estimate: a candidate with more than this share behind another is not asked.
MAX_QUERIES = 32  # Budget: the candidates asked in a frame, since each is compared with every tracklet.
STRANGER_DISTANCE = 0.6  # Estimate: where strangers are closer than this on average, the threshold shrinks with them.
RATIO_TEST = 0.8  # Estimate: a match must be nearer than this share of the nearest known stranger's distance.
LOOKALIKE_DISTANCE = 0.07  # Estimate: within this distance, look-alikes differ only by chance.
WIDE_ASPECT = 1.1  # Estimate: a box with a greater width over height is seldom a person.
WIDE_FACTOR = 0.5  # Estimate: cars and parcels come in copies, so their threshold is this share of a person's.
MAX_SPEED = 3.0  # Bound: in heights a second, about 5 m/s for a person, which is a run.
NEAR_HEIGHTS = 2.0  # Estimate: a return within this many heights of where it was lost is more likely,
NEAR_BONUS = 0.3  # and on the very spot the threshold is this much higher.
PATH_SIDES = 4.0  # Estimate: a track that went further than this many box sizes was passing through.


@kernel
def reidentify(frame: FrameState, newcomers: np.ndarray, embeddings: Embeddings, look_threshold: float) -> Matches:
    """Lost tracklets, and the newcomers or young tracks that are confidently the same objects."""
    if not (len(embeddings.views) and look_threshold):
        return np.empty((0, 2), np.int64)
    geometry, tracklets, (appearances, views, cosine_stats) = frame.geometry, frame.tracklets, embeddings
    usual = look_threshold * min((1 - cosine_stats[DIFFERENT, MEAN]) / STRANGER_DISTANCE, 1.0)
    pairs, margins, count = np.empty((MAX_QUERIES, 2), np.int64), np.empty(MAX_QUERIES), 0
    for candidate_row in _queries(frame, newcomers, views):
        candidate, owner = frame.candidates[candidate_row], frame.tracklet_of[candidate_row]
        query, arrived = views[candidate_row], candidate.given_stamp
        if owner >= 0:
            arrived = tracklets[owner].born
            if tracklets[owner].appearance_seconds:
                query = appearances[owner]
        row, distance = _nearest_lost(frame, appearances, candidate, query, arrived)
        if row == UNMATCHED or distance >= usual * (1 + NEAR_BONUS):
            continue
        if _repeats_path(geometry, tracklets[row], candidate, tracklets, owner):
            continue
        stranger = _nearest_stranger(frame, appearances, row, owner, query, arrived)
        threshold = min(usual, RATIO_TEST * (stranger - LOOKALIKE_DISTANCE))
        threshold *= 1 + NEAR_BONUS * max(1 - _travel(geometry, tracklets[row], candidate) / NEAR_HEIGHTS, 0.0)
        if geometry.size(candidate.box)[0] > WIDE_ASPECT * geometry.height(candidate.box):
            threshold *= WIDE_FACTOR
        if distance < threshold:
            pairs[count, 0], pairs[count, 1], margins[count] = row, candidate_row, threshold - distance
            count += 1
    return best_matches(pairs[:count], margins[:count])


@kernel
def _queries(frame: FrameState, newcomers: np.ndarray, views: np.ndarray) -> np.ndarray:
    """The rows of the newcomers and of the young tracks' candidates, if they are in clear view."""
    candidates, stats = frame.candidates, frame.stream_stats[0]
    is_new = np.zeros(len(candidates), np.bool_)
    for row in newcomers:
        is_new[row] = True
    rows, count = np.empty(MAX_QUERIES, np.int64), 0
    for turn in range(len(candidates)):
        row = (turn + MAX_QUERIES * stats.frames) % len(candidates)  # A crowd takes turns.
        if frame.tracklet_of[row] >= 0:
            tracklet = frame.tracklets[frame.tracklet_of[row]]
            is_new[row] |= tracklet.id != 0 and stats.given_stamp - tracklet.born < YOUNG_SECONDS
        if count < MAX_QUERIES and is_new[row] and candidates[row].hidden <= MAX_HIDDEN and is_known(views[row]):
            rows[count] = row
            count += 1
    return rows[:count]


@kernel
def _nearest_lost(
    frame: FrameState, appearances: np.ndarray, candidate: Record, query: np.ndarray, arrived: float
) -> tuple[int, float]:
    """The row of the most similar tracklet that was lost before `arrived` and could have got here, and its distance."""
    nearest, least, stats = UNMATCHED, np.inf, frame.stream_stats[0]
    for row, tracklet in enumerate(frame.tracklets):
        is_lost = (
            tracklet.id != 0 and frame.candidate_of[row] == UNMATCHED and tracklet.history[0].given_stamp < arrived
        )
        if is_lost and has_appearance(tracklet) and tracklet.labels[0] == candidate.label:
            distance, reach = 1 - cosine(appearances[row], query), 1 + MAX_SPEED * given_unseen(tracklet, stats)
            if distance < least and _travel(frame.geometry, tracklet, candidate) < reach:
                nearest, least = row, distance
    return nearest, least


@kernel
def _nearest_stranger(
    frame: FrameState, appearances: np.ndarray, lost_row: int, new_row: int, query: np.ndarray, arrived: float
) -> float:
    """The least distance from either of a pair to anyone who was in view together with one of them."""
    lost, least = frame.tracklets[lost_row], np.inf
    for row, other in enumerate(frame.tracklets):
        last_seen = other.history[0].given_stamp if frame.candidate_of[row] == UNMATCHED else np.inf
        together = last_seen >= arrived or (last_seen >= lost.born and other.born <= lost.history[0].given_stamp)
        if together and other.id and has_appearance(other) and row != lost_row and row != new_row:
            least = min(least, 1 - cosine(appearances[row], query), 1 - cosine(appearances[row], appearances[lost_row]))
    return least


@kernel
def _repeats_path(geometry: Geometry, lost: Record, candidate: Record, tracklets: np.ndarray, owner: int) -> bool:
    """Whether a newcomer is back at the start of the way that a lost track went, and not heading back.

    That is the next of many copies, as on a belt or a road. The lost one would have had to return unseen.
    """
    start, end, side = (
        geometry.centre(candidate.box)[:2],
        geometry.centre(lost.history[0].box),
        geometry.mean_side(candidate.box),
    )
    way_x, way_y = end[0] - lost.origin[0], end[1] - lost.origin[1]
    if owner >= 0:
        newcomer = tracklets[owner]
        if velocity(newcomer, 0) * way_x + velocity(newcomer, 1) * way_y < 0:
            return False
        start = newcomer.origin[0], newcomer.origin[1]
    length, x, y = math.hypot(way_x, way_y), start[0] - end[0], start[1] - end[1]
    behind, aside = -(x * way_x + y * way_y) / length, abs(x * way_y - y * way_x) / length
    return length > PATH_SIDES * side and behind > length / 2 and aside < 2 * side


@kernel
def _travel(geometry: Geometry, tracklet: Record, candidate: Record) -> float:
    """How far it would have come, in its own heights: D_top across the image, and a change of size for depth."""
    last, box = tracklet.history[0].box, candidate.box
    return geometry.top_distance(last, box) + 2 * abs(math.log(geometry.height(last) / geometry.height(box)))
