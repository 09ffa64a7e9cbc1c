"""How much better `Tracker.predict` is than holding the last box, when the detector is slower than the camera.

python -m benchmarks.slow_detector SUITE [--rate HZ]
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

from transmot_ros import Tracker, Tracks
from transmot_ros.formats.motchallenge import find_sequences, read_sequence
from transmot_ros.formats.results import tabulate
from transmot_ros.formats.scoring import score
from transmot_ros.formats.sequence import Sequence


def between_detections(sequence: Sequence, rate: float, *, late: bool, predict: bool) -> Iterator[Tracks]:
    """Tracks for every frame, from a detector that sees about `rate` a second. A `late` one takes its whole period."""
    tracker, found = Tracker(), sequence.detections
    period = max(1, round(sequence.rate / rate))
    rows, stamps = sequence.rows_by_frame(found), sequence.stamps.tolist()
    held = tracker.occluded()  # none yet
    for frame, stamp in enumerate(stamps):
        seen = frame - period * late
        if seen >= 0 and seen % period == 0:
            detections = (column[rows[seen]] for column in (found.boxes, found.scores, found.classes))
            held = tracker.update(*detections, stamp=stamps[seen])
        yield tracker.predict(stamp) if predict else held


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", type=Path, help="a folder of labelled sequences")
    parser.add_argument("--rate", type=float, default=5.0, help="the detector's frames a second (default: 5)")
    arguments = parser.parse_args()
    sequences = [read_sequence(folder) for folder in find_sequences(arguments.suite)]

    print("| Detector | Between detections | HOTA | DetA | MOTA | IDF1 |\n|---|---|--:|--:|--:|--:|")
    for late in (False, True):
        for predict in (False, True):
            runs = (between_detections(each, arguments.rate, late=late, predict=predict) for each in sequences)
            scores = score(list(zip(sequences, map(tabulate, runs), strict=True)))
            names = f"{arguments.rate:g} Hz" + ", a period late" * late, "`predict`" if predict else "last box held"
            figures = (f"{figure:.1f}" for figure in (scores.hota, scores.det_a, scores.mota, scores.idf1))
            print("|", " | ".join([*names, *figures]), "|", flush=True)


if __name__ == "__main__":
    main()
