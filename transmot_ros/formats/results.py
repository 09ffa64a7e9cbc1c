"""A tracker's results over a whole recording."""

from array import array
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import TYPE_CHECKING

import numpy as np

from transmot_ros.formats.frames import read_frames
from transmot_ros.formats.sequence import Sequence, TrackTable
from transmot_ros.tracking.tracks import Tracks

if TYPE_CHECKING:
    from transmot_ros.tracking.tracker import Tracker


def track_sequence(tracker: "Tracker", sequence: Sequence, *, images: bool = True) -> TrackTable:
    """Reset `tracker` and run it over `sequence`."""
    return tabulate(tracks for tracks, _ in track_frames(tracker, sequence, images=images))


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
    order = np.lexsort((tracks.frames, tracks.ids))
    before, after = order[:-1], order[1:]
    missing = tracks.frames[after] - tracks.frames[before] - 1
    missing[(tracks.ids[before] != tracks.ids[after]) | (missing > max_gap)] = 0
    steps = np.arange(missing.sum()) - np.repeat(np.cumsum(missing) - missing, missing) + 1
    before, after = np.repeat(before, missing), np.repeat(after, missing)
    share = (steps / (tracks.frames[after] - tracks.frames[before]))[:, None]

    frames = np.concatenate([tracks.frames, tracks.frames[before] + steps])
    boxes = np.concatenate([tracks.boxes, (1 - share) * tracks.boxes[before] + share * tracks.boxes[after]])
    source = np.concatenate([np.arange(len(tracks.ids)), before])
    order = np.argsort(frames, kind="stable")
    return TrackTable(frames[order], boxes[order], tracks.ids[source[order]], tracks.scores[source[order]])
