"""The start and end of a frame: prediction; then updates, births, reports and removal."""

import numpy as np

from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.boxes import iou, put
from transmot_ros.tracking.candidates import is_open
from transmot_ros.tracking.motion import box_of, correct_motion, predict_motion, start_motion
from transmot_ros.tracking.state import NOBODY, TRACKLET, Record
from transmot_ros.tracking.tracklets import link, remember, unseen, vote
from transmot_ros.tracking.tracks import Stage

TENTATIVE_SHARE = 0.4  # of the birth threshold: enough to follow a candidate without reporting it
TENTATIVE_SECONDS = 0.15  # that such a tracklet outlives its detections
LONGEST_STEP = 1.0  # seconds between frames that do not yet count as a pause
STRENGTH_RATE = 0.2
SCENE_RATE = 0.005  # for each established tracklet in each frame
SCENE_PRIOR = 20  # observations that a new scene's means count for


@kernel
def begin_frame(tracklets: np.ndarray, scenes: np.ndarray, stamp: float, max_occlusion: float) -> int:
    """Move the clock, predict every box and forget the last frame's matches. Returns how many are still alive."""
    scene = scenes[0]
    scene.step, scene.stamp = stamp - scene.stamp, stamp
    scene.frames += 1
    if scene.step > LONGEST_STEP:
        tracklets = _outlasting(tracklets, scene, max_occlusion)
    for tracklet in tracklets:
        predict_motion(tracklet, scene.step)
        tracklet.candidate = tracklet.index = NOBODY
        tracklet.stage, tracklet.presence, tracklet.trust[0] = Stage.NONE.value, 0.0, -1.0
    return len(tracklets)


@kernel
def _outlasting(tracklets: np.ndarray, scene: Record, max_occlusion: float) -> np.ndarray:
    """Those that are within their time, moved to the front."""
    count = 0
    for row in range(len(tracklets)):
        patience = max_occlusion if tracklets[row].id else min(TENTATIVE_SECONDS, max_occlusion)
        if not tracklets[row].replaced and unseen(tracklets[row], scene) <= patience:
            if count < row:
                tracklets[count] = tracklets[row]
            count += 1
    return tracklets[:count]


@kernel
def end_frame(
    room: np.ndarray,
    count: int,
    candidates: np.ndarray,
    scenes: np.ndarray,
    periods: np.ndarray,
    birth_threshold: float,
    report_threshold: float,
    max_coast: float,
    max_occlusion: float,
) -> int:
    """Replace the `count` tracklets at the start of `room` by the survivors, then the births. Returns their count."""
    scene, tracklets = scenes[0], room[:count]
    for tracklet in tracklets:
        if tracklet.streak >= 2:
            _learn_conditions(scene, tracklet, candidates)
        if tracklet.candidate == NOBODY:
            _miss(tracklet)
        else:
            _hit(tracklet, candidates[tracklet.candidate], scene, periods)

    count = len(_outlasting(tracklets, scene, max_occlusion))
    for candidate_row, candidate in enumerate(candidates):
        if is_open(candidate) and candidate.presence > TENTATIVE_SHARE * birth_threshold:
            _begin_tracklet(room, count, candidates, candidate_row, scene, periods)
            count += 1
    for tracklet in room[:count]:
        if not tracklet.id and tracklet.candidate != NOBODY and tracklet.presence > birth_threshold:
            scene.ids += 1
            tracklet.id, tracklet.reported = scene.ids, True
        else:
            recent = unseen(tracklet, scene) <= max_coast
            tracklet.reported = tracklet.id != 0 and recent and tracklet.presence > report_threshold
    return count


@kernel
def _learn_conditions(scene: Record, tracklet: Record, candidates: np.ndarray) -> None:
    scene.observations += 1
    rate = max(SCENE_RATE, 1 / (SCENE_PRIOR + scene.observations))
    scene.miss_rate += rate * ((tracklet.candidate == NOBODY) - scene.miss_rate)
    if tracklet.candidate != NOBODY:
        candidate = candidates[tracklet.candidate]
        scene.strength += rate * (candidate.strength - scene.strength)
        scene.surprise += rate * (1 - iou(tracklet.box, candidate.box) - scene.surprise)


@kernel
def _miss(tracklet: Record) -> None:
    tracklet.streak = 0
    tracklet.misses += 1
    if tracklet.trust[0] >= 0:
        _blend(tracklet, tracklet.past_boxes[0])


@kernel
def _hit(tracklet: Record, candidate: Record, scene: Record, periods: np.ndarray) -> None:
    if tracklet.stage >= Stage.OCCLUSION.value:  # its old motion, if any, says nothing now
        start_motion(tracklet, candidate.box)
        tracklet.depth = tracklet.hits = 0
    else:
        correct_motion(tracklet, candidate, unseen(tracklet, scene))
        if tracklet.trust[0] >= 0:
            _blend(tracklet, candidate.box)
        else:
            put(tracklet.box, box_of(tracklet.filter))
    tracklet.hits += 1
    tracklet.streak += 1
    tracklet.misses, tracklet.score = 0, candidate.score
    tracklet.strength += max(STRENGTH_RATE, 1 / tracklet.hits) * (candidate.strength - tracklet.strength)
    remember(tracklet, candidate, scene.stamp, periods)
    vote(tracklet, candidate.label)


@kernel
def _blend(tracklet: Record, detected: np.ndarray) -> None:
    """Move each side of the predicted box toward the detection, as far as the network trusts it."""
    box = tracklet.box
    for side in range(4):
        box[side] += tracklet.trust[side] * (detected[side] - box[side])
    if box[0] >= box[2] or box[1] >= box[3]:  # sides that move by different shares can cross
        put(box, box_of(tracklet.filter))


@kernel
def _begin_tracklet(
    room: np.ndarray, row: int, candidates: np.ndarray, candidate_row: int, scene: Record, periods: np.ndarray
) -> None:
    room[row] = np.zeros(1, TRACKLET)[0]
    tracklet, candidate = room[row], candidates[candidate_row]
    link(room, row, candidates, candidate_row, Stage.BIRTH.value)
    tracklet.serial, tracklet.born, tracklet.presence = scene.serials, scene.stamp, candidate.presence
    scene.serials += 1
    _hit(tracklet, candidate, scene, periods)
