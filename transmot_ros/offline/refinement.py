"""Tracking a log several times, forwards and backwards, and keeping the tracks on which the passes agree.

A backward pass has the frames before a birth as its future, and re-identifies from the other side of each gap. Passes
at another pace and in a mirror make different mistakes where objects cross, and the others outvote those.
"""

from collections.abc import Callable, Iterable
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from transmot_ros.offline.consensus import agree
from transmot_ros.offline.log import Logged
from transmot_ros.offline.smoothing import common_motion, fill_gaps, smoothed
from transmot_ros.tracking.tracks import Tracks

if TYPE_CHECKING:
    from transmot_ros.tracking.tracker import Tracker

# Budget: more passes gain little. A pace multiplies the stamps, so a lower one also bridges longer gaps.
PASSES = list(product((1.0, 0.7, 0.5), (1, -1)))  # a pace and a direction
MIN_AGREEMENT = 0.5  # Estimate: the share of the passes that must have a detection on some track.
MIN_SECONDS = 0.3  # Estimate: a track that is detected for less long was mostly a false one.
MAX_GAP = 1.2  # Estimate: seconds after which a straight line is more often off the object than on it.

Progress = Callable[[Iterable[Any], int], Iterable[Any]]  # passes on a known number of items, as a progress bar does


class Refined(NamedTuple):
    """Every box of every track, sorted by frame."""

    frames: np.ndarray  # (R,)
    boxes: np.ndarray  # (R, 4)
    ids: np.ndarray  # from 1, in the order of appearance
    scores: np.ndarray
    classes: np.ndarray
    detected: np.ndarray  # False where a gap was filled

    def tracks_in(self, frame: int) -> Tracks:
        """One frame's rows, to draw or to publish. The columns that only the online tracker knows are 0."""
        rows = slice(*self.frames.searchsorted([frame, frame + 1]))
        zeros, index = np.zeros(rows.stop - rows.start), np.where(self.detected[rows], 0, -1)
        known = self.ids[rows], self.boxes[rows], self.scores[rows], self.classes[rows]
        return Tracks(*known, np.zeros((len(zeros), 2)), index, zeros.astype(int), zeros, zeros, zeros)


def refine(tracker: "Tracker", log: list[Logged], progress: Progress = lambda items, count: items) -> Refined:
    """The tracks of a whole recording. `tracker` is reset for each pass."""
    counts = [len(frame.boxes) for frame in log]
    if not sum(counts):
        return Refined(
            np.zeros(0, int), np.zeros((0, 4)), np.zeros(0, int), np.zeros(0), np.zeros(0), np.zeros(0, bool)
        )
    starts, stamps = np.cumsum([0, *counts]), np.array([frame.seconds for frame in log])
    ids, boxes = np.zeros((starts[-1], len(PASSES)), np.int64), np.zeros((starts[-1], 4))
    classes = np.concatenate([frame.classes for frame in log if len(frame.classes)])
    # Some weights read coordinates, so the mirror keeps boxes within the view.
    width = np.percentile([np.nan_to_num(frame.boxes[:, 2], posinf=0).max(initial=0) for frame in log], 90)
    for column, (pace, direction) in enumerate(progress(PASSES, len(PASSES))):
        _run(tracker, log, starts, width, pace, direction, ids[:, column], boxes, classes)

    votes, period = np.count_nonzero(ids, axis=1), float(np.median(np.diff(stamps))) if len(log) > 1 else 1.0
    rows = np.flatnonzero(votes >= MIN_AGREEMENT * len(PASSES))
    frames = np.repeat([frame.frame for frame in log], counts)[rows]
    tracks = agree(frames, ids[rows], period)
    is_kept = np.bincount(tracks)[tracks] >= min(MIN_SECONDS / max(period, 1e-3), len(log) / 2)
    rows, frames, tracks = rows[is_kept], frames[is_kept], np.unique(tracks[is_kept], return_inverse=True)[1] + 1

    boxes = (boxes[rows] / votes[rows, None] + np.concatenate([frame.boxes for frame in log])[rows]) / 2
    camera = common_motion(frames, tracks, boxes)
    frames, boxes, sources = fill_gaps(frames, tracks, boxes - camera[frames], int(MAX_GAP / max(period, 1e-3)) + 1)
    boxes = smoothed(frames, tracks[sources], boxes, period) + camera[frames]
    detected, scores = np.zeros(len(frames), bool), np.concatenate([frame.scores for frame in log])
    detected[np.unique(sources, return_index=True)[1]] = True
    return Refined(frames, boxes, tracks[sources], scores[rows[sources]], classes[rows[sources]], detected)


def _run(
    tracker: "Tracker",
    log: list[Logged],
    starts: np.ndarray,
    width: float,
    pace: float,
    direction: int,
    ids: np.ndarray,
    boxes: np.ndarray,
    classes: np.ndarray,
) -> None:
    """One pass. For each detection that a track takes, write its id and its class, and add its box."""
    tracker.reset()
    merges: dict[int, int] = {}
    for frame, start in list(zip(log, starts[:-1], strict=True))[::direction]:
        given = frame.boxes if pace == 1 else _mirrored(frame.boxes, width)
        stamp = direction * pace * frame.seconds
        tracks = tracker.update(given, frame.scores, frame.classes, stamp=stamp, embeddings=frame.all_embeddings())
        matched = tracks.detection_index >= 0
        rows = start + tracks.detection_index[matched]
        ids[rows] = tracks.ids[matched]
        boxes[rows] += tracks.boxes[matched] if pace == 1 else _mirrored(tracks.boxes[matched], width)
        if (pace, direction) == PASSES[0] and len(rows):
            classes[rows] = tracks.classes[matched]
        merges |= {event.id: event.into for event in tracker.events if event.into}
    renamed = np.arange(ids.max() + 1)
    for young, old in reversed(merges.items()):
        if max(young, old) < len(renamed):
            renamed[young] = renamed[old]
    ids[:] = renamed[ids]


def _mirrored(boxes: np.ndarray, width: float) -> np.ndarray:
    return boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [width, 0, width, 0]
