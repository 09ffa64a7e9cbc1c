"""A short stretch of a labelled sequence, which is what the tracker runs over in training."""

from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from transmot_ros.formats.sequence import DetectionTable, LabelTable, MeasuredDetections, Sequence
from transmot_ros.tracking.detections import NO_DEPTHS

Table = TypeVar("Table", DetectionTable, LabelTable)


@dataclass(frozen=True)
class Clip:
    """A sequence's labelled part, and an embedding and a depth for each detection if there are any."""

    stamps: np.ndarray
    detections: DetectionTable
    labels: LabelTable
    embeddings: np.ndarray | None = None  # (detections, width), unit or zero vectors
    depths: np.ndarray = field(default_factory=lambda: NO_DEPTHS)  # (detections,), or empty

    @staticmethod
    def of(sequence: Sequence, embeddings: np.ndarray | None = None) -> "Clip":
        if sequence.labels is None or not len(sequence.labels.ids):
            raise ValueError(f"{sequence.name} has no labels (gt/gt.txt) to learn from")
        ids = np.unique(sequence.labels.ids, return_inverse=True)[1]
        labels = replace(sequence.labels, ids=ids, boxes=sequence.labels.boxes.astype(float))
        table = sequence.detections
        classes = np.unique(table.classes, return_inverse=True)[1] if table.classes.dtype.kind == "U" else table.classes
        depths = table.depths.astype(np.float32) if isinstance(table, MeasuredDetections) else NO_DEPTHS
        detections = DetectionTable(table.frames, table.boxes, table.scores, classes)
        return Clip(sequence.stamps, detections, labels, embeddings, depths)

    def keep_detections(self, rows: np.ndarray) -> "Clip":
        embeddings = None if self.embeddings is None else self.embeddings[rows]
        depths = self.depths[rows] if len(self.depths) else self.depths
        return replace(self, detections=_take(self.detections, rows), embeddings=embeddings, depths=depths)

    def keep_labels(self, rows: np.ndarray) -> "Clip":
        return replace(self, labels=_take(self.labels, rows))

    def keep_frames(self, frames: np.ndarray) -> "Clip":
        """These frames, in this order. Played backwards, time still rises."""
        stamps = np.abs(self.stamps[frames] - self.stamps[frames[0]])
        (rows, detection_frames), (label_rows, label_frames) = (
            _rows_of(table.frames, frames) for table in (self.detections, self.labels)
        )
        kept = self.keep_detections(rows).keep_labels(label_rows)
        detections = replace(kept.detections, frames=detection_frames)
        return replace(kept, stamps=stamps, detections=detections, labels=replace(kept.labels, frames=label_frames))

    def rows_by_frame(self) -> list[tuple[slice, slice]]:
        """Each frame's rows among the detections and among the labels."""
        whole = Sequence("", self.stamps, None, self.detections)
        return list(zip(whole.rows_by_frame(self.detections), whole.rows_by_frame(self.labels), strict=True))


def _take(table: Table, rows: np.ndarray) -> Table:
    return type(table)(*(column[rows] for column in vars(table).values()))


def _rows_of(table_frames: np.ndarray, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of each of `frames` in turn, and the place in `frames` that each row is from."""
    starts = np.searchsorted(table_frames, frames)
    counts = np.searchsorted(table_frames, frames, "right") - starts
    places = np.repeat(np.arange(len(frames)), counts)
    return starts[places] + np.arange(len(places)) - (np.cumsum(counts) - counts)[places], places
