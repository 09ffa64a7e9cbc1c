"""HOTA and identity switches on labelled suites, as one row of a Markdown table for each set of weights.

python -m benchmarks.accuracy DATA/val/mot17 DATA/val/kitti --weights default --weights simulated
"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from transmot_ros import Tracker
from transmot_ros.cli.settings import SetOption, tracker_settings
from transmot_ros.formats.motchallenge import find_sequences, read_sequence, write_sequence
from transmot_ros.formats.results import track_sequence
from transmot_ros.formats.scoring import score
from transmot_ros.formats.sequence import Sequence

SCORES = {
    "unchanged": lambda scores: scores,
    "squashed": lambda scores: 0.8 + 0.2 * scores,
    "shifted": lambda scores: 0.5 * scores,
    "constant": lambda scores: np.ones_like(scores),
}
LEAST_SCORE = 0.3  # a detector whose scores say little has applied a threshold of its own


def rescored(sequence: Sequence, name: str) -> Sequence:
    if name == "unchanged":
        return sequence
    table = sequence.detections
    kept = table.scores >= (0 if name == "shifted" else LEAST_SCORE)
    table = type(table)(*(column[kept] for column in vars(table).values()))
    return replace(sequence, detections=replace(table, scores=SCORES[name](table.scores)))


def main(
    suites: list[Path],
    weights: Annotated[list[str] | None, typer.Option(help="A name or a file; repeat for more rows.")] = None,
    images: bool = True,
    offline: Annotated[bool, typer.Option(help="Use future frames.")] = False,
    scores: Annotated[str, typer.Option(help=f"How to change the detector's: {', '.join(SCORES)}.")] = "unchanged",
    save: Annotated[Path | None, typer.Option(help="Write the changed suites here, for other trackers.")] = None,
    assignments: SetOption = None,
) -> None:
    read = {suite.name: [rescored(read_sequence(path), scores) for path in find_sequences(suite)] for suite in suites}
    if save:
        for name, sequences in read.items():
            for sequence in sequences:
                write_sequence(sequence, save / name / sequence.name)
    print(f"| HOTA (switches) | {' | '.join(read)} |\n|{'---|' * (len(read) + 1)}")
    for name in weights or ["default"]:
        tracker = Tracker(**tracker_settings(assignments, None) | {"weights": name})
        cells = []
        for sequences in read.values():
            scored = score((each, track_sequence(tracker, each, images=images, offline=offline)) for each in sequences)
            cells.append(f"{scored.hota:.1f} ({scored.switches})")
        print(f"| {' '.join([tracker.weights.name, *(assignments or [])])} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
