"""The same frames through each device, in one process. `eager` is `cuda` without its CUDA graphs."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import torch

from benchmarks.speed import report
from benchmarks.speed.trial import timed_update
from benchmarks.speed.workloads import Frame, Workload
from transmot_ros import Tracker
from transmot_ros.runtime.cuda_engine import Capture, CudaEngine
from transmot_ros.tracking.settings import Settings

DEVICES = ("cpu", "auto", "cuda", "eager")
BUDGET = 6.0  # seconds after which a run is cut short


class Row(NamedTuple):
    workload: Workload
    remark: str = ""
    max_crops: int = Settings().max_crops
    period: float = 0.0  # seconds from frame to frame, at least


def compare(weights: str, rows: list[Row]) -> None:
    trackers = {device: Tracker(device=device, weights=weights, max_detections=20_000) for device in DEVICES[:3]}
    trackers["eager"] = trackers["cuda"]
    title = f"`{Path(weights).stem}` on {torch.cuda.get_device_name()}: median (p99), ms a frame"
    report.table(title, ("Work", *DEVICES, "Networks alone: cuda / eager"), (_cells(trackers, row) for row in rows))


def _cells(trackers: dict[str, Tracker], row: Row) -> tuple[str, ...]:
    [(rate, stream)] = row.workload.runs()
    frames, whole, networks = list(stream), {}, {}
    for device, tracker in trackers.items():
        tracker.reset()
        tracker.configure(max_crops=row.max_crops)
        with _watched(eager=device == "eager") as calls:
            whole[device], networks[device] = np.transpose(list(_run(tracker, frames, rate, row.period, calls)))
    cells = (report.median_and_p99(np.median(ms), np.percentile(ms, 99)) for ms in whole.values())
    alone = f"{np.median(networks['cuda']):.2f} / {np.median(networks['eager']):.2f}"
    return row.workload.name + row.remark, *cells, alone


def _run(
    tracker: Tracker, frames: list[Frame], rate: float, period: float, calls: list[float]
) -> Iterator[tuple[float, float]]:
    """Each frame's milliseconds: in all, and in the GPU's networks."""
    begun = time.perf_counter()
    for index, frame in enumerate(frames):
        time.sleep(max(begun + index * period - time.perf_counter(), 0))
        calls.clear()
        _, seconds = timed_update(tracker, frame, index / rate)
        yield 1000 * seconds, 1000 * sum(calls)
        if time.perf_counter() - begun > BUDGET:
            return


@contextmanager
def _watched(eager: bool) -> Iterator[list[float]]:
    """Gives a list that collects the seconds of each call to the GPU, upload and download included."""
    calls, usual = [], CudaEngine.__call__

    def timed(engine: CudaEngine, *arrays: np.ndarray) -> list[np.ndarray]:
        start = time.perf_counter()
        outputs = usual(engine, *arrays)
        calls.append(time.perf_counter() - start)
        return outputs

    holds = (lambda *_: False) if eager else Capture.holds
    with patch.object(CudaEngine, "__call__", timed), patch.object(Capture, "holds", holds):
        yield calls
