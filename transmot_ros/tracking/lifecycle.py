"""The start and end of a frame: prediction; then updates, births, reports and removal."""

from typing import Any

import numpy as np

from transmot_ros.geometry.base import Geometry
from transmot_ros.runtime.kernels import kernel, put
from transmot_ros.tracking.candidates import fill_candidates
from transmot_ros.tracking.clock import advance_clock, usual_step
from transmot_ros.tracking.detections import Detections
from transmot_ros.tracking.events import EventKind, Events, add_event
from transmot_ros.tracking.frame import UNMATCHED, Estimates, FrameState
from transmot_ros.tracking.history import given_unseen, remember, unseen, vote, vote_for_front
from transmot_ros.tracking.motion.depth import correct_depth, predict_depth
from transmot_ros.tracking.motion.filters import (
    borrow_velocities,
    correct_motion,
    filtered_box,
    predict_motion,
    scale_velocities,
    start_motion,
    steady_box,
)
from transmot_ros.tracking.motion.kalman import POSITION
from transmot_ros.tracking.settings import Settings
from transmot_ros.tracking.state import Record, candidate_type, new_stream_stats, tracklet_type
from transmot_ros.tracking.tracks import Stage

FIRST_BUFFER = 256  # Budget: tracklets that fit before the buffer has to grow.
TENTATIVE_SHARE = 0.4  # Estimate: this share of the birth threshold is enough to follow a candidate without an id.
TENTATIVE_SECONDS = 0.15  # Estimate: a tentative tracklet outlives its detections by a few frames at 30 Hz.
STEADY_HITS = 2  # Estimate: a track with this many matches in a row is real, even if its box is too thin to fit well,
STEADY_SHARE = 0.5  # so this share of the report threshold is enough.
PAUSE = 1.0  # Estimate: after more seconds than this without a frame, overdue tracklets end before any matching.
# In a slow stream that is four frames, which a track outlives whatever `max_occlusion` is in seconds.
LONG_AGO = 61.0  # Bound: more seconds than the longest `horizon`.
MIN_BLEND_IOU = 0.2  # Estimate: a prediction that overlaps its detection less is wrong, and is not blended in.
SCORE_RATE = 0.2  # Estimate: a tracklet's mean score follows its last five detections.
STATS_RATE = 0.005  # Estimate: the stream's means follow the last 200 observations of established tracklets,
STATS_PRIOR = 20  # and their starting values count as this many.

_NO_EVENTS: Events = np.zeros((0, 3), np.int64)


class Lifecycle:
    """Holds the tracklets, oldest first, and the stream's statistics."""

    def __init__(self, geometry: Geometry, slot_periods: tuple[float, ...], first_id: int) -> None:
        self.geometry = geometry
        self.stream_stats = new_stream_stats(first_id - 1)
        self.dropped_boxes = 0  # in the latest frame
        self.pinned: set[int] = set()  # ids
        self._buffer = np.zeros(FIRST_BUFFER, tracklet_type(geometry))
        self.tracklets = self._buffer[:0]
        self._candidate_type = candidate_type(geometry)
        self._slot_periods = np.array(slot_periods)
        self._ended_in_pause = _NO_EVENTS

    def predict(self, detections: Detections, stamp: float, settings: Settings) -> FrameState:
        """Begin a frame: carry every tracklet to `stamp`, and make the candidates."""
        geometry, stats, (boxes, scores, labels, _, depths, _) = self.geometry, self.stream_stats, detections
        self._reserve(len(self.tracklets) + len(boxes))
        candidates = np.zeros(len(boxes), self._candidate_type)
        self._ended_in_pause, candidate_of, stage_of, tracklet_of = _begin(
            geometry, stats, self.tracklets, candidates, boxes, scores, labels, depths, stamp, settings.max_occlusion
        )
        self.tracklets, candidates = self._buffer[: len(candidate_of)], candidates[: len(tracklet_of)]
        self.dropped_boxes = len(boxes) - len(candidates)
        return FrameState(geometry, stats, self.tracklets, candidates, candidate_of, stage_of, tracklet_of)

    @property
    def storage(self) -> tuple[np.ndarray, np.ndarray]:
        """The buffer and the slots' periods, for `update_tracklets`."""
        return self._buffer, self._slot_periods

    def end_frame(self, count: int, events: Events) -> Events:
        """Take in the result of `update_tracklets`, and return all of the frame's events."""
        self.tracklets = self._buffer[:count]
        return np.concatenate([self._ended_in_pause, events]) if len(self._ended_in_pause) else events

    def set_pinned(self, track_id: int, pinned: bool) -> None:
        rows = (self.tracklets["id"] == track_id) & (track_id != 0)
        if pinned and not rows.any():
            raise ValueError(f"there is no track {track_id!r} to pin")
        self.tracklets["pinned"][rows] = pinned
        (self.pinned.add if pinned else self.pinned.discard)(track_id)

    def add_lost(self, boxes: np.ndarray) -> np.ndarray:
        """Make a tracklet at each box, seen too long ago for its place to matter. The caller fills in the rest."""
        first = len(self.tracklets)
        self._reserve(first + len(boxes))
        self.tracklets = self._buffer[: first + len(boxes)]
        candidates = np.zeros(len(boxes), self._candidate_type)
        candidates["box"][:, : boxes.shape[1]], candidates["stamp"] = boxes, self.stream_stats["stamp"] - LONG_AGO
        _start_all(self.geometry, self.tracklets[first:], candidates, self.stream_stats, self._slot_periods)
        return self.tracklets[first:]

    def __setstate__(self, state: dict[str, Any]) -> None:
        """In a copy, `tracklets` must again be a view of the buffer."""
        vars(self).update(state)
        self.tracklets = self._buffer[: len(self.tracklets)]

    def _reserve(self, count: int) -> None:
        if count > len(self._buffer):
            self._buffer = np.zeros(4 * count, self._buffer.dtype)  # Rows take no memory until they are written.
            self._buffer[: len(self.tracklets)] = self.tracklets
            self.tracklets = self._buffer[: len(self.tracklets)]


@kernel
def _begin(
    geometry: Geometry,
    stream_stats: np.ndarray,
    tracklets: np.ndarray,
    candidates: np.ndarray,
    boxes: np.ndarray,
    scores: np.ndarray,
    labels: np.ndarray,
    depths: np.ndarray,
    stamp: float,
    max_occlusion: float,
) -> tuple[Events, np.ndarray, np.ndarray, np.ndarray]:
    """Returns the tracks that ended, and the last three arrays of a `FrameState` in which nothing is matched."""
    stats, count = stream_stats[0], 0
    slowness = stats.slowness
    advance_clock(stats, stamp)
    events, event_count = np.empty((len(tracklets), 3), np.int64), 0
    for row, tracklet in enumerate(tracklets):
        if stats.step > PAUSE and _is_overdue(tracklet, stats, max_occlusion):
            event_count = add_event(events, event_count, EventKind.ENDED.value, tracklet.id, 0)
        else:
            if stats.slowness != slowness:
                scale_velocities(tracklet, stats.slowness / slowness)
            predict_motion(geometry, tracklet, stats.step)
            predict_depth(tracklet, stats.step)
            count = _keep(tracklets, row, count)
    usable = fill_candidates(geometry, candidates, boxes, scores, labels, depths, stream_stats)
    return events[:event_count], np.full(count, UNMATCHED), np.full(count, Stage.NONE.value), np.full(usable, UNMATCHED)


@kernel
def update_tracklets(
    buffer: np.ndarray, frame: FrameState, estimates: Estimates, slot_periods: np.ndarray, settings: Record
) -> tuple[int, Events]:
    """Take in the matches, start and remove tracklets, and choose which to report.

    Returns how many tracklets `buffer` now starts with, survivors before births, and what happened.
    """
    geometry, stats, candidates = frame.geometry, frame.stream_stats[0], frame.candidates
    existing = len(frame.tracklets)
    candidate_iou, tracklet_iou, box_gains = estimates
    events, event_count = np.empty((existing + len(candidates), 3), np.int64), 0

    # Rows move as others are removed, so merges are looked up first.
    merged_into = np.full(existing, 0)
    for row, candidate_row in enumerate(frame.candidate_of):
        if candidate_row != UNMATCHED and frame.tracklet_of[candidate_row] != row:
            merged_into[row] = buffer[frame.tracklet_of[candidate_row]].id

    count, gains = 0, np.empty(geometry.GIVEN)
    for row in range(existing):
        tracklet, candidate_row = buffer[row], frame.candidate_of[row]
        tracklet.stage = frame.stage_of[row]
        if tracklet.hit_streak >= 2:
            _update_stream_stats(geometry, stats, tracklet, candidates, candidate_row)
        if candidate_row == UNMATCHED:
            _miss(geometry, tracklet, box_gains[row])
        else:
            _hit(geometry, tracklet, candidates[candidate_row], box_gains[row], stats, slot_periods)
        steady_box(geometry, tracklet, stats.step, gains)

        if merged_into[row]:
            event_count = add_event(events, event_count, EventKind.MERGED.value, tracklet.id, merged_into[row])
        elif _is_overdue(tracklet, stats, settings.max_occlusion):
            event_count = add_event(events, event_count, EventKind.ENDED.value, tracklet.id, 0)
        else:
            is_certain = tracklet.stage == Stage.MOTION.value or tracklet.stage == Stage.OCCLUSION.value
            predicted_iou = 1.0 if is_certain else tracklet_iou[row]
            event = _choose_to_report(tracklet, stats, predicted_iou, settings)
            if event:
                event_count = add_event(events, event_count, event, tracklet.id, 0)
            count = _keep(buffer, row, count)

    survivors = count
    for candidate_row, predicted_iou in enumerate(candidate_iou):
        if frame.tracklet_of[candidate_row] == UNMATCHED and predicted_iou > TENTATIVE_SHARE * settings.birth_threshold:
            buffer[count] = np.zeros(1, buffer.dtype)[0]
            tracklet = buffer[count]
            _start(geometry, tracklet, candidates[candidate_row], stats, slot_periods)
            event = _choose_to_report(tracklet, stats, predicted_iou, settings)
            event_count = add_event(events, event_count, event, tracklet.id, 0)
            count += 1
    if count > survivors:
        borrow_velocities(geometry, buffer[survivors:count], buffer[:survivors])
    return count, events[:event_count]


@kernel
def _keep(tracklets: np.ndarray, row: int, count: int) -> int:
    """Move a row up behind the `count` that are kept already."""
    if count < row:
        tracklets[count] = tracklets[row]
    return count + 1


@kernel
def _is_overdue(tracklet: Record, stats: Record, max_occlusion: float) -> bool:
    if tracklet.pinned:
        return False
    if not tracklet.id:
        return unseen(tracklet, stats) > min(TENTATIVE_SECONDS, max_occlusion)
    return given_unseen(tracklet, stats) > max_occlusion and unseen(tracklet, stats) > min(PAUSE, max_occlusion)


@kernel
def _choose_to_report(tracklet: Record, stats: Record, predicted_iou: float, settings: Record) -> int:
    """Give a tentative tracklet its id, or show or hide a track. Returns the `EventKind`, or 0 if nothing changed."""
    if not tracklet.id:
        if tracklet.misses or predicted_iou <= settings.birth_threshold:
            return 0
        stats.ids += 1
        tracklet.id, tracklet.reported = stats.ids, True
        return EventKind.BORN.value
    threshold = settings.report_threshold * (STEADY_SHARE if tracklet.hit_streak >= STEADY_HITS else 1.0)
    reported = given_unseen(tracklet, stats) <= settings.max_coast and predicted_iou > threshold
    if reported == tracklet.reported:
        return 0
    tracklet.reported = reported
    return EventKind.RECOVERED.value if reported else EventKind.LOST.value


@kernel
def _update_stream_stats(
    geometry: Geometry, stats: Record, tracklet: Record, candidates: np.ndarray, candidate_row: int
) -> None:
    stats.observations += 1
    rate = max(STATS_RATE, 1 / (STATS_PRIOR + stats.observations))
    stats.miss_rate += rate * ((candidate_row == UNMATCHED) - stats.miss_rate)
    if candidate_row != UNMATCHED:
        candidate = candidates[candidate_row]
        stats.mean_score += rate * (candidate.normalized_score - stats.mean_score)
        stats.innovation += rate * (1 - geometry.iou(tracklet.box, candidate.box) - stats.innovation)


@kernel
def _start_all(
    geometry: Geometry, tracklets: np.ndarray, candidates: np.ndarray, stream_stats: np.ndarray, periods: np.ndarray
) -> None:
    for row, tracklet in enumerate(tracklets):
        _start(geometry, tracklet, candidates[row], stream_stats[0], periods)
        _miss(geometry, tracklet, np.full(1, -1, np.float32))


@kernel
def _start(geometry: Geometry, tracklet: Record, candidate: Record, stats: Record, slot_periods: np.ndarray) -> None:
    tracklet.serial, tracklet.born, tracklet.stage = stats.tracklets, stats.given_stamp, Stage.BIRTH.value
    put(tracklet.origin, geometry.centre(candidate.box)[:2])
    stats.tracklets += 1
    tracklet.match_confidence = 1
    _place(geometry, tracklet, candidate)
    _record(tracklet, candidate, stats, slot_periods)


@kernel
def _place(geometry: Geometry, tracklet: Record, candidate: Record) -> None:
    """Put a tracklet at rest on the candidate. It is reported in the form that the candidate came in."""
    turns = geometry.turns_at_birth(candidate.box)
    if turns:
        put(candidate.box, geometry.quarter_turned(candidate.box, turns))
    start_motion(geometry, tracklet, candidate.box)
    for side in range(4):
        tracklet.front_votes[side] = side == -turns % 4


@kernel
def _hit(
    geometry: Geometry, tracklet: Record, candidate: Record, gains: np.ndarray, stats: Record, slot_periods: np.ndarray
) -> None:
    if tracklet.stage == Stage.OCCLUSION.value:  # After so long, its old motion says nothing.
        _place(geometry, tracklet, candidate)
        tracklet.history_length = tracklet.hits = tracklet.depth_support = 0
    else:
        turns = geometry.turns_toward(candidate.box, tracklet.box)
        if turns:
            put(candidate.box, geometry.quarter_turned(candidate.box, turns))
        if geometry.HAS_FRONT:
            vote_for_front(tracklet, -turns % 4)
        correct_motion(geometry, tracklet, candidate, usual_step(stats))
        has_gains = gains[0] >= 0 and geometry.iou(tracklet.box, candidate.box) > MIN_BLEND_IOU
        if not has_gains or not geometry.blend(tracklet.box, candidate.box, gains):
            put(tracklet.box, filtered_box(geometry, tracklet.filter))
        elif len(gains) < len(tracklet.box):
            tracklet.box[-1] = tracklet.filter[-1, POSITION]
    _record(tracklet, candidate, stats, slot_periods)


@kernel
def _miss(geometry: Geometry, tracklet: Record, gains: np.ndarray) -> None:
    tracklet.hit_streak = tracklet.match_confidence = 0
    tracklet.misses += 1
    if gains[0] >= 0 and not geometry.blend(tracklet.box, tracklet.history[0].box, gains):
        put(tracklet.box, filtered_box(geometry, tracklet.filter))


@kernel
def _record(tracklet: Record, candidate: Record, stats: Record, slot_periods: np.ndarray) -> None:
    tracklet.hits += 1
    tracklet.hit_streak += 1
    tracklet.misses = tracklet.camera_shift[0] = tracklet.camera_shift[1] = 0
    tracklet.mean_score += max(SCORE_RATE, 1 / tracklet.hits) * (candidate.normalized_score - tracklet.mean_score)
    remember(tracklet, candidate, slot_periods)
    vote(tracklet, candidate.label, usual_step(stats))
    correct_depth(tracklet, candidate, stats, usual_step(stats))
