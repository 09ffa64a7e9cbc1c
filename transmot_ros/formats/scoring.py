"""HOTA, MOTA and IDF1 by TrackEval's metrics and MOTChallenge's rules, on results in memory."""

from collections.abc import Iterable
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from transmot_ros.formats.sequence import LabelTable, Sequence, TrackTable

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


Evaluation = list[dict[str, Any]]  # each TrackEval metric's counts for one sequence


def score(runs: Iterable[tuple[Sequence, TrackTable]]) -> Scores:
    """The scores of several sequences' results, taken together as MOTChallenge does."""
    evaluations = []
    for sequence, tracks in runs:
        if sequence.labels is None:
            raise ValueError(f"{sequence.name} has no labels to score against")
        evaluations.append(evaluate(tracks, sequence.labels, sequence.scenery))
    return combine(evaluations)


def evaluate(tracks: TrackTable, labels: LabelTable, scenery: LabelTable | None = None) -> Evaluation:
    """One sequence's counts, for `combine`."""
    data = _prepare(tracks, labels, scenery)
    return [metric.eval_sequence(data) for metric in _METRICS]


def combine(evaluations: list[Evaluation]) -> Scores:
    hota, clear, identity = (
        metric.combine_sequences({number: evaluation[index] for number, evaluation in enumerate(evaluations)})
        for index, metric in enumerate(_METRICS)
    )
    shares = {"hota": hota["HOTA"], "det_a": hota["DetA"], "ass_a": hota["AssA"]}
    shares |= {"mota": clear["MOTA"], "idf1": identity["IDF1"]}
    return Scores(**{name: 100 * float(np.mean(share)) for name, share in shares.items()}, switches=int(clear["IDSW"]))


def _prepare(tracks: TrackTable, labels: LabelTable, scenery: LabelTable | None) -> dict[str, Any]:
    """What TrackEval's metrics take: scored labels, and the tracks that do not sit on an ignored object."""
    scenery = scenery or LabelTable(*(column[:0] for column in vars(labels).values()))
    frames = np.union1d(labels.frames, tracks.frames)  # The metrics ignore a frame that is empty on both sides.
    spans = (
        map(slice, np.searchsorted(table.frames, frames), np.searchsorted(table.frames, frames, "right"))
        for table in (labels, scenery, tracks)
    )
    truths, reports, overlaps = [], [], []
    for label_rows, scenery_rows, track_rows in zip(*spans, strict=True):
        scored = labels.scored[label_rows]
        overlap = _iou(np.vstack([labels.boxes[label_rows], scenery.boxes[scenery_rows]]), tracks.boxes[track_rows])
        kept = np.ones(overlap.shape[1], bool)
        if not scored.all():
            close = np.where(overlap >= MATCH_IOU - np.finfo(float).eps, overlap, 0)
            rows, columns = linear_sum_assignment(-close)
            kept[columns[(close[rows, columns] > 0) & np.isin(rows, np.flatnonzero(~scored))]] = False
        truths.append(labels.ids[label_rows][scored])
        reports.append(tracks.ids[track_rows][kept])
        overlaps.append(overlap[: len(scored)][scored][:, kept])
    sides = _renumbered("gt", truths) | _renumbered("tracker", reports)
    return sides | {"num_timesteps": len(frames), "similarity_scores": overlaps}


def _renumbered(side: str, ids_by_frame: list[np.ndarray]) -> dict[str, Any]:
    """One side's ids counted from 0 without gaps, and its totals."""
    every = np.concatenate([np.empty(0, int), *ids_by_frame])
    distinct = np.unique(every)
    renumbered = [np.searchsorted(distinct, ids) for ids in ids_by_frame]
    return {f"{side}_ids": renumbered, f"num_{side}_ids": len(distinct), f"num_{side}_dets": len(every)}


def _iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(len(first), len(second)), in double precision so that a pair on a threshold falls as it does in TrackEval."""
    a, b = first.astype(float).T[:, :, None], second.astype(float).T[:, None, :]
    width, height = (np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2])).clip(0)
    union = (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - width * height
    return width * height / union.clip(np.finfo(float).eps)
