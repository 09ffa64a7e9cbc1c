"""HOTA, MOTA and IDF1 by TrackEval's metrics and MOTChallenge's rules, on results in memory."""

from collections.abc import Iterable, Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from transmot_ros.formats.sequence import LabelTable, Sequence, TrackTable, select

with redirect_stdout(None):  # The import prints which optional packages are missing.
    from trackeval.metrics import CLEAR, HOTA, Identity

MATCH_IOU = 0.5  # MOTChallenge's threshold
_METRICS = [metric({"PRINT_CONFIG": False, "THRESHOLD": MATCH_IOU}) for metric in (HOTA, CLEAR, Identity)]


@dataclass(frozen=True)
class Scores:
    """Percentages, and a count of identity switches."""

    hota: float
    det_a: float
    ass_a: float
    mota: float
    idf1: float
    switches: int

    def __str__(self) -> str:
        return (
            f"HOTA={self.hota:.2f} DetA={self.det_a:.2f} AssA={self.ass_a:.2f} "
            f"MOTA={self.mota:.2f} IDF1={self.idf1:.2f} IDSW={self.switches}"
        )


class Switch(NamedTuple):
    """A labelled object that is matched to another track than the last time."""

    frame: int  # from 1, as in the files
    label: int
    old_id: int
    new_id: int


class Contest(NamedTuple):
    """The arguments of `evaluate` and of `switches`."""

    tracks: TrackTable
    labels: LabelTable
    scenery: LabelTable | None = None
    excused: np.ndarray | None = None  # (R,) the tracks' boxes that are no mistake if they match no label


class _Compared(NamedTuple):
    """One frame's scored labels, and its tracks that do not sit on an ignored object."""

    frame: int
    labels: np.ndarray  # (L,) ids
    tracks: np.ndarray  # (R,) ids
    overlaps: np.ndarray  # (L, R) IoU


Evaluation = list[dict[str, Any]]  # each TrackEval metric's counts for one sequence


def score(runs: Iterable[tuple[Sequence, TrackTable]]) -> Scores:
    """The scores of several sequences' results, taken together as MOTChallenge does."""
    evaluations = []
    for sequence, tracks in runs:
        if sequence.labels is None:
            raise ValueError(f"{sequence.name} has no labels to score against")
        evaluations.append(evaluate(tracks, sequence.labels, sequence.scenery))
    return combine(evaluations)


def evaluate(
    tracks: TrackTable, labels: LabelTable, scenery: LabelTable | None = None, excused: np.ndarray | None = None
) -> Evaluation:
    """One sequence's counts, for `combine`."""
    data = _prepare(Contest(tracks, labels, scenery, excused))
    return [metric.eval_sequence(data) for metric in _METRICS]


def combine(evaluations: list[Evaluation]) -> Scores:
    hota, clear, identity = (
        metric.combine_sequences({number: evaluation[index] for number, evaluation in enumerate(evaluations)})
        for index, metric in enumerate(_METRICS)
    )
    shares = {"hota": hota["HOTA"], "det_a": hota["DetA"], "ass_a": hota["AssA"]}
    shares |= {"mota": clear["MOTA"], "idf1": identity["IDF1"]}
    return Scores(**{name: 100 * float(np.mean(share)) for name, share in shares.items()}, switches=int(clear["IDSW"]))


def switches(
    tracks: TrackTable, labels: LabelTable, scenery: LabelTable | None = None, excused: np.ndarray | None = None
) -> Iterator[Switch]:
    """The switches that CLEAR counts. TrackEval gives only their number, so this matches as it does."""
    latest: dict[int, int] = {}
    previous: dict[int, int] = {}  # in the frame before; those pairs are kept wherever they still overlap
    for frame, truths, reports, overlaps in _compare(Contest(tracks, labels, scenery, excused)):
        if not overlaps.size:
            continue
        held = np.array([previous.get(label, np.nan) for label in truths.tolist()])
        weights = (1000 * (held[:, None] == reports) + overlaps) * (overlaps >= MATCH_IOU - np.finfo(float).eps)
        pairs = zip(*linear_sum_assignment(-weights), strict=True)
        previous = {int(truths[row]): int(reports[column]) for row, column in pairs if weights[row, column]}
        for label, track_id in previous.items():
            if latest.get(label, track_id) != track_id:
                yield Switch(frame + 1, label, latest[label], track_id)
        latest |= previous


def _prepare(contest: Contest) -> dict[str, Any]:
    """What TrackEval's metrics take."""
    frames = list(_compare(contest))
    sides = _renumbered("gt", [frame.labels for frame in frames])
    sides |= _renumbered("tracker", [frame.tracks for frame in frames])
    return sides | {"num_timesteps": len(frames), "similarity_scores": [frame.overlaps for frame in frames]}


def _compare(contest: Contest) -> Iterator[_Compared]:
    tracks, labels, scenery, excused = contest
    scenery = scenery or select(labels, slice(0))
    frames = np.union1d(labels.frames, tracks.frames)  # The metrics ignore a frame that is empty on both sides.
    spans = (
        map(slice, np.searchsorted(table.frames, frames), np.searchsorted(table.frames, frames, "right"))
        for table in (labels, scenery, tracks)
    )
    for frame, label_rows, scenery_rows, track_rows in zip(frames.tolist(), *spans, strict=True):
        scored = labels.scored[label_rows]
        overlap = iou_matrix(
            np.vstack([labels.boxes[label_rows], scenery.boxes[scenery_rows]]), tracks.boxes[track_rows]
        )
        kept = np.ones(overlap.shape[1], bool) if excused is None else ~excused[track_rows]
        if not (scored.all() and kept.all()):
            close = np.where(overlap >= MATCH_IOU - np.finfo(float).eps, overlap, 0)
            rows, columns = linear_sum_assignment(-close)
            matched = close[rows, columns] > 0
            kept[columns[matched]] = ~np.isin(rows[matched], np.flatnonzero(~scored))
        overlap = overlap[: len(scored)][scored][:, kept]
        yield _Compared(frame, labels.ids[label_rows][scored], tracks.ids[track_rows][kept], overlap)


def _renumbered(side: str, ids_by_frame: list[np.ndarray]) -> dict[str, Any]:
    """One side's ids counted from 0 without gaps, and its totals."""
    every = np.concatenate([np.empty(0, int), *ids_by_frame])
    distinct = np.unique(every)
    renumbered = [np.searchsorted(distinct, ids) for ids in ids_by_frame]
    return {f"{side}_ids": renumbered, f"num_{side}_ids": len(distinct), f"num_{side}_dets": len(every)}


def iou_matrix(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(len(first), len(second)), in double precision so that a pair on a threshold falls as it does in TrackEval."""
    a, b = first.astype(float).T[:, :, None], second.astype(float).T[:, None, :]
    width, height = (np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2])).clip(0)
    union = (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - width * height
    return width * height / union.clip(np.finfo(float).eps)
