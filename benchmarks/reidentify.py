"""Do people who were gone get their id back, and do strangers get a new one? Scenes are cut from real footage.

    python benchmarks/reidentify.py SUITE [--no-images] [--set NAME=VALUE]

A scene has two acts with nobody detected between them. A third of the people are detected in both, a third only in
the first, and a third only in the second: strangers, who arrive while lost tracks wait. Everyone plays each part.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import typer
from scipy.optimize import linear_sum_assignment

from transmot_ros import Tracker
from transmot_ros.cli.settings import SetOption, tracker_settings
from transmot_ros.formats.frames import read_frames
from transmot_ros.formats.motchallenge import find_sequences, read_sequence
from transmot_ros.formats.sequence import Sequence
from transmot_ros.geometry.upright import UPRIGHT

ACT = 1.5  # seconds
SPACING = 1.5  # seconds between the starts of scenes
WELL_SEEN = 0.5  # someone counts in an act if detected for this many seconds while at least half visible
RETURNS, LEAVES, ARRIVES = range(3)


@dataclass(frozen=True)
class Absence:
    name: str
    footage: float  # seconds of the recording between the acts
    clock: float  # seconds that the tracker is told they took
    mirrored: bool  # the second act, which puts people elsewhere


ABSENCES = Absence("vanish for 5 s", 5.0, 5.0, False), Absence("return elsewhere after 25 s", 3.0, 25.0, True)


def label_detections(sequence: Sequence) -> np.ndarray:
    """Each detection's row in the labels, or -1."""
    detections, labels = sequence.detections, sequence.labels
    truth = np.full(len(detections.boxes), -1)
    for found, true in zip(sequence.rows_by_frame(detections), sequence.rows_by_frame(labels), strict=True):
        overlaps = np.array([[UPRIGHT.iou(a, b) for b in labels.boxes[true]] for a in detections.boxes[found]], ndmin=2)
        for row, column in zip(*linear_sum_assignment(overlaps, maximize=True), strict=True):
            if overlaps[row, column] >= 0.5 and labels.scored[true][column]:
                truth[found.start + row] = true.start + column
    return truth


def play(
    tracker: Tracker, sequence: Sequence, truth: np.ndarray, absence: Absence, start: float, cast: int, images: bool
) -> Iterator[str]:
    """Track one scene, and yield what became of each person who is well seen in its second act."""
    detections, labels = sequence.detections, sequence.labels
    people = labels.ids[truth]
    parts = (people + cast) % 3
    second_act = start + ACT + absence.footage
    held: list[dict[int, Counter]] = [defaultdict(Counter), defaultdict(Counter)]  # act -> person -> ids
    seen: list[Counter] = [Counter(), Counter()]  # act -> person -> seconds
    tracker.reset()
    frames = read_frames(sequence) if images else [None] * len(sequence.stamps)
    for time, rows, image in zip(sequence.stamps, sequence.rows_by_frame(detections), frames, strict=True):
        if time < start:
            continue
        if time >= second_act + ACT:
            break
        act, between = int(time >= second_act), start + ACT <= time < second_act
        shown = np.arange(rows.start, rows.stop)
        shown = shown[(truth[shown] >= 0) & (parts[shown] != (ARRIVES, LEAVES)[act]) & (not between)]
        boxes = detections.boxes[shown]
        if act and absence.mirrored:
            boxes = boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [sequence.size[0], 0] * 2
            image = image if image is None else cv2.flip(image, 1)
        stamp = time + np.interp(time, [start + ACT, second_act], [0, absence.clock - absence.footage])
        tracks = tracker.update(boxes, detections.scores[shown], stamp=stamp, image=image)
        for identity, index in zip(tracks.ids, tracks.detection_index, strict=True):
            if index >= 0:
                held[act][people[shown[index]]][identity] += 1
                seen[act][people[shown[index]]] += (labels.visibility[truth[shown[index]]] >= 0.5) * sequence.stamps[1]

    old_ids = set().union(*held[0].values())
    for person in (person for person, seconds in seen[1].items() if seconds >= WELL_SEEN):
        ((identity, _),) = held[1][person].most_common(1)
        if person not in held[0]:
            yield "inherited" if identity in old_ids else "fresh"
        elif seen[0][person] >= WELL_SEEN:
            yield "back" if identity in held[0][person] else "swapped" if identity in old_ids else "lost"


def outcomes(tracker: Tracker, sequence: Sequence, absence: Absence, images: bool) -> Counter:
    truth = label_detections(sequence)
    starts = np.arange(0, sequence.stamps[-1] - 2 * ACT - absence.footage, SPACING)
    scenes = (play(tracker, sequence, truth, absence, start, cast, images) for start, cast in product(starts, range(3)))
    return sum(map(Counter, scenes), Counter())


def describe(counts: Counter) -> str:
    returned, strangers = counts["back"] + counts["swapped"] + counts["lost"], counts["inherited"] + counts["fresh"]
    return (
        f"{counts['back']:3} of {returned:3} got their id back ({counts['back'] / max(returned, 1):4.0%}) "
        f"and {counts['swapped']} another's; {counts['inherited']:2} of {strangers:3} strangers inherited one "
        f"({counts['inherited'] / max(strangers, 1):.1%})"
    )


def main(
    suite: Annotated[Path, typer.Argument(help="Labelled sequences with frames.")],
    images: bool = True,
    assignments: SetOption = None,
) -> None:
    tracker = Tracker(**tracker_settings(assignments, None))
    sequences = [read_sequence(folder) for folder in find_sequences(suite)]
    for absence in ABSENCES:
        print(absence.name)
        total: Counter = Counter()
        for sequence in sequences:
            counts = outcomes(tracker, sequence, absence, images)
            total += counts
            print(f"  {sequence.name:12} {describe(counts)}", flush=True)
        print(f"  {'all':12} {describe(total)}")


if __name__ == "__main__":
    typer.run(main)
