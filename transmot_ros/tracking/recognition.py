"""Knowing a lost tracklet again by its look alone, wherever it comes back.

A wrong id is worse than a new one, so a likeness must stand out: from the usual stranger in this scene, and from
everyone who is known to be someone else because they were in view at the same time.
"""

import math

import numpy as np

from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.boxes import size, top_distance
from transmot_ros.tracking.likeness import DIFFERENT, MEAN, cosine
from transmot_ros.tracking.looks import LEAST_VIEWED
from transmot_ros.tracking.state import NOBODY, Record
from transmot_ros.tracking.tracklets import unseen

YOUNG = 1.5  # seconds for which a new track may still turn out to be a lost one
MOST_HIDDEN = 0.5  # share of a candidate behind another
VARIED = 0.6  # mean feature distance between strangers, below which the threshold shrinks with it
OF_NEAREST_STRANGER = 0.8  # the feature distance must be below this share of theirs
TWINS = 0.07  # feature distance within which look-alikes differ only by chance
WIDE = 1.1  # width over height, above which a box is seldom a person
WIDE_CAUTION = 0.5  # cars and parcels come in copies, so they must match more closely
# Travel is in the object's own heights.
FASTEST = 3.0  # a second
NEAR = 2.0
NEAR_LENIENCY = 0.3  # how much further a look may be, on the very spot where it was lost
MOST_ASKED = 32  # candidates in a frame, since each is compared with every tracklet


@kernel
def recognise(
    tracklets: np.ndarray,
    candidates: np.ndarray,
    scenes: np.ndarray,
    newcomers: np.ndarray,
    looks: np.ndarray,
    seen: np.ndarray,
    calibration: np.ndarray,
    look_threshold: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs (E, 2) of a lost tracklet and a candidate that is confidently it, and by what margin."""
    scene = scenes[0]
    usual = look_threshold * min((1 - calibration[DIFFERENT, MEAN]) / VARIED, 1.0)
    pairs, margins, count = np.empty((MOST_ASKED, 2), np.int64), np.empty(MOST_ASKED), 0
    for candidate_row in _asked(tracklets, candidates, scene, newcomers, seen):
        candidate, look, arrived = candidates[candidate_row], seen[candidate_row], scene.stamp
        if candidate.tracklet != NOBODY:
            arrived = tracklets[candidate.tracklet].born
            if tracklets[candidate.tracklet].look_weight:
                look = looks[candidate.tracklet]
        row, distance = _most_alike(tracklets, looks, candidate, look, arrived, scene)
        if row == NOBODY or distance >= usual * (1 + NEAR_LENIENCY):
            continue
        nearest = _nearest_stranger(tracklets, looks, row, candidate.tracklet, look, arrived)
        limit = min(usual, OF_NEAREST_STRANGER * (nearest - TWINS))
        limit *= 1 + NEAR_LENIENCY * max(1 - _travel(tracklets[row], candidate) / NEAR, 0.0)
        if size(candidate.box)[0] > WIDE * size(candidate.box)[1]:
            limit *= WIDE_CAUTION
        if distance < limit:
            pairs[count, 0], pairs[count, 1], margins[count] = row, candidate_row, limit - distance
            count += 1
    return pairs[:count], margins[:count]


@kernel
def _asked(
    tracklets: np.ndarray, candidates: np.ndarray, scene: Record, newcomers: np.ndarray, seen: np.ndarray
) -> np.ndarray:
    """Rows of the newcomers in clear view, and of young tracks: whoever comes back is half hidden at first."""
    new = np.zeros(len(candidates), np.bool_)
    for row in newcomers:
        new[row] = True
    rows, count = np.empty(MOST_ASKED, np.int64), 0
    for turn in range(len(candidates)):
        row = (turn + MOST_ASKED * scene.frames) % len(candidates)  # a crowd takes turns
        candidate = candidates[row]
        if candidate.tracklet != NOBODY:
            tracklet = tracklets[candidate.tracklet]
            new[row] |= tracklet.id != 0 and scene.stamp - tracklet.born < YOUNG
        if count < MOST_ASKED and new[row] and candidate.hidden <= MOST_HIDDEN and cosine(seen[row], seen[row]):
            rows[count] = row
            count += 1
    return rows[:count]


@kernel
def _most_alike(
    tracklets: np.ndarray, looks: np.ndarray, candidate: Record, look: np.ndarray, arrived: float, scene: Record
) -> tuple[int, float]:
    """The row of the likest tracklet that was lost before `arrived` and could have got here, and its distance."""
    best, least = NOBODY, np.inf
    for row, tracklet in enumerate(tracklets):
        lost = tracklet.id != 0 and tracklet.candidate == NOBODY and tracklet.past_stamps[0] < arrived
        if lost and tracklet.look_weight >= LEAST_VIEWED and tracklet.labels[0] == candidate.label:
            distance = 1 - cosine(looks[row], look)
            if distance < least and _travel(tracklet, candidate) < 1 + FASTEST * unseen(tracklet, scene):
                best, least = row, distance
    return best, least


@kernel
def _nearest_stranger(
    tracklets: np.ndarray, looks: np.ndarray, lost_row: int, new_row: int, look: np.ndarray, arrived: float
) -> float:
    """The least feature distance from either of a pair to anyone who was in view together with one of them."""
    lost, least = tracklets[lost_row], np.inf
    for row, other in enumerate(tracklets):
        last_seen = other.past_stamps[0] if other.candidate == NOBODY else np.inf
        together = last_seen >= arrived or (last_seen >= lost.born and other.born <= lost.past_stamps[0])
        if together and other.id and other.look_weight >= LEAST_VIEWED and row != lost_row and row != new_row:
            least = min(least, 1 - cosine(looks[row], look), 1 - cosine(looks[row], looks[lost_row]))
    return least


@kernel
def _travel(tracklet: Record, candidate: Record) -> float:
    """How far it would have come, in its own heights: D_top across the image, and a change of size for depth."""
    last = tracklet.past_boxes[0]
    return top_distance(last, candidate.box) + 2 * abs(math.log(size(last)[1] / size(candidate.box)[1]))
