"""Scoring a folder of results against a suite's labels: by sequence, by class, and all together."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from transmot_ros.formats import kitti, kitti_scoring, motchallenge, rows, scoring
from transmot_ros.formats.scoring import Contest, Evaluation, Scores, Switch
from transmot_ros.formats.sequence import select


class Report(NamedTuple):
    sequences: dict[str, Scores]  # for KITTI, each sequence's classes apart, such as "0001 car"
    combined: Scores | None  # KITTI has no figure over its classes
    classes: dict[str, Scores]  # where there are several
    switches: list[tuple[str, Switch]]
    untracked: list[str]  # the classes that have labels to score, and no track in any sequence


def score_suite(
    suite: Path, results: Path, list_switches: bool = False, progress: Callable[[list[Path]], Iterable[Path]] = iter
) -> Report:
    """`results` is a folder with a file for each sequence, or the only sequence's file."""
    is_kitti = bool(kitti.find_sequences(suite, kitti.LABELS))
    sources = kitti.find_sequences(suite, kitti.LABELS) if is_kitti else motchallenge.find_sequences(suite)
    names = [motchallenge.sequence_name(source) for source in sources]
    if len(set(names)) < len(names):
        name = max(names, key=names.count)
        raise ValueError(f"{suite} holds several sequences called {name}: name one of its folders")
    if results.is_file() and is_kitti and results.stem in names:
        sources, names = [sources[names.index(results.stem)]], [results.stem]
    if results.is_file() and len(sources) > 1:
        raise ValueError(f"{results} is one file, and {suite} holds {len(sources)} sequences")
    truths = {} if is_kitti else {source: motchallenge.read_truth(source) for source in sources}
    kinds = _scored_classes(truths)

    by_sequence: dict[str, Evaluation] = {}
    by_class: dict[str, list[Evaluation]] = defaultdict(list)
    switches, labelled, tracked = [], set(), set()
    for name, source in zip(names, progress(sources), strict=True):
        file = _result_file(results, name)
        contests = kitti_scoring.contests(source, file) if is_kitti else _contests(truths[source], file, kinds)
        for kind, contest in contests:
            evaluation = scoring.evaluate(*contest)
            if kind is not None:
                by_class[kind].append(evaluation)
                labelled |= {kind} if contest.labels.scored.any() else set()
                tracked |= {kind} if len(contest.tracks.ids) else set()
            if kind is None or (is_kitti and len(contest.labels.ids) + len(contest.tracks.ids)):
                row = f"{name} {kind}" if is_kitti else name
                by_sequence[row] = evaluation
                for switch in scoring.switches(*contest) if list_switches else ():
                    switches.append((row, switch._replace(frame=switch.frame - is_kitti)))  # KITTI counts from 0.
    if is_kitti and not labelled:
        raise ValueError(f"{suite} has no label of Car or Pedestrian to score, and KITTI's rules know no other class")
    return Report(
        {name: scoring.combine([evaluation]) for name, evaluation in by_sequence.items()},
        None if is_kitti else scoring.combine(list(by_sequence.values())),
        {kind: scoring.combine(evaluations) for kind, evaluations in by_class.items()},
        switches,
        [kind for kind in by_class if kind in labelled - tracked],
    )


def _result_file(results: Path, name: str) -> Path:
    if results.is_file():
        return results
    text, csv = results / f"{name}.txt", results / f"{name}.csv"
    if text.exists() and csv.exists():
        raise ValueError(f"{results} has both {text.name} and {csv.name}: keep each run in a folder of its own")
    return csv if csv.exists() else text


def _scored_classes(truths: dict[Path, motchallenge.Truth]) -> list[str]:
    """The suite's classes, if it has several."""
    kinds: set[str] = set()
    for folder, (labels, _, classes, _) in truths.items():
        if not labels.scored.any() and len(labels.ids):
            raise ValueError(f"{folder / motchallenge.LABELS} has no label to score: column 7 is 0 in every row")
        kinds |= {str(kind) for kind in np.unique(classes[labels.scored]).tolist()} - {"-1"}
    return sorted(kinds, key=lambda kind: (len(kind) * kind.isdigit(), kind)) if len(kinds) > 1 else []


def _contests(truth: motchallenge.Truth, results: Path, kinds: list[str]) -> Iterator[tuple[str | None, Contest]]:
    """What is compared without regard to class, and then for each class."""
    labels, scenery, classes, length = truth
    tracks = rows.read_tracks(results, length)
    if tracks.is_3d or labels.is_3d:
        raise ValueError(f"{results} or its labels have 3D boxes, and only boxes in an image are scored")
    yield None, Contest(tracks, labels, scenery)
    tracked = np.full(len(tracks.ids), "") if tracks.classes is None else tracks.classes.astype(str)
    for kind in kinds:
        is_own = classes.astype(str) == kind
        if np.isin(tracked, kinds).any():
            yield kind, Contest(select(tracks, tracked == kind), select(labels, is_own | ~labels.scored), scenery)
        else:  # The tracks do not say their class, so those on another class's labels are ignored.
            yield kind, Contest(tracks, replace(labels, scored=labels.scored & is_own), scenery)
