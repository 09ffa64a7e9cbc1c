"""What is kept of a recording while it is tracked online, to track it again."""

from collections import deque
from typing import NamedTuple

import numpy as np

from transmot_ros.tracking.detections import Detections
from transmot_ros.tracking.tracks import Tracks

LEAD_SECONDS = 3.0  # Estimate: an object is seldom detected for longer than this before it gets an id.
SPARE_BOXES = 8  # Budget: besides twice as many as there are tracks, a frame keeps this many of its best boxes.
RESTART_SECONDS = 1e4  # Bound: no track outlives this gap, which stands for a clock that started again.


class Logged(NamedTuple):
    """One frame's K detections."""

    frame: int
    seconds: float  # rising through the log
    rows: np.ndarray  # (K,) among those that the tracker was given
    kept: Detections  # of whose embeddings only those in `embedded` are held
    embedded: np.ndarray

    def detections(self) -> Detections:
        if self.kept.embeddings is None:
            return self.kept
        embeddings = np.zeros((len(self.rows), self.kept.embeddings.shape[1]), np.float32)
        embeddings[self.embedded] = self.kept.embeddings
        return self.kept._replace(embeddings=embeddings)


class Log:
    """Keeps only the frames that have tracks or come just before some, so that it grows with the results."""

    def __init__(self) -> None:
        self.frames: list[Logged] = []
        self._waiting: deque[Logged] = deque()
        self._latest: Detections | None = None
        self._seconds, self._offset, self._tracked_at = 0.0, 0.0, -np.inf

    def add(self, frame: int, seconds: float, detections: Detections | None, tracks: Tracks) -> None:
        """`detections` are the tracker's latest. A frame that it did not track still has the same ones."""
        if detections is None or detections is self._latest:
            return
        if seconds + self._offset < self._seconds:
            self._offset = self._seconds + RESTART_SECONDS - seconds
        self._latest, self._seconds = detections, seconds + self._offset
        boxes, scores, classes, embeddings, depths, pose = detections
        is_kept = np.isin(scores, tracks.scores)  # A track may be on a weak box.
        is_kept[np.argsort(-scores, kind="stable")[: 2 * len(tracks) + SPARE_BOXES]] = True
        rows = np.flatnonzero(is_kept)
        embedded = rows[:0] if embeddings is None else np.flatnonzero(embeddings[rows].any(axis=1))
        vectors = None if embeddings is None else embeddings[rows[embedded]]
        kept = Detections(
            boxes[rows], scores[rows], classes[rows], vectors, depths[rows] if len(depths) else depths, pose
        )
        self._waiting.append(Logged(frame, self._seconds, rows, kept, embedded))

        if len(tracks):
            self._tracked_at = self._seconds
        if self._seconds - self._tracked_at <= LEAD_SECONDS:
            self.frames += self._waiting
            self._waiting.clear()
        while self._waiting and self._seconds - self._waiting[0].seconds > LEAD_SECONDS:
            self._waiting.popleft()
