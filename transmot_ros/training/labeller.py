"""The right answer for each pair that the tracker shows its network, from ground truth (§4.3)."""

from typing import NamedTuple

import numpy as np

from transmot_ros.model.loss import Targets
from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.assignment import assign
from transmot_ros.tracking.boxes import iou, size
from transmot_ros.tracking.candidates import remaining
from transmot_ros.tracking.neighbours import enter, neighbours, searchable
from transmot_ros.tracking.state import NOBODY
from transmot_ros.tracking.tracklets import unseen

ON_OBJECT = 0.45  # IoU at which a detection is of an object
SAME_CLUTTER = 0.6  # IoU at which a detection of nothing labelled continues a tracklet
LOYALTY = 0.7  # seconds on another object before a tracklet counts as that one's


class Truth(NamedTuple):
    """One frame's objects."""

    boxes: np.ndarray  # (L, 4)
    ids: np.ndarray  # (L,) from 0
    scored: np.ndarray  # (L,)


class Labeller:
    """Follows which object each tracklet of one run is about."""

    def __init__(self, most_tracklets: int) -> None:
        self._identities = np.full(most_tracklets, NOBODY)  # by serial
        self._loyalty = np.zeros(most_tracklets)
        self._objects = np.zeros(0, np.int64)  # each candidate's row in the frame's truth

    def identify(self, tracklets: np.ndarray, candidates: np.ndarray, truth: Truth) -> None:
        """Match the frame's candidates to its objects, one to one."""
        pairs, weights = _sightings(tracklets, candidates, self._identities, truth.boxes, truth.ids)
        pairs = pairs[assign(pairs, weights)]
        self._objects = np.full(len(candidates), NOBODY)
        self._objects[pairs[:, 1]] = pairs[:, 0]

    def targets(
        self, tracklets: np.ndarray, candidates: np.ndarray, scenes: np.ndarray, links: np.ndarray, truth: Truth
    ) -> Targets:
        """After `identify`."""
        followed = _followed(tracklets, self._identities, truth.ids)
        weights = _claims(tracklets, candidates, scenes, links, self._identities, followed, self._objects)
        chosen = assign(links[: len(weights)], weights)
        return Targets(*_targets(tracklets, candidates, links, chosen, followed, self._objects, *truth))

    def follow(self, tracklets: np.ndarray, scenes: np.ndarray, truth: Truth) -> None:
        """Take note of the matches that the tracker really made."""
        _follow(tracklets, scenes, self._identities, self._loyalty, self._objects, truth.ids)


@kernel
def _sightings(
    tracklets: np.ndarray, candidates: np.ndarray, identities: np.ndarray, boxes: np.ndarray, ids: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    table = searchable(len(boxes))
    for row in range(len(boxes)):
        enter(table, row, boxes[row], 0.0)
    pairs = neighbours(table, remaining(candidates, 0.0), 4)
    weights = np.zeros(len(pairs))
    for pair, (row, candidate_row) in enumerate(pairs):
        candidate = candidates[candidate_row]
        overlap = iou(table[row], candidate.box)
        if overlap > ON_OBJECT:
            known = candidate.tracklet != NOBODY and identities[tracklets[candidate.tracklet].serial] == ids[row]
            weights[pair] = overlap - ON_OBJECT + 0.2 * candidate.strength + 0.3 * known + 0.1
    return pairs, weights


@kernel
def _followed(tracklets: np.ndarray, identities: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """Each tracklet's row in the frame's truth, or NOBODY."""
    followed = np.full(len(tracklets), NOBODY)
    for row, tracklet in enumerate(tracklets):
        for place in range(len(ids)):
            if ids[place] == identities[tracklet.serial]:
                followed[row] = place
    return followed


@kernel
def _claims(
    tracklets: np.ndarray,
    candidates: np.ndarray,
    scenes: np.ndarray,
    links: np.ndarray,
    identities: np.ndarray,
    followed: np.ndarray,
    objects: np.ndarray,
) -> np.ndarray:
    """A weight for each real pair. An object belongs to its tracklet with an id, and then to the one seen last."""
    weights, count = np.zeros(len(links)), 0
    for row, candidate_row in links:
        if row == NOBODY or candidate_row == NOBODY:
            break
        tracklet, seen = tracklets[row], objects[candidate_row]
        overlap = iou(tracklet.box, candidates[candidate_row].box)
        if seen != NOBODY and seen == followed[row]:
            weights[count] = 4 + 2 * (tracklet.id != 0) + 1 / (1 + unseen(tracklet, scenes[0]))
        elif overlap > SAME_CLUTTER and (identities[tracklet.serial] == NOBODY or seen == NOBODY):
            weights[count] = overlap * (tracklet.misses < 3)
        count += 1
    return weights[:count]


@kernel
def _targets(
    tracklets: np.ndarray,
    candidates: np.ndarray,
    links: np.ndarray,
    matched: np.ndarray,
    followed: np.ndarray,
    objects: np.ndarray,
    boxes: np.ndarray,
    ids: np.ndarray,
    scored: np.ndarray,
) -> tuple:
    owners = np.empty(len(candidates), np.int64)
    for candidate_row, candidate in enumerate(candidates):
        owners[candidate_row] = candidate.tracklet
    for pair in range(len(matched)):
        if matched[pair]:
            owners[links[pair, 1]] = links[pair, 0]
    busy = np.zeros(len(tracklets), np.bool_)
    reporters = np.full(len(boxes), NOBODY)  # the tracklet with an id that should report each object
    for candidate_row, owner in enumerate(owners):
        if owner != NOBODY:
            busy[owner] = True
            if objects[candidate_row] != NOBODY and tracklets[owner].id:
                reporters[objects[candidate_row]] = owner

    chosen, presence = np.zeros((len(links), 1), np.float32), np.zeros((len(links), 1), np.float32)
    errors = np.zeros((2, len(links), 4), np.float32)
    for pair, (row, candidate_row) in enumerate(links):
        if candidate_row == NOBODY:
            chosen[pair, 0], about = not busy[row], followed[row]
            box, detected = tracklets[row].box[:], tracklets[row].past_boxes[0]
            superfluous = about != NOBODY and reporters[about] != NOBODY and reporters[about] != row
        else:
            chosen[pair, 0], about = owners[candidate_row] == row, objects[candidate_row]
            box = detected = candidates[candidate_row].box[:]
            # A new id for an object that should keep its old one is worse than waiting.
            superfluous = about != NOBODY and reporters[about] != NOBODY and (row == NOBODY or not tracklets[row].id)
        if about == NOBODY or superfluous:
            continue
        true = boxes[about]
        presence[pair, 0] = iou(box, true) if scored[about] else -1.0
        if row != NOBODY and followed[row] == about and presence[pair, 0] > 0.2:
            for side in range(4):
                scale = size(true)[side % 2]
                errors[0, pair, side] = min(max((detected[side] - true[side]) / scale, -1.0), 1.0)
                errors[1, pair, side] = min(max((tracklets[row].box[side] - true[side]) / scale, -1.0), 1.0)
    return chosen, presence, errors[0], errors[1]


@kernel
def _follow(
    tracklets: np.ndarray,
    scenes: np.ndarray,
    identities: np.ndarray,
    loyalty: np.ndarray,
    objects: np.ndarray,
    ids: np.ndarray,
) -> None:
    step = max(scenes[0].step, 0.01)
    for tracklet in tracklets:
        if tracklet.candidate != NOBODY and objects[tracklet.candidate] != NOBODY:
            serial, seen = tracklet.serial, ids[objects[tracklet.candidate]]
            loyalty[serial] = min(loyalty[serial] + (step if identities[serial] == seen else -step), LOYALTY)
            if loyalty[serial] <= 0:
                identities[serial], loyalty[serial] = seen, min(step, LOYALTY)
