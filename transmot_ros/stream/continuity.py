"""A second opinion on a stamp, from whether the frame's boxes lie where the tracks are predicted to be."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from transmot_ros.stream.codecs.message import CUBOID_SIZE
from transmot_ros.tracking.base import BaseTracker
from transmot_ros.tracking.tracks import Stage, Tracks

# These were chosen by judgement. A pair's similarity is 1 for equal boxes, and 0 for boxes about one size apart.
_MIN_SIMILARITY = 0.4  # A mean below this says that most of the scene has changed.
_MARGIN = 0.25  # Box noise moves the sum of similarities by less than this, so a larger difference is evidence.
_HARMLESS_JUMP = 1.0  # seconds. A shorter jump ends no track by itself, so only the boxes can make it suspect.


class Boxes(NamedTuple):
    """One frame's boxes, in the form of `Tracks`."""

    boxes: np.ndarray
    angles: np.ndarray | None


class _Pairs(NamedTuple):
    tracks: Tracks  # all that are visible, as predicted
    found: Boxes
    track_rows: np.ndarray  # (P,)
    box_rows: np.ndarray  # (P,)
    similarity: float  # summed over the pairs


class Continuity:
    """Compares one frame's boxes with a tracker's predictions, and changes neither. Times are the tracker's.

    `boxes_at` gives the boxes for a supposed time, since where a moving sensor saw them depends on when it did.
    """

    def __init__(self, tracker: BaseTracker, boxes_at: Callable[[float], Boxes]) -> None:
        self._tracker, self._boxes_at = tracker, boxes_at

    def holds_at(self, seconds: float) -> bool:
        """Whether the boxes could be the tracks' next frame, if it was taken at `seconds`.

        With no boxes or no visible track, nothing speaks against that. With no track at all, there is none to continue.
        """
        pairs = self._pairs(seconds)
        if not len(pairs.tracks):
            return len(self._tracker.occluded()) > 0
        return pairs.similarity >= _MIN_SIMILARITY * min(len(pairs.tracks), len(pairs.found.boxes))

    def doubts(self, stamped: float, expected: float) -> bool:
        """Whether a frame stamped with the time `stamped` may well have been taken at the earlier time `expected`."""
        if not self.holds_at(expected):
            return False
        at_stamp, at_expected = self._pairs(stamped), self._pairs(expected)
        if not len(at_expected.box_rows):
            return True
        lead = at_expected.similarity - at_stamp.similarity
        return lead > (_MARGIN if stamped - expected < _HARMLESS_JUMP else -_MARGIN)

    def matched_tracks(self, seconds: float, scores: np.ndarray) -> Tracks:
        """The tracks that have a box near their prediction for `seconds`, each with that box and its score."""
        tracks, (boxes, angles), track_rows, box_rows, _ = self._pairs(seconds)
        matched = Tracks(**{name: column[track_rows] for name, column in vars(tracks).items()})
        return dataclasses.replace(
            matched,
            boxes=boxes[box_rows],
            angles=np.zeros(len(box_rows)) if angles is None else angles[box_rows],
            scores=scores[box_rows],
            detection_index=box_rows,
            stages=np.full(len(box_rows), Stage.MOTION),
            unseen=np.zeros(len(box_rows)),
            confidences=np.zeros(len(box_rows)),  # The cascade has not seen these boxes.
        )

    def _pairs(self, seconds: float) -> _Pairs:
        """The predictions and boxes that are each other's nearest, and less than about one box's size apart."""
        tracks, found = self._tracker.predict(seconds), self._boxes_at(seconds)
        in_range = np.flatnonzero((np.abs(found.boxes) < 1e9).all(axis=1))  # This leaves out NaN too.
        usable = in_range[(_sides(found.boxes[in_range]) > 0).all(axis=1)]
        matches = []
        if len(tracks) and len(usable):
            matcher = cv2.BFMatcher(cv2.NORM_L2, crossCheck=True)  # It needs no matrix of every pair's distance.
            predicted, detected = _corners(tracks.boxes), _corners(found.boxes[usable])
            origin = predicted[0]  # A map's coordinates can be too large for float32.
            matches = list(
                matcher.match((predicted - origin).astype(np.float32), (detected - origin).astype(np.float32))
            )
        track_rows = np.array([match.queryIdx for match in matches], int)
        box_rows = usable[np.array([match.trainIdx for match in matches], int)]
        sides = _sides(found.boxes[box_rows])
        sizes = sides.prod(axis=1) ** (1 / sides.shape[1])
        distances = np.array([match.distance for match in matches])
        near = distances < sizes
        return _Pairs(tracks, found, track_rows[near], box_rows[near], float((1 - distances[near] / sizes[near]).sum()))


def _sides(boxes: np.ndarray) -> np.ndarray:
    return boxes[:, 3:6] if boxes.shape[1] == CUBOID_SIZE else boxes[:, 2:] - boxes[:, :2]


def _corners(boxes: np.ndarray) -> np.ndarray:
    """Two opposite ones, before any turn."""
    if boxes.shape[1] != CUBOID_SIZE:
        return boxes
    return np.hstack([boxes[:, :3] - boxes[:, 3:6] / 2, boxes[:, :3] + boxes[:, 3:6] / 2])
