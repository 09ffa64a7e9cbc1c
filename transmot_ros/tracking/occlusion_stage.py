"""Stage 3 (§4.4): before an object gets a new id, ask whether it is one that was lost, or a duplicate."""

import numpy as np

from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.assignment import assign
from transmot_ros.tracking.boxes import iou, share_inside, size, stretch, top_distance
from transmot_ros.tracking.candidates import NEIGHBOURS, is_open, outranks, remaining
from transmot_ros.tracking.looks import Looks
from transmot_ros.tracking.neighbours import enter, neighbours, searchable
from transmot_ros.tracking.recognition import recognise
from transmot_ros.tracking.settings import Settings
from transmot_ros.tracking.state import NOBODY
from transmot_ros.tracking.tracklets import link, unseen
from transmot_ros.tracking.tracks import Stage

NEAREST = 3
SAME_SIZE = 1.3
SAME_BOX = 0.8  # IoU above which two detections are one object, whatever the network believes
SURE = 0.7  # presence at which an object may be inside another's box, like a child in front of a parent
UNLIKENESS_COST = 2.0  # box heights of D_top for each unit of feature distance
BLIND_SECONDS = 6.0  # how long a place alone can identify someone


def match_after_occlusion(
    tracklets: np.ndarray, candidates: np.ndarray, scenes: np.ndarray, looks: Looks, settings: Settings
) -> None:
    """Remove duplicates, then match newcomers to lost tracklets: by a sure look, or by feature distance plus D_top."""
    newcomers = _sift_newcomers(
        tracklets, candidates, settings.duplicate_overlap, settings.birth_threshold, settings.report_threshold
    )
    if looks.in_this_frame and settings.look_threshold:
        sights = looks.remembered, looks.seen, looks.calibration
        pairs, margins = recognise(tracklets, candidates, scenes, newcomers, *sights, settings.look_threshold)
        if len(pairs):
            _settle(tracklets, candidates, pairs, assign(pairs, margins))
    if not len(newcomers):
        return
    pairs = _lost_nearby(tracklets, candidates, scenes, newcomers, settings.horizon)
    if len(pairs):
        gains = settings.occlusion_threshold - _top_distances(tracklets, candidates, pairs)
        if looks.in_this_frame:
            gains -= UNLIKENESS_COST * looks.unlikeness(pairs)
        _settle(tracklets, candidates, pairs, assign(pairs, gains))


@kernel
def _sift_newcomers(
    tracklets: np.ndarray,
    candidates: np.ndarray,
    duplicate_overlap: float,
    birth_threshold: float,
    report_threshold: float,
) -> np.ndarray:
    """Remove duplicates, and give the rows of the candidates that are about to get a new id."""
    unmatched = searchable(len(candidates))
    for row, candidate in enumerate(candidates):
        if is_open(candidate):
            enter(unmatched, row, candidate.box, 0.0)
    for row, other_row in neighbours(unmatched, remaining(candidates, 0.0), NEIGHBOURS + 1):
        candidate, other = candidates[row], candidates[other_row]
        inside = other.tracklet != NOBODY and share_inside(candidate.box, other.box) > duplicate_overlap
        if inside and candidate.label == other.label and candidate.presence < SURE:
            candidate.removed = True
        if outranks(other, candidate) and iou(candidate.box, other.box) > SAME_BOX:
            candidate.removed = True

    newcomers, count = np.empty(len(candidates), np.int64), 0
    for row, candidate in enumerate(candidates):
        newcomers[count] = row
        if is_open(candidate):
            count += candidate.presence > birth_threshold
        elif not candidate.removed:
            tracklet = tracklets[candidate.tracklet]
            count += tracklet.id == 0 and tracklet.presence > max(birth_threshold, report_threshold)
    return newcomers[:count]


@kernel
def _lost_nearby(
    tracklets: np.ndarray, candidates: np.ndarray, scenes: np.ndarray, newcomers: np.ndarray, horizon: float
) -> np.ndarray:
    """Pairs (E, 2) of a tracklet that is beyond the network's horizon and a newcomer where it was last seen."""
    lost, arrived = searchable(len(tracklets)), searchable(len(candidates))
    for row, tracklet in enumerate(tracklets):
        if tracklet.id and tracklet.candidate == NOBODY and horizon < unseen(tracklet, scenes[0]) <= BLIND_SECONDS:
            enter(lost, row, tracklet.past_boxes[0], size(tracklet.past_boxes[0])[1] / 2)
    for row in newcomers:
        if is_open(candidates[row]) or not tracklets[candidates[row].tracklet].id:  # not just recognised
            enter(arrived, row, candidates[row].box, 0.0)
    pairs, count = neighbours(lost, arrived, NEAREST), 0
    for row, candidate_row in pairs:
        tracklet, candidate = tracklets[row], candidates[candidate_row]
        if candidate.label == tracklet.labels[0] and stretch(tracklet.past_boxes[0], candidate.box) < SAME_SIZE:
            pairs[count, 0], pairs[count, 1] = row, candidate_row
            count += 1
    return pairs[:count]


@kernel
def _top_distances(tracklets: np.ndarray, candidates: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    distances = np.empty(len(pairs))
    for pair, (row, candidate_row) in enumerate(pairs):
        distances[pair] = top_distance(tracklets[row].past_boxes[0], candidates[candidate_row].box)
    return distances


@kernel
def _settle(tracklets: np.ndarray, candidates: np.ndarray, pairs: np.ndarray, chosen: np.ndarray) -> None:
    for pair, (row, candidate_row) in enumerate(pairs):
        if chosen[pair]:
            if candidates[candidate_row].tracklet != NOBODY:
                tracklets[candidates[candidate_row].tracklet].replaced = True
            link(tracklets, row, candidates, candidate_row, Stage.OCCLUSION.value)
