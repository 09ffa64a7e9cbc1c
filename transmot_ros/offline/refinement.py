"""Tracking a log several times, forwards and backwards, and keeping the tracks on which the passes agree.

A backward pass has the frames before a birth as its future, and re-identifies from the other side of each gap. Passes
at another pace and in a mirror make different mistakes where objects cross, and the others outvote those.
"""

from collections.abc import Callable, Iterable
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from transmot_ros.geometry.poses import from_fixed
from transmot_ros.offline.consensus import agree
from transmot_ros.offline.log import Logged
from transmot_ros.offline.smoothing import common_motion, fill_gaps, smoothed, turned_toward, unwrapped, velocities_of
from transmot_ros.tracking.tracks import Tracks

if TYPE_CHECKING:
    from transmot_ros.tracking.base import BaseTracker

# Budget: more passes gain little. A pace multiplies the stamps, so a lower one also bridges longer gaps.
PASSES = list(product((1.0, 0.7, 0.5), (1, -1)))  # a pace and a direction
MIN_AGREEMENT = 0.5  # Estimate: the share of the passes that must have a detection on some track.
MIN_SECONDS = 0.3  # Estimate: a track that is detected for less long was mostly a false one.
MAX_GAP = 1.2  # Estimate: seconds after which a straight line is more often off the object than on it.

Progress = Callable[[Iterable[Any], int], Iterable[Any]]  # passes on a known number of items, as a progress bar does


class Refined(NamedTuple):
    """Every box of every track, sorted by frame. The columns are as in `Tracks`."""

    frames: np.ndarray  # (R,)
    boxes: np.ndarray
    ids: np.ndarray  # from 1, in the order of appearance
    scores: np.ndarray
    classes: np.ndarray
    detection_index: np.ndarray  # -1 where a gap was filled
    angles: np.ndarray
    velocities: np.ndarray

    @property
    def detected(self) -> np.ndarray:
        return self.detection_index >= 0

    def tracks_in(self, frame: int) -> Tracks:
        """One frame's rows, to draw or to publish. The columns that only the online tracker knows are 0."""
        rows = slice(*self.frames.searchsorted([frame, frame + 1]))
        _, boxes, ids, scores, classes, index, angles, velocities = (column[rows] for column in self)
        zeros = np.zeros(len(ids))
        return Tracks(ids, boxes, scores, classes, velocities, index, zeros.astype(int), zeros, zeros, zeros, angles)


class Votes(NamedTuple):
    """What the passes made of each logged detection."""

    ids: np.ndarray  # (detections, passes); 0 where a pass had it on no track
    boxes: np.ndarray  # the sum of those tracks' boxes
    classes: np.ndarray  # of its track in the first pass


def refine(tracker: "BaseTracker", log: list[Logged], progress: Progress = lambda items, count: items) -> Refined:
    """The tracks of a whole recording. `tracker` is reset for each pass."""
    geometry, counts = tracker.geometry, [len(frame.rows) for frame in log]
    if not sum(counts):
        whole, real = np.zeros(0, int), np.zeros(0)
        boxes, velocities = np.zeros((0, geometry.GIVEN)), np.zeros((0, geometry.DIMENSIONS))
        return Refined(whole, boxes, whole, real, real, whole, real, velocities)
    numbers, stamps = np.array([frame.frame for frame in log]), np.array([frame.seconds for frame in log])
    detected = np.concatenate([frame.kept.boxes for frame in log])
    votes = _run_passes(tracker, log, detected, progress)

    support, period = np.count_nonzero(votes.ids, axis=1), float(np.median(np.diff(stamps))) if len(log) > 1 else 1.0
    rows = np.flatnonzero(support >= MIN_AGREEMENT * len(PASSES))
    frames = np.repeat(numbers, counts)[rows]
    tracks = agree(frames, votes.ids[rows], period)
    is_kept = np.bincount(tracks)[tracks] >= min(MIN_SECONDS / max(period, 1e-3), len(log) / 2)
    rows, frames, tracks = rows[is_kept], frames[is_kept], np.unique(tracks[is_kept], return_inverse=True)[1] + 1

    boxes = unwrapped(geometry, frames, tracks, (votes.boxes[rows] / support[rows, None] + detected[rows]) / 2)
    camera = common_motion(geometry, frames, tracks, boxes)
    frames, boxes, sources = fill_gaps(frames, tracks, boxes - camera[frames], int(MAX_GAP / max(period, 1e-3)) + 1)
    rows, tracks = rows[sources], tracks[sources]
    boxes = smoothed(geometry, frames, tracks, boxes, period) + camera[frames]
    boxes[:, -1] = np.angle(np.exp(1j * boxes[:, -1]))
    velocities = velocities_of(geometry, np.interp(frames, numbers, stamps), tracks, boxes)
    for frame, start, end in zip(
        log, frames.searchsorted(numbers), [*frames.searchsorted(numbers[1:]), None], strict=True
    ):
        if frame.kept.pose is not None:
            from_fixed(boxes[start:end], velocities[start:end], frame.kept.pose)

    index, own = np.full(len(frames), -1), np.unique(sources, return_index=True)[1]
    index[own] = np.concatenate([frame.rows for frame in log])[rows[own]]
    scores = np.concatenate([frame.kept.scores for frame in log])[rows]
    given = np.ascontiguousarray(boxes[:, : geometry.GIVEN])
    return Refined(frames, given, tracks, scores, votes.classes[rows], index, boxes[:, -1], velocities)


def _run_passes(tracker: "BaseTracker", log: list[Logged], detected: np.ndarray, progress: Progress) -> Votes:
    geometry, starts = tracker.geometry, np.cumsum([0, *(len(frame.rows) for frame in log)]).tolist()
    classes = np.concatenate([frame.kept.labels for frame in log if len(frame.rows)])
    votes = Votes(np.zeros((len(detected), len(PASSES)), np.int64), np.zeros_like(detected), classes)
    with np.errstate(invalid="ignore"):  # The tracker drops boxes that are not finite.
        # Some weights read coordinates, so the mirror keeps boxes within the view.
        width = float(np.percentile(np.nan_to_num(geometry.centre(detected.T)[0], posinf=0, neginf=0), 99))
        mirrored = np.column_stack(geometry.mirrored(detected.T, width))
    for column, (pace, direction) in enumerate(progress(PASSES, len(PASSES))):
        given = detected if pace == 1 else mirrored
        frames = [(frame, start, given[start:end]) for frame, start, end in zip(log, starts, starts[1:], strict=False)]
        rows, ids, boxes, taken_classes = _run(tracker, frames[::direction], direction * pace)
        boxes = boxes if pace == 1 else np.column_stack(geometry.mirrored(boxes.T, width))
        votes.ids[rows, column] = ids
        votes.boxes[rows] += turned_toward(geometry, boxes, detected[rows, -1])
        if column == 0 and len(rows):
            classes[rows] = taken_classes
    return votes


def _run(tracker: "BaseTracker", frames: list[tuple[Logged, int, np.ndarray]], pace: float) -> tuple[np.ndarray, ...]:
    """One pass. Returns the detections that tracks took, and those tracks' ids, boxes and classes."""
    tracker.reset()
    merges: dict[int, int] = {}
    results = []
    for frame, start, boxes in frames:
        tracks = tracker.replay(frame.detections()._replace(boxes=boxes), pace * frame.seconds)
        results.append(
            (
                np.full(len(tracks), start),
                tracks.detection_index,
                tracks.ids,
                tracks.boxes,
                tracks.angles,
                tracks.classes,
            )
        )
        merges |= {event.id: event.into for event in tracker.events if event.into}
    results = [columns for columns in results if len(columns[0])] or results[:1]  # Empty classes have no type.
    starts, index, ids, boxes, angles, classes = map(np.concatenate, zip(*results, strict=True))
    renamed = np.arange(ids.max(initial=0) + 1)
    for young, old in reversed(merges.items()):
        if max(young, old) < len(renamed):
            renamed[young] = renamed[old]
    boxes, taken = np.column_stack([boxes[:, : len(tracker.geometry.NUMBERS) - 1], angles]), index >= 0
    return (starts + index)[taken], renamed[ids[taken]], boxes[taken], classes[taken]
