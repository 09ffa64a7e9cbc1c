"""A tracker's results over a whole recording."""

from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from itertools import islice, repeat
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from transmot_ros.formats.frames import read_frames
from transmot_ros.formats.sequence import MeasuredDetections, Sequence, TrackTable, select
from transmot_ros.offline.log import Log
from transmot_ros.offline.refinement import Progress, Refined, refine
from transmot_ros.offline.smoothing import fill_gaps
from transmot_ros.stream.codecs.message import CUBOID_SIZE, IMAGE_BOX_SIZE
from transmot_ros.tracking.tracks import Tracks

if TYPE_CHECKING:
    from transmot_ros.tracking.base import BaseTracker


def track_sequence(
    tracker: "BaseTracker", sequence: Sequence, *, images: bool = True, offline: bool = False
) -> TrackTable:
    """Reset `tracker` and run it over `sequence`. With `offline`, each frame's tracks depend on later frames too."""
    sequence = sequence.thinned()
    frames = (tracks for tracks, _ in track_frames(tracker, sequence, images=images))
    if not offline:
        return sequence.renumbered(tabulate(frames, sequence.detections.boxes.shape[1]))
    seconds = (sequence.stamps - sequence.stamps[:1]).tolist()
    return sequence.renumbered(tabulate_refined(track_offline(tracker, zip(seconds, frames, strict=False))))


def track_frames(
    tracker: "BaseTracker", sequence: Sequence, *, images: bool = True
) -> Iterator[tuple[Tracks, np.ndarray | None]]:
    """Reset `tracker`, and yield each frame's tracks with the image that it saw."""
    tracker.reset()
    table = sequence.detections
    labelled = table.classes.dtype.kind == "U" or (table.classes != -1).any()
    frames = read_frames(sequence) if images and not sequence.is_3d else repeat(None)
    spans = sequence.rows_by_frame(table)
    for index, (stamp, rows, image) in enumerate(zip(sequence.stamps.tolist(), spans, frames, strict=False)):
        more: dict[str, Any] = {"image": image}
        if sequence.is_3d:
            more = {"pose": None if sequence.poses is None else sequence.poses[index]}
        elif isinstance(table, MeasuredDetections):
            more |= {"angles": table.angles[rows], "depths": table.depths[rows]}
        classes = table.classes[rows] if labelled else None
        yield cast(Any, tracker).update(table.boxes[rows], table.scores[rows], classes, stamp=stamp, **more), image


def track_offline(
    tracker: "BaseTracker", frames: Iterable[tuple[float, Tracks]], progress: Progress = lambda items, count: items
) -> Refined:
    """The tracks of a whole recording, from the seconds and the tracks that `tracker` is giving for its frames."""
    log = Log()
    for number, (seconds, tracks) in enumerate(frames):
        log.add(number, seconds, tracker.detections, tracks)
    return refine(tracker, log.frames, progress)


def tabulate(frames: Iterable[Tracks], box_size: int = IMAGE_BOX_SIZE) -> TrackTable:
    """Consecutive frames' tracks as one table."""
    parts = ((np.full(len(tracks), number), *_columns(tracks)) for number, tracks in enumerate(frames) if len(tracks))
    blocks = []
    while block := list(islice(parts, 256)):  # Small arrays take more memory than their numbers do.
        blocks.append(list(map(np.concatenate, zip(*block, strict=True))))
    if blocks:
        return TrackTable(*map(np.concatenate, zip(*blocks, strict=True)))
    integers, floats, velocities = np.zeros(0, int), np.zeros(0), np.zeros((0, 3 if box_size == CUBOID_SIZE else 2))
    return TrackTable(integers, np.zeros((0, box_size)), integers, floats, integers, floats, velocities, floats > 0)


def tabulate_refined(refined: Refined) -> TrackTable:
    return TrackTable(**{field.name: getattr(refined, field.name) for field in fields(TrackTable)})


def interpolate(tracks: TrackTable, max_gap: int) -> TrackTable:
    """Fill each track's gaps of up to `max_gap` frames with a straight line. This uses future frames."""
    frames, boxes, rows = fill_gaps(tracks.frames, tracks.ids, tracks.boxes, max_gap)
    before = select(tracks, rows)
    # A heading may wrap or flip within the gap, and a box's length and width go with it, so only the centre moves.
    if tracks.is_3d:
        boxes[:, 3:] = before.boxes[:, 3:]
    detected = None if before.detected is None else before.detected & (before.frames == frames)
    return replace(before, frames=frames, boxes=boxes, detected=detected)


def _columns(tracks: Tracks) -> tuple[np.ndarray, ...]:
    boxes, scores, detected = tracks.boxes.astype(float), tracks.scores.astype(float), tracks.detection_index >= 0
    return boxes, tracks.ids, scores, tracks.classes, tracks.angles, tracks.velocities, detected
