"""The benchmark's sections. Each takes the command line's options and prints its tables."""

import json
import os
import re
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.speed import features as streams
from benchmarks.speed import report
from benchmarks.speed.processes import ROOT, Cost, command_cost, cost, run
from benchmarks.speed.trial import OURS, Timing
from benchmarks.speed.workloads import Workload, simulated_crowd
from transmot_ros import Tracker3D
from transmot_ros.formats.motchallenge import find_sequences, read_sequence, write_sequence
from transmot_ros.formats.sequence import DetectionTable, Sequence
from transmot_ros.runtime.devices import resolve_device

BOX_PEERS = (
    "boxmot-cpp:occluboost",
    "boxmot-cpp:bytetrack",
    "boxmot-cpp:ocsort",
    "roboflow:bytetrack",
    "roboflow:botsort",
)
IMAGE_PEERS = ("boxmot-cpp:occluboost", "roboflow:botsort")
START = "import sys, transmot_ros; transmot_ros.Tracker(device=sys.argv[1])"
COLD = (
    "import sys, pathlib; from transmot_ros.runtime import kernel_cache as cache\n"
    "cache.INSTALLED = pathlib.Path(sys.argv[2]); cache.own_folder = lambda: cache.INSTALLED\n"
)


def boxes(options: Namespace) -> None:
    crowd = options.data and str(options.data / "mot17" / "MOT17-04")
    sizes = [Workload(f"{count:,} objects", objects=count, source=crowd) for count in (5, 30, 276, 1_100, 11_000)]
    awkward = [
        *(Workload(f"{count:,} packed into one frame", "packed", count, source=crowd) for count in (300, 1_200)),
        Workload("276, all replaced three times a second", "turnover", 276, source=crowd),
    ]
    timings = _compare("Boxes only", [*_suite(options, "mot17"), *sizes, *awkward], BOX_PEERS, options)
    if options.plot:
        report.plot([timing for timing in timings if timing.workload in {size.name for size in sizes}], options.plot)


def images(options: Namespace) -> None:
    _compare("With images", [*_suite(options, "mot17-video", True), *_filmed(5, 30, 276, 1_100)], IMAGE_PEERS, options)


def features(options: Namespace) -> None:
    rows = ((name, np.median(ms), np.percentile(ms, 99)) for name, ms in streams.timings(options.device))
    report.table("Features, ms a frame", ("Work", "Median", "p99"), rows)
    if options.data:
        suite, tracker = options.data / "kitti-3d", Tracker3D(device=options.device)
        ms = np.concatenate([streams.milliseconds(tracker, frames) for frames in streams.lidar(suite)])
        row: list[object] = [suite.name, np.median(ms), ms.mean(), np.percentile(ms, 99), "–", "–"]
        if options.peer_3d:
            peer = min(map(float, re.findall(r"mean_ms=([\d.]+)", run(options.peers_python, options.peer_3d, suite))))
            row[-2:] = peer, f"{peer / ms.mean():.0f}×"
        report.table("Lidar boxes, ms a frame", ("Work", "Median", "Mean", "p99", "AB3DMOT's mean", "Lead"), [row])


def gpu(options: Namespace) -> None:
    resolve_device("cuda")
    from benchmarks.speed.gpu import Row, compare

    few, usual, crowd, throng = _filmed(5, 30, 250, 1_000)
    unfilmed = (Workload(f"{count:,} objects", objects=count) for count in (30, 276, 1_100, 11_000))
    varied = Row(crowd, ", paced at 30 Hz", period=1 / 30), Row(crowd, ", no limit on crops", max_crops=10_000)
    compare("default", [*map(Row, (few, usual, crowd)), *varied, *map(Row, (throng, *unfilmed))])
    if options.paper_weights:
        compare(str(options.paper_weights), [Row(usual), Row(crowd)])
    else:
        print("\nThe `paper` preset was not run: give --paper-weights, from `transmot train --preset paper`.")


def commands(options: Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = _command_rows(Path(folder), options)
        report.table(
            "Commands, from launch to exit", ("Command", "Frames", "Seconds", "Frames a second", "Peak MB"), rows
        )


def startup(options: Namespace) -> None:
    def cold() -> Cost:
        with tempfile.TemporaryDirectory() as folder:
            return cost(COLD + START, options.device, folder)

    starts = {
        "`Tracker()`": lambda: cost(START, options.device),
        "The same, with nothing compiled": cold,
        "`transmot --help`": lambda: command_cost("--help"),
    }
    rows = ((name, *sorted(start() for _ in range(3))[1][:2]) for name, start in starts.items())
    report.table("Start-up in a new process, the median of three", ("Start", "Seconds", "Peak MB"), rows)


def training(options: Namespace) -> None:
    spent = cost("from benchmarks.speed.training import main; main()", options.device)
    headings = "Scenes", "Gathering", "Learning", "Peak MB"
    report.table(
        "Training, samples a second", headings, [("simulated", *map(float, spent.output.split()), spent.megabytes)]
    )


def node(options: Namespace) -> None:
    print("\n### Node\n")
    if "AMENT_PREFIX_PATH" in os.environ:
        print(run(ROOT / "scripts" / "with-ros", "python3", "benchmarks/node_latency.py"), flush=True)
    else:
        print("Not run: it needs ROS 2. Put `scripts/with-ros` before the command.")


def _suite(options: Namespace, name: str, with_images: bool = False) -> list[Workload]:
    return [Workload(name, images=with_images, source=str(options.data / name))] if options.data else []


def _filmed(*counts: int) -> list[Workload]:
    return [Workload(f"{count:,} objects at 1080p", "fitted", count, images=True) for count in counts]


def _compare(title: str, workloads: list[Workload], peers: tuple[str, ...], options: Namespace) -> list[Timing]:
    timings: list[Timing] = []
    for workload in workloads:  # a process for each, so that each has its own peak memory
        timings += trial(sys.executable, OURS, [workload], settings={"device": options.device})
    report.our_table(title, timings)
    if options.peers:
        for peer in peers:
            timings += trial(options.peers_python, peer, workloads, script=str(options.peers))
        report.peer_table(title, timings)
    return timings


def trial(python: str, tracker: str, workloads: list[Workload], **rest: Any) -> list[Timing]:
    request = {"tracker": tracker, "workloads": list(map(asdict, workloads)), "settings": {}, "script": ""} | rest
    lines = run(python, "-m", "benchmarks.speed.trial", json.dumps(request)).splitlines()
    return [Timing(**json.loads(line)) for line in lines if line.startswith("{")]


def _joined(suite: Path, copies: int, folder: Path) -> Path:
    """One recording of a suite's sequences, played one after another several times."""
    parts = [read_sequence(path, labelled=False) for path in find_sequences(suite)] * copies
    starts = np.cumsum([0, *(len(part.stamps) for part in parts)])
    tables = [
        vars(replace(part.detections, frames=part.detections.frames + start)).values()
        for part, start in zip(parts, starts, strict=False)
    ]
    table = DetectionTable(*map(np.concatenate, zip(*tables, strict=True)))
    write_sequence(Sequence(folder.name, np.arange(starts[-1]) / 30, parts[0].size, table), folder)
    return folder


def _command_rows(folder: Path, options: Namespace) -> Iterator[tuple[object, ...]]:
    if options.data:
        suite, filmed = options.data / "mot17", options.data / "mot17-video" / "MOT17-09"
    else:
        suite = folder / "crowd"
        write_sequence(simulated_crowd(), suite)
        filmed = Path(run(sys.executable, "-m", "scripts.demo_scene", folder).strip())
    long = _joined(suite, 10, folder / "long")
    device = "--set", f"device={options.device}"
    for name, source, arguments in [
        ("`track`, boxes only", suite, ("track", suite, "--out", folder / "boxes", *device)),
        ("`eval`", suite, ("eval", suite, folder / "boxes")),
        ("`track --offline`", suite, ("track", suite, "--offline", "--out", folder / "offline", *device)),
        ("The same, ten times as long", long, ("track", long, "--offline", "--out", folder / "offline", *device)),
        ("`track`, with images", filmed, ("track", filmed, "--out", folder / "video", *device)),
        ("The same, and `--video`", filmed, ("track", filmed, "--video", "--out", folder / "drawn", *device)),
        ("`bag`, boxes only", filmed, ("bag", filmed, folder / "bag", "--no-images")),
        ("`bag`, with JPEG images", filmed, ("bag", filmed, folder / "jpeg", "--image-format", "jpeg")),
        ("`track` on that bag", filmed, ("track", folder / "jpeg", "--out", folder / "bagged", *device)),
    ]:
        frames = sum(len(read_sequence(path, labelled=False).stamps) for path in find_sequences(source))
        spent = command_cost(*arguments)
        yield f"{name} ({source.name})", frames, spent.seconds, frames / spent.seconds, spent.megabytes
