"""Do people who were gone get their id back, and do strangers get a new one? Scenes are cut from real footage.

    python -m benchmarks.reidentify SUITE [--no-images] [--set NAME=VALUE]

A scene has two acts that are far apart in the footage, so that people have walked on and turned. The second is
mirrored, which puts them elsewhere. Some people are detected in both acts, as many only in the first, and as many only
in the second: strangers, who arrive while lost tracks wait. Everyone plays each part.
"""

import copy
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import product, repeat
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import typer

from benchmarks.truth import label_detections
from transmot_ros import Tracker
from transmot_ros.cli.settings import SetOption, tracker_settings
from transmot_ros.formats.frames import read_frames
from transmot_ros.formats.motchallenge import find_sequences, read_sequence
from transmot_ros.formats.sequence import Sequence

FIRST_ACT, BETWEEN, SECOND_ACT = 2.5, 4.0, 2.0  # seconds of footage
ABSENCE = 15.0  # seconds that the tracker is told lie between the acts
SPACING = 1.5  # seconds between the starts of scenes
WELL_SEEN = 0.5  # someone counts in an act if detected for this many seconds while at least half visible
OTHER_VIEW = 1.25  # a box whose height or shape has changed by this factor is seen from another viewpoint
RETURNS, LEAVES, ARRIVES = range(3)
CASTS = {"Everyone": 3, "A third of the people": 9}  # into how many parts the people are divided; three are shown


class Scene:
    """One tracker's run through two acts."""

    def __init__(self, tracker: Tracker, sequence: Sequence, truth: np.ndarray, start: float, parts: np.ndarray):
        self._tracker, self._sequence, self._truth, self._start, self._parts = tracker, sequence, truth, start, parts
        self._ids: list[dict[int, Counter]] = [defaultdict(Counter), defaultdict(Counter)]  # act -> person -> ids
        self._sizes: list[dict[int, list]] = [defaultdict(list), defaultdict(list)]  # in the frames that show them well

    def play(self, time: float, rows: slice, images: tuple) -> None:
        """`images` is the frame as it is, and mirrored."""
        time, detections, labels = time - self._start, self._sequence.detections, self._sequence.labels
        act = int(time >= FIRST_ACT + BETWEEN)
        if not (0 <= time < FIRST_ACT or (act and time < FIRST_ACT + BETWEEN + SECOND_ACT)):
            return
        shown = np.arange(rows.start, rows.stop)
        shown = shown[(self._truth[shown] >= 0) & np.isin(self._parts[shown], (RETURNS, (LEAVES, ARRIVES)[act]))]
        boxes = detections.boxes[shown]
        if act:
            boxes = boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [self._sequence.size[0], 0] * 2
        stamp = time + act * (ABSENCE - BETWEEN)
        tracks = self._tracker.update(boxes, detections.scores[shown], stamp=stamp, image=images[act])
        for identity, index in zip(tracks.ids, tracks.detection_index, strict=True):
            label = self._truth[shown[index]] if index >= 0 else None
            if label is not None:
                self._ids[act][labels.ids[label]][identity] += 1
                if labels.visibility[label] >= 0.5:
                    self._sizes[act][labels.ids[label]].append(labels.boxes[label, 2:] - labels.boxes[label, :2])
        for _, young, old in (event for event in self._tracker.events if event.kind == "merged"):
            for ids in self._ids[act].values():
                ids[old] += ids.pop(young, 0)

    def outcomes(self) -> Iterator[tuple[str, str]]:
        """Who each person was that is well seen in the second act, and what became of them."""
        before, frames = self._ids[0], WELL_SEEN * self._sequence.rate
        old_ids = set().union(*(+ids for ids in before.values()))
        for person in (person for person, sizes in self._sizes[1].items() if len(sizes) >= frames):
            ((identity, _),) = self._ids[1][person].most_common(1)
            if person not in before:
                yield "stranger", "wrong" if identity in old_ids else "new"
            elif len(self._sizes[0][person]) >= frames:
                width, height = np.log(np.median(self._sizes[1][person], 0) / np.median(self._sizes[0][person], 0))
                view = "other view" if max(abs(height), abs(width - height)) > np.log(OTHER_VIEW) else "same view"
                yield view, "back" if before[person][identity] else "wrong" if identity in old_ids else "new"


def outcomes(tracker: Tracker, sequence: Sequence, casts: int, images: bool) -> Counter:
    """All scenes are played side by side, so that the footage is decoded once."""
    truth = label_detections(sequence)
    starts = np.arange(0, sequence.stamps[-1] - FIRST_ACT - BETWEEN - SECOND_ACT, SPACING)
    scenes = [
        Scene(copy.deepcopy(tracker), sequence, truth, start, (sequence.labels.ids[truth] + cast) % casts)
        for start, cast in product(starts, range(casts))
    ]
    frames = ((image, cv2.flip(image, 1)) for image in read_frames(sequence)) if images else repeat((None, None))
    for time, rows, pair in zip(sequence.stamps, sequence.rows_by_frame(sequence.detections), frames, strict=False):
        for scene in scenes:
            scene.play(time, rows, pair)
    return Counter(outcome for scene in scenes for outcome in scene.outcomes())


def row(name: str, counts: Counter) -> str:
    def share(outcome: str, *kinds: str) -> str:
        part, whole = (
            sum(counts[kind, outcome] for kind in kinds),
            sum(counts[key] for key in counts if key[0] in kinds),
        )
        return f"{part} of {whole} ({part / max(whole, 1):.1%})"

    views = "same view", "other view"
    cells = share("back", *views), share("back", "other view"), share("wrong", *views), share("wrong", "stranger")
    return f"| {name} | {' | '.join(cells)} |"


def main(
    suite: Annotated[Path, typer.Argument(help="Labelled sequences with frames.")],
    images: bool = True,
    assignments: SetOption = None,
) -> None:
    tracker = Tracker(**tracker_settings(assignments, None))
    sequences = [read_sequence(folder) for folder in find_sequences(suite)]
    print(
        "| Shown | Got their id back | Of those seen from another viewpoint | Got another's | Strangers who got one |"
    )
    print("|---|---|---|---|---|")
    for name, casts in CASTS.items():
        print(row(name, sum((outcomes(tracker, each, casts, images) for each in sequences), Counter())), flush=True)


if __name__ == "__main__":
    typer.run(main)
