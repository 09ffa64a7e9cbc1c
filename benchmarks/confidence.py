"""Is a match right as often as `tracks.confidences` says?

    python -m benchmarks.confidence DATA/val/{mot17,dancetrack,kitti} [--set NAME=VALUE]

A match is right if its detection is of the same labelled object as most of the track's last five labelled detections.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from statistics import mode

import numpy as np
import typer

from benchmarks.truth import label_detections
from transmot_ros import Stage, Tracker
from transmot_ros.cli.settings import SetOption, tracker_settings
from transmot_ros.formats.motchallenge import find_sequences, read_sequence
from transmot_ros.formats.results import track_frames
from transmot_ros.formats.sequence import Sequence

EDGES = (0.0, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1.0)


def matches(tracker: Tracker, sequence: Sequence) -> Iterator[tuple[float, bool, int]]:
    """The confidence of each match that can be judged, whether it is right, and its stage."""
    truth, objects = label_detections(sequence), defaultdict(lambda: deque(maxlen=5))
    frames = zip(track_frames(tracker, sequence), sequence.rows_by_frame(sequence.detections), strict=True)
    for (tracks, _), rows in frames:
        for row in np.flatnonzero(tracks.detection_index >= 0):
            label, earlier = truth[rows.start + tracks.detection_index[row]], objects[tracks.ids[row]]
            if label >= 0:
                if earlier:
                    yield tracks.confidences[row], sequence.labels.ids[label] == mode(earlier), tracks.stages[row]
                earlier.append(sequence.labels.ids[label])


def main(suites: list[Path], assignments: SetOption = None) -> None:
    tracker = Tracker(**tracker_settings(assignments, None))
    sequences = (read_sequence(path) for suite in suites for path in find_sequences(suite))
    confidences, right, stages = np.transpose([match for each in sequences for match in matches(tracker, each)])
    groups = {f"{low} to {high}": (low < confidences) & (confidences <= high) for low, high in pairwise(EDGES)}
    groups |= {f"Stage {stage.value}": stages == stage for stage in (Stage.MOTION, Stage.TRANSMOT, Stage.OCCLUSION)}
    print("| Matches | Count | Mean confidence | Right |\n|---|--:|--:|--:|")
    for name, rows in groups.items():
        if rows.any():
            print(f"| {name} | {rows.sum():,} | {confidences[rows].mean():.3f} | {right[rows].mean():.3f} |")


if __name__ == "__main__":
    typer.run(main)
