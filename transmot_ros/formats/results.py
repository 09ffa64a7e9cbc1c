"""A tracker's results over a whole recording."""

from array import array
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import TYPE_CHECKING

import numpy as np

from transmot_ros.formats.frames import read_frames
from transmot_ros.formats.sequence import Sequence, TrackTable
from transmot_ros.offline.log import Log
from transmot_ros.offline.refinement import refine
from transmot_ros.offline.smoothing import fill_gaps
from transmot_ros.tracking.tracks import Tracks

if TYPE_CHECKING:
    from transmot_ros.tracking.tracker import Tracker


def track_sequence(tracker: "Tracker", sequence: Sequence, *, images: bool = True, offline: bool = False) -> TrackTable:
    """Reset `tracker` and run it over `sequence`. With `offline`, each frame's tracks depend on later frames too."""
    frames = (tracks for tracks, _ in track_frames(tracker, sequence, images=images))
    if not offline:
        return tabulate(frames)
    log = Log()
    for frame, tracks in enumerate(frames):
        log.add(frame, float(sequence.stamps[frame] - sequence.stamps[0]), tracker.detections, tracks)
    return TrackTable(*refine(tracker, log.frames)[:4])


def track_frames(
    tracker: "Tracker", sequence: Sequence, *, images: bool = True
) -> Iterator[tuple[Tracks, np.ndarray | None]]:
    """Reset `tracker`, and yield each frame's tracks with the image that it saw."""
    tracker.reset()
    table = sequence.detections
    labelled = (table.classes != -1).any()
    frames = read_frames(sequence) if images else repeat(None)
    for stamp, rows, image in zip(sequence.stamps.tolist(), sequence.rows_by_frame(table), frames, strict=False):
        classes = table.classes[rows] if labelled else None
        yield tracker.update(table.boxes[rows], table.scores[rows], classes, stamp=stamp, image=image), image


def tabulate(frames: Iterable[Tracks]) -> TrackTable:
    """Consecutive frames' tracks as one table."""
    counts, ids, boxes, scores = array("q"), array("q"), array("d"), array("d")
    for tracks in frames:
        counts.append(len(tracks.ids))
        ids.frombytes(tracks.ids.astype(np.int64).tobytes())
        boxes.frombytes(tracks.boxes.astype(float).tobytes())
        scores.frombytes(tracks.scores.astype(float).tobytes())
    indices = np.repeat(np.arange(len(counts)), np.asarray(counts))
    return TrackTable(indices, np.asarray(boxes).reshape(-1, 4), np.asarray(ids), np.asarray(scores))


def interpolate(tracks: TrackTable, max_gap: int) -> TrackTable:
    """Fill each track's gaps of up to `max_gap` frames with a straight line. This uses future frames."""
    frames, boxes, rows = fill_gaps(tracks.frames, tracks.ids, tracks.boxes, max_gap)
    return TrackTable(frames, boxes, tracks.ids[rows], tracks.scores[rows])
