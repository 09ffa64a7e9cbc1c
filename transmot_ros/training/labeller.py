"""The right answer for each pair that the tracker shows its network, from ground truth (§4.3)."""

from typing import NamedTuple

import numpy as np

from transmot_ros.geometry.neighbours import insert, neighbours, search_table
from transmot_ros.model.loss import Targets
from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.assignment import assign
from transmot_ros.tracking.candidates import candidate_table
from transmot_ros.tracking.frame import FrameState
from transmot_ros.tracking.graphs.gate import VIRTUAL_ROW, Links
from transmot_ros.tracking.history import unseen

NONE = -1
OBJECT_IOU = 0.45  # Estimate: a detection is of an object from a little under the IoU that MOTChallenge asks for.
CLUTTER_IOU = 0.6  # Estimate: from this IoU, a detection of nothing labelled continues a tracklet.
EVENNESS = 0.2  # Estimate: at 0 every pair counts alike, so that crowds drown a robot's few objects; at 1, every frame.
SWITCH_SECONDS = 0.7  # Estimate: a tracklet counts as another object's after this long on it. Sooner, it should return.


class Truth(NamedTuple):
    """One frame's objects."""

    boxes: np.ndarray  # (L, numbers)
    ids: np.ndarray  # (L,) from 0
    scored: np.ndarray  # (L,)


class Labeller:
    """Follows which object each tracklet of one run is about."""

    def __init__(self, detections: int) -> None:
        """`detections` is how many the run has. It cannot have more candidates or tracklets than that."""
        self._identities = np.full(detections, NONE)  # each tracklet's object, by serial
        self._seconds_on_object = np.zeros(detections)
        self._objects = np.full(detections, NONE)  # each candidate's row in its frame's truth, by serial

    def identify(self, frame: FrameState, truth: Truth) -> None:
        """Match the frame's candidates to its objects, one to one."""
        pairs, weights = _overlaps_with_truth(frame, self._identities, truth)
        pairs = pairs[assign(pairs, weights)]
        self._objects[frame.candidates["serial"][pairs[:, 1]]] = pairs[:, 0]

    def targets(self, frame: FrameState, links: Links, truth: Truth) -> Targets:
        """After `identify`."""
        followed = _followed(frame.tracklets, self._identities, truth.ids)
        objects = self._objects[frame.candidates["serial"]]
        weights = _pair_weights(frame, links, self._identities, followed, objects)
        chosen = assign(links[: len(weights)], weights)
        chosen, ious, *errors = _targets(frame, links, chosen, followed, objects, truth)
        return Targets(chosen, ious, errors[0], errors[1], np.full_like(ious, len(links) ** -EVENNESS))

    def are_one_object(self, frame: FrameState, pairs: np.ndarray, truth: Truth) -> np.ndarray:
        """After `identify`: for pairs (P, 2) of a tracklet's row and a candidate's, 1 or 0; NONE without a label."""
        followed = self._identities[frame.tracklets["serial"][pairs[:, 0]]]
        seen = np.append(truth.ids, NONE)[self._objects[frame.candidates["serial"][pairs[:, 1]]]]
        return np.where((followed == NONE) | (seen == NONE), NONE, followed == seen)

    def follow(self, tracklets: np.ndarray, stream_stats: np.ndarray, truth: Truth) -> None:
        """Take note of the matches that the tracker really made."""
        _follow(tracklets, stream_stats, self._identities, self._seconds_on_object, self._objects, truth.ids)


@kernel
def _overlaps_with_truth(frame: FrameState, identities: np.ndarray, truth: Truth) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of an object and a candidate, weighed by IoU, by score, and by whether stage 1 has already paired them."""
    table = search_table(len(truth.boxes))
    for row in range(len(truth.boxes)):
        insert(table, row, frame.geometry.bounds(truth.boxes[row]), 0.0)
    pairs = neighbours(table, candidate_table(frame, 0.0), 4)
    weights = np.zeros(len(pairs))
    for pair, (row, candidate_row) in enumerate(pairs):
        candidate, owner = frame.candidates[candidate_row], frame.tracklet_of[candidate_row]
        iou = frame.geometry.fit(candidate.box, truth.boxes[row])
        if iou > OBJECT_IOU:
            is_paired = owner >= 0 and identities[frame.tracklets[owner].serial] == truth.ids[row]
            weights[pair] = iou - OBJECT_IOU + 0.2 * candidate.normalized_score + 0.3 * is_paired + 0.1
    return pairs, weights


@kernel
def _followed(tracklets: np.ndarray, identities: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """Each tracklet's row in the frame's truth, or NONE."""
    followed = np.full(len(tracklets), NONE)
    for row, tracklet in enumerate(tracklets):
        for place in range(len(ids)):
            if ids[place] == identities[tracklet.serial]:
                followed[row] = place
    return followed


@kernel
def _pair_weights(
    frame: FrameState, links: Links, identities: np.ndarray, followed: np.ndarray, objects: np.ndarray
) -> np.ndarray:
    """A weight for each real pair. An object belongs to its tracklet with an id, and then to the one seen last."""
    weights, count = np.zeros(len(links)), 0
    for row, candidate_row in links:
        if row == VIRTUAL_ROW or candidate_row == VIRTUAL_ROW:
            break
        tracklet, seen = frame.tracklets[row], objects[candidate_row]
        iou = frame.geometry.fit(tracklet.box, frame.candidates[candidate_row].box)
        if seen != NONE and seen == followed[row]:
            weights[count] = 4 + 2 * (tracklet.id != 0) + 1 / (1 + unseen(tracklet, frame.stream_stats[0]))
        elif iou > CLUTTER_IOU and (identities[tracklet.serial] == NONE or seen == NONE):
            weights[count] = iou * (tracklet.misses < 3)
        count += 1
    return weights[:count]


@kernel
def _targets(
    frame: FrameState, links: Links, matched: np.ndarray, followed: np.ndarray, objects: np.ndarray, truth: Truth
) -> tuple:
    geometry, tracklets, numbers = frame.geometry, frame.tracklets, frame.geometry.GIVEN
    owners = frame.tracklet_of.copy()
    for pair in range(len(matched)):
        if matched[pair]:
            owners[links[pair, 1]] = links[pair, 0]
    is_matched = np.zeros(len(tracklets), np.bool_)
    reporters = np.full(len(truth.boxes), NONE)  # the tracklet with an id that should report each object
    for candidate_row, owner in enumerate(owners):
        if owner >= 0:
            is_matched[owner] = True
            if objects[candidate_row] != NONE and tracklets[owner].id:
                reporters[objects[candidate_row]] = owner

    chosen, ious = np.zeros((len(links), 1), np.float32), np.zeros((len(links), 1), np.float32)
    errors = np.zeros((2, len(links), numbers), np.float32)
    for pair, (row, candidate_row) in enumerate(links):
        if candidate_row == VIRTUAL_ROW:
            chosen[pair, 0], about = not is_matched[row], followed[row]
            box, detected = tracklets[row].box, tracklets[row].history[0].box
            superfluous = about != NONE and reporters[about] != NONE and reporters[about] != row
        else:
            is_new = row == VIRTUAL_ROW
            chosen[pair, 0] = owners[candidate_row] < 0 if is_new else owners[candidate_row] == row
            about = objects[candidate_row]
            box = detected = frame.candidates[candidate_row].box
            # A new id for an object that should keep its old one is worse than waiting.
            superfluous = about != NONE and reporters[about] != NONE and (is_new or not tracklets[row].id)
        if about == NONE or superfluous:
            continue
        true = truth.boxes[about]
        ious[pair, 0] = geometry.fit(box, true) if truth.scored[about] else -1.0
        if row != VIRTUAL_ROW and followed[row] == about and ious[pair, 0] > 0.2:
            predicted = tracklets[row].box
            wanted, measured = geometry.aligned(true, predicted), geometry.aligned(detected, predicted)
            for number in range(numbers):
                errors[0, pair, number] = min(max(geometry.error(measured, wanted, number), -1.0), 1.0)
                errors[1, pair, number] = min(max(geometry.error(predicted, wanted, number), -1.0), 1.0)
    return chosen, ious, errors[0], errors[1]


@kernel
def _follow(
    tracklets: np.ndarray,
    stream_stats: np.ndarray,
    identities: np.ndarray,
    seconds_on_object: np.ndarray,
    objects: np.ndarray,
    ids: np.ndarray,
) -> None:
    step = max(stream_stats[0].step, 0.01)
    for tracklet in tracklets:
        seen = objects[tracklet.history[0].serial]
        if not tracklet.misses and seen != NONE:
            serial, change = tracklet.serial, step if identities[tracklet.serial] == ids[seen] else -step
            seconds_on_object[serial] = min(seconds_on_object[serial] + change, SWITCH_SECONDS)
            if seconds_on_object[serial] <= 0:
                identities[serial], seconds_on_object[serial] = ids[seen], min(step, SWITCH_SECONDS)
