"""A recording as arrays, whether it was read from files or simulated."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from transmot_ros.stream.codecs.message import CUBOID_SIZE

MIN_GAPS = 4  # Estimate: fewer gaps between frames with detections may all be wide by chance.


class _BoxTable:
    boxes: np.ndarray

    @property
    def is_3d(self) -> bool:
        return self.boxes.shape[1] == CUBOID_SIZE


@dataclass(frozen=True)
class DetectionTable(_BoxTable):
    """Every detection of a sequence, sorted by frame."""

    frames: np.ndarray  # (K,) index into `Sequence.stamps`, from 0
    boxes: np.ndarray  # (K, 4) x1 y1 x2 y2, pixels; or (K, 7) as `Tracker3D` takes them
    scores: np.ndarray  # (K,)
    classes: np.ndarray  # (K,) integers, with -1 where there is none; or names


@dataclass(frozen=True)
class MeasuredDetections(DetectionTable):
    """2D detections that also have angles or depths."""

    angles: np.ndarray  # (K,) radians
    depths: np.ndarray  # (K,) metres; NaN where unknown


@dataclass(frozen=True)
class LabelTable(_BoxTable):
    """Every true box of a sequence, sorted by frame."""

    frames: np.ndarray  # (L,) index into `Sequence.stamps`, from 0
    boxes: np.ndarray  # (L, 4) x1 y1 x2 y2, pixels
    ids: np.ndarray  # (L,)
    scored: np.ndarray  # (L,) False for real objects that scoring ignores
    visibility: np.ndarray  # (L,) from 0 to 1; 1 where unknown


@dataclass(frozen=True)
class TrackTable(_BoxTable):
    """Every box that a tracker reported over a sequence, sorted by frame."""

    frames: np.ndarray  # (R,) index into `Sequence.stamps`, from 0
    boxes: np.ndarray  # (R, 4) or (R, 7), as in `Tracks`
    ids: np.ndarray  # (R,)
    scores: np.ndarray  # (R,)
    # A MOTChallenge result file has none of these.
    classes: np.ndarray | None = None  # (R,)
    angles: np.ndarray | None = None  # (R,) radians
    velocities: np.ndarray | None = None  # (R, 2) or (R, 3), a second
    detected: np.ndarray | None = None  # (R,) False where the box was predicted, or fills a gap


AnyTable = TypeVar("AnyTable", bound=DetectionTable | LabelTable | TrackTable)


def select(table: AnyTable, rows: np.ndarray | slice) -> AnyTable:
    """Some of a table's rows."""
    columns: dict[str, Any] = {name: column[rows] for name, column in vars(table).items() if column is not None}
    return type(table)(**columns)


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
    poses: np.ndarray | None = None  # (frames, 4, 4) world_from_sensor, for 3D boxes
    source_frames: np.ndarray | None = None  # (frames,) each one's index in the files, once some have been left out

    @property
    def is_3d(self) -> bool:
        return self.detections.is_3d

    @property
    def rate(self) -> float:
        """Mean frames a second."""
        return (len(self.stamps) - 1) / float(self.stamps[-1] - self.stamps[0]) if len(self.stamps) > 1 else 1.0

    def rows_by_frame(self, table: DetectionTable | LabelTable | TrackTable) -> list[slice]:
        """Each frame's rows in one of this sequence's tables."""
        ends = np.searchsorted(table.frames, np.arange(len(self.stamps) + 1)).tolist()
        return list(map(slice, ends, ends[1:]))

    def renumbered(self, tracks: TrackTable) -> TrackTable:
        """This sequence's tracks with the frame numbers that they had before it was thinned."""
        return tracks if self.source_frames is None else replace(tracks, frames=self.source_frames[tracks.frames])

    def thinned(self) -> "Sequence":
        """Only the frames that the detector looked at, if it plainly skipped some. The rest would count as misses."""
        detected = np.unique(self.detections.frames)
        gaps = np.diff(detected)
        if len(gaps) < MIN_GAPS or gaps.min() < 2 or self.source_frames is not None:
            return self
        step = np.gcd.reduce(gaps) if np.gcd.reduce(gaps) > 1 else np.median(gaps)
        # In a longer gap, and before and after them all, the detector looked and found nothing.
        before, after = detected[0] // step, (len(self.stamps) - 1 - detected[-1]) // step
        known = np.array([detected[0] - before * step, *detected, detected[-1] + after * step])
        looks = np.cumsum([0, before, *np.round(gaps / step).clip(1), after])
        kept = np.interp(np.arange(looks[-1] + 1), looks, known).round().astype(int)
        return replace(
            self,
            stamps=self.stamps[kept],
            detections=replace(self.detections, frames=kept.searchsorted(self.detections.frames)),
            labels=None,
            scenery=None,
            poses=None if self.poses is None else self.poses[kept],
            source_frames=kept,
        )
