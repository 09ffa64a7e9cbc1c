"""`update` with angles, depths, embeddings and cuboids, on generated streams that nothing was tuned to."""

import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from transmot_ros import Tracker, Tracker3D
from transmot_ros.formats import kitti

FRAMES, RATE = 200, 20
Arguments = dict[str, Any]  # of `update`


def roaming(count: int, extras: Callable[..., Arguments]) -> Iterator[Arguments]:
    """Things of size 1 that wander, with 16 units of ground each. A tenth of the boxes are missed."""
    rng = np.random.default_rng(0)
    places, headings = rng.uniform(0, 4 * count**0.5, (count, 2)), rng.uniform(0, 7, count)
    for frame in range(FRAMES):
        headings += rng.normal(0, 0.03, count)
        places += np.c_[np.cos(headings), np.sin(headings)] / RATE
        rows = np.flatnonzero(rng.random(count) > 0.1)
        seen = places[rows] + rng.normal(0, 0.03, (len(rows), 2))
        yield {"scores": rng.uniform(0.6, 0.95, len(rows)), "stamp": frame / RATE} | extras(seen, headings[rows], rows)


def upright(places: np.ndarray, headings: np.ndarray, rows: np.ndarray) -> Arguments:
    return {"boxes": 40 * np.hstack([places - (0.8, 0.4), places + np.array([0.8, 0.4])])}


def turned(places: np.ndarray, headings: np.ndarray, rows: np.ndarray) -> Arguments:
    return upright(places, headings, rows) | {"angles": headings}


def with_depths(places: np.ndarray, headings: np.ndarray, rows: np.ndarray) -> Arguments:
    return upright(places, headings, rows) | {"depths": 2 + rows % 7 + np.sin(headings) / 10}


def cuboids(places: np.ndarray, headings: np.ndarray, rows: np.ndarray) -> Arguments:
    return {
        "boxes": np.column_stack([places, np.tile((0.5, 1.6, 0.8, 1), (len(rows), 1)), headings]),
        "pose": np.eye(4),
    }


def visitors(minutes: int) -> Iterator[Arguments]:
    """Ten people at a time, each in view for five seconds, with embeddings of 128 numbers."""
    rng = np.random.default_rng(0)
    looks, lanes = rng.normal(size=(120 * minutes + 10, 128)), np.arange(10)
    for frame in range(60 * minutes * RATE):
        turns, progress = np.divmod(frame / RATE / 5 + lanes / 10, 1)
        corners = np.c_[1000 * progress, 110 * lanes] + rng.normal(0, 1, (10, 2))
        embeddings = looks[10 * turns.astype(int) + lanes] + rng.normal(0, 0.4, (10, 128))
        yield {
            "boxes": np.hstack([corners, corners + np.array([40, 100])]),
            "embeddings": embeddings,
            "stamp": frame / RATE,
        }


def piled(count: int) -> Iterator[Arguments]:
    """Boxes that all overlap, as from a detector without its NMS."""
    rng = np.random.default_rng(0)
    corners = rng.uniform(0, 100, (count, 2))
    for frame in range(30):
        yield {"boxes": np.hstack([corners, corners + 400]) + rng.normal(0, 1, (count, 4)), "stamp": frame / RATE}


def lidar(suite: Path) -> Iterator[Iterator[Arguments]]:
    """Each of a KITTI folder's sequences."""
    for sequence in map(kitti.read_sequence, kitti.find_sequences(suite)):
        found, spans = sequence.detections, sequence.rows_by_frame(sequence.detections)
        yield (
            {
                "boxes": found.boxes[rows],
                "scores": found.scores[rows],
                "classes": found.classes[rows],
                "stamp": stamp,
                "pose": pose,
            }
            for rows, stamp, pose in zip(spans, sequence.stamps.tolist(), sequence.poses, strict=True)
        )


def milliseconds(tracker: Tracker | Tracker3D, frames: Iterable[Arguments]) -> np.ndarray:
    tracker.reset()
    taken = []
    for arguments in frames:
        start = time.perf_counter()
        tracker.update(**arguments)
        taken.append(time.perf_counter() - start)
    return 1000 * np.array(taken)


def timings(device: str) -> Iterator[tuple[str, np.ndarray]]:
    flat, spatial = Tracker(device=device), Tracker3D(device=device)
    for name, extras in {
        "upright": upright,
        "with angles": turned,
        "with depths": with_depths,
        "cuboids": cuboids,
    }.items():
        for count in (5, 50, 500):
            yield (
                f"{count} objects, {name}",
                milliseconds(spatial if extras is cuboids else flat, roaming(count, extras)),
            )
    for count in (1_000, 10_000):
        yield f"{count:,} boxes that all overlap", milliseconds(flat, piled(count))
    for settings in ({}, {"max_occlusion": 3600}):
        taken = milliseconds(Tracker(device=device, **settings), visitors(60))
        kept = ", all remembered" if settings else ""
        yield f"Visitors with embeddings{kept}: the sixth minute", taken[5 * 60 * RATE : 6 * 60 * RATE]
        yield "The same: the sixtieth", taken[-60 * RATE :]
