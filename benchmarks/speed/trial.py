"""One tracker on some workloads, in a process of its own: a request in as JSON, and a line of JSON out for each."""

import json
import logging
import runpy
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from benchmarks.speed.processes import peak_megabytes
from benchmarks.speed.workloads import Frame, Workload
from transmot_ros.tracking.tracks import Stage, Tracks

if TYPE_CHECKING:  # A peer's environment need not have the tracker's dependencies.
    from transmot_ros import Tracker

OURS = "transmot"
MATCHING = [Stage.MOTION, Stage.TRANSMOT, Stage.OCCLUSION]
OUR_BUDGET, PEER_BUDGET = 15.0, 3.0  # seconds of tracking after which a run on a crowd is cut short
HOPELESS = 500.0  # milliseconds; a peer is spared a crowd that would take this, if its time grows with the square


@dataclass(frozen=True)
class Timing:
    """Milliseconds a frame. The last three fields are for our tracker alone."""

    tracker: str
    workload: str
    objects: float
    frames: int
    first: float
    median: float
    mean: float
    p99: float
    stages: list[float] | None = None  # each one's share of the matches
    occluded: int | None = None  # tracks, at the end
    megabytes: float | None = None  # the process's peak


def timed_update(tracker: "Tracker", frame: Frame, stamp: float) -> tuple[Tracks, float]:
    """One frame's tracks, and the seconds that `Tracker.update` took."""
    rows, image = frame
    start = time.perf_counter()
    tracks = tracker.update(rows[:, :4], rows[:, 4], rows[:, 5].astype(int), stamp=stamp, image=image)
    return tracks, time.perf_counter() - start


def time_ours(workload: Workload, settings: dict[str, Any]) -> Timing:
    from transmot_ros import Tracker

    tracker = Tracker(max_detections=20_000, **settings)
    seconds, counts, stages = [], [], np.zeros(len(Stage))
    for rate, frames in workload.runs():
        tracker.reset()
        for index, frame in enumerate(frames):
            tracks, taken = timed_update(tracker, frame, index / rate)
            seconds.append(taken)
            counts.append(len(frame.detections))
            stages += np.bincount(tracks.stages, minlength=len(Stage))
            if workload.objects and sum(seconds) > OUR_BUDGET:
                break
    shares = (stages[MATCHING] / max(stages[MATCHING].sum(), 1)).tolist()
    return _timing(OURS, workload, seconds, counts, shares, len(tracker.occluded()), peak_megabytes())


def time_peer(name: str, script: Path, workloads: list[Workload]) -> Iterator[Timing]:
    """`script` has `boxmot_peer` and `roboflow_peer`, which make a peer's update function."""
    sys.path.insert(0, str(script.parent))
    logging.disable(logging.WARNING)
    peers = runpy.run_path(str(script))
    library, method = name.split(":")
    make = peers["roboflow_peer"] if library == "roboflow" else peers["boxmot_peer"]
    naming = [method] if library == "roboflow" else [library.removeprefix("boxmot-"), method]
    limit = np.inf
    for workload in sorted(workloads, key=lambda workload: workload.objects):
        if workload.objects > limit:
            return
        seconds, counts = [], []
        for rate, frames in workload.runs():
            for taken, count in _clocked(make(*naming, workload.images, rate), frames):
                seconds.append(taken)
                counts.append(count)
                if workload.objects and sum(seconds) > PEER_BUDGET:
                    break
        timing = _timing(name, workload, seconds, counts)
        if workload.objects >= 100 and workload.layout == "tiled":  # in smaller ones, fixed costs dominate
            limit = workload.objects * (HOPELESS / timing.median) ** 0.5
        yield timing


def _clocked(update: Callable[..., Any], frames: Iterator[Frame]) -> Iterator[tuple[float, int]]:
    for frame in frames:
        start = time.perf_counter()
        update(*frame)
        yield time.perf_counter() - start, len(frame.detections)


def _timing(tracker: str, workload: Workload, seconds: list[float], counts: list[int], *ours: Any) -> Timing:
    ms = 1000 * np.array(seconds)
    figures = ms[0], np.median(ms), ms.mean(), np.percentile(ms, 99)
    return Timing(tracker, workload.name, float(np.mean(counts)), len(ms), *figures, *ours)


def main(tracker: str, workloads: list[dict[str, Any]], settings: dict[str, Any], script: str) -> None:
    chosen = [Workload(**fields) for fields in workloads]
    with redirect_stdout(sys.stderr):  # whatever a tracker prints is no result
        if tracker == OURS:
            timings = [time_ours(workload, settings) for workload in chosen]
        else:
            timings = list(time_peer(tracker, Path(script), chosen))
    print("\n".join(json.dumps(asdict(timing)) for timing in timings))


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
