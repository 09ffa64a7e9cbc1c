"""A recording as arrays, whether it was read from files or simulated."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class DetectionTable:
    """Every detection of a sequence, sorted by frame."""

    frames: np.ndarray  # (K,) index into `Sequence.stamps`, from 0
    boxes: np.ndarray  # (K, 4) x1 y1 x2 y2, pixels
    scores: np.ndarray  # (K,)
    classes: np.ndarray  # (K,) integers; -1 where there is none


@dataclass(frozen=True)
class LabelTable:
    """Every true box of a sequence, sorted by frame."""

    frames: np.ndarray  # (L,) index into `Sequence.stamps`, from 0
    boxes: np.ndarray  # (L, 4) x1 y1 x2 y2, pixels
    ids: np.ndarray  # (L,)
    scored: np.ndarray  # (L,) False for real objects that scoring ignores
    visibility: np.ndarray  # (L,) from 0 to 1; 1 where unknown


@dataclass(frozen=True)
class TrackTable:
    """Every box that a tracker reported over a sequence, sorted by frame."""

    frames: np.ndarray  # (R,) index into `Sequence.stamps`, from 0
    boxes: np.ndarray  # (R, 4) x1 y1 x2 y2, pixels
    ids: np.ndarray  # (R,)
    scores: np.ndarray  # (R,)


@dataclass(frozen=True)
class Sequence:
    """Detections over time, with their truth and images where those exist."""

    name: str
    stamps: np.ndarray  # (frames,) seconds, rising
    size: tuple[int, int] | None  # image width and height
    detections: DetectionTable
    labels: LabelTable | None = None
    images: Path | None = None  # a folder of frames, or a video
    # Labelled boxes that are neither scored nor ignored (cars, occluders). Only scoring looks at them.
    scenery: LabelTable | None = None

    @property
    def rate(self) -> float:
        """Mean frames a second."""
        return (len(self.stamps) - 1) / float(self.stamps[-1] - self.stamps[0]) if len(self.stamps) > 1 else 1.0

    def rows_by_frame(self, table: DetectionTable | LabelTable | TrackTable) -> list[slice]:
        """Each frame's rows in one of this sequence's tables."""
        ends = np.searchsorted(table.frames, np.arange(len(self.stamps) + 1)).tolist()
        return list(map(slice, ends, ends[1:]))
