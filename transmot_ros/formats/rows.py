"""What the columns of MOTChallenge's detection, label and result files mean."""

from pathlib import Path

import numpy as np

from transmot_ros.formats.sequence import DetectionTable, LabelTable, TrackTable
from transmot_ros.formats.tables import Table, read_table
from transmot_ros.runtime.output import atomic

MAX_FRAMES = 10_000_000  # four days at 30 Hz; a larger number is a timestamp in the frame column
PEDESTRIAN = 1
DISTRACTOR = 8
OCCLUDER = 9
IGNORED_CLASSES = (2, 7, DISTRACTOR, 12)  # person on a vehicle, static person, distractor, reflection


def read_detections(path: Path, length: int | None = None) -> DetectionTable:
    """Rows of frame, id, left, top, width, height, score and perhaps class, for a sequence of `length` frames."""
    table, frames, boxes = _read(path, 7, length)
    table.require(np.isfinite(table.values[:, 6]), 6, "the score is {}")
    rest = table.values[:, 7:]
    # MOT15 keeps world coordinates in columns 8 to 10.
    has_classes = rest.size > 0 and _whole(rest[:, 0]).all() and (rest.shape[1] < 3 or _whole(rest[:, 1]).all())
    classes = rest[:, 0].astype(int) if has_classes else np.full(len(frames), -1)
    return DetectionTable(frames, boxes, _as_probabilities(table.values[:, 6]), classes)


def read_labels(
    path: Path, length: int | None = None, ignored_classes: tuple[int, ...] = IGNORED_CLASSES
) -> tuple[LabelTable, LabelTable]:
    """Rows of frame, id, left, top, width, height, scored, class and visibility, as labels and scenery."""
    table, frames, boxes = _read(path, 6, length)
    ids, columns = _ids(table), table.values.shape[1]
    flags, classes, visibility = (
        # MOT15's ten columns end in world coordinates.
        table.values[:, column] if column < columns and (column == 6 or columns < 10) else np.ones(len(ids))
        for column in (6, 7, 8)
    )
    scored = (flags != 0) & np.isin(classes, (PEDESTRIAN, -1))
    real = scored | np.isin(classes, ignored_classes)
    visibility = np.where(visibility >= 0, visibility, 1.0)
    labels, scenery = (LabelTable(frames[k], boxes[k], ids[k], scored[k], visibility[k]) for k in (real, ~real))
    return labels, scenery


def read_tracks(path: Path, length: int | None = None) -> TrackTable:
    """A result file: rows of frame, id, left, top, width, height and perhaps score."""
    table, frames, boxes = _read(path, 6, length)
    scores = table.values[:, 6] if table.values.shape[1] > 6 else np.ones(len(frames))
    return TrackTable(frames, boxes, _ids(table), scores)


def write_detections(detections: DetectionTable, path: Path) -> None:
    ids = np.full(len(detections.frames), -1)
    _write(path, detections.frames, ids, detections.boxes, [detections.scores, detections.classes], "%.4g,%d,-1,-1")


def write_labels(labels: LabelTable, scenery: LabelTable | None, path: Path) -> None:
    tables = [labels] if scenery is None else [labels, scenery]
    frames, boxes, ids, scored, visibility = map(np.concatenate, zip(*(vars(t).values() for t in tables), strict=True))
    classes = np.where(scored, PEDESTRIAN, DISTRACTOR)
    classes[len(labels.ids) :] = OCCLUDER
    _write(path, frames, ids, boxes, [scored, classes, visibility], "%d,%d,%.3g")


def write_tracks(tracks: TrackTable, path: Path) -> None:
    # The class is left out, because TrackEval refuses every class but pedestrian.
    _write(path, tracks.frames, tracks.ids, tracks.boxes, [tracks.scores], "%.4g,-1,-1,-1")


def _read(path: Path, min_columns: int, length: int | None) -> tuple[Table, np.ndarray, np.ndarray]:
    """The rows sorted by frame, their frame indices from 0, and their boxes as x1 y1 x2 y2."""
    table = read_table(path, min_columns)
    order = np.argsort(table.values[:, 0], kind="stable")
    table = Table(path, table.values[order], table.lines[order])
    numbers = table.values[:, 0]
    table.require(_whole(numbers) & (numbers >= 1), 0, "the frame is {}, but frames count 1, 2, 3")
    table.require(numbers <= MAX_FRAMES, 0, f"frame {{}} is past the limit of {MAX_FRAMES:,}")
    if length is not None:
        table.require(numbers <= length, 0, f"frame {{}} is past the sequence's {length} frames")
    for column, name in enumerate(["left", "top", "width", "height"], 2):
        table.require(np.isfinite(table.values[:, column]), column, f"the box's {name} is {{}}")
    corner, size = table.values[:, 2:4], table.values[:, 4:6]
    return table, numbers.astype(int) - 1, np.hstack([corner, corner + size])


def _ids(table: Table) -> np.ndarray:
    table.require(_whole(table.values[:, 1]), 1, "the id is {}, not a whole number")
    frames, ids = table.values[:, :2].astype(int).T
    order = np.lexsort((ids, frames))
    first = np.ones(len(ids), bool)
    first[order[1:]] = (np.diff(frames[order]) != 0) | (np.diff(ids[order]) != 0)
    table.require(first, 1, "id {} appears twice in one frame")
    return ids


def _whole(values: np.ndarray) -> np.ndarray:
    return (np.abs(values) < 2**53) & (values == np.round(values))


def _as_probabilities(scores: np.ndarray) -> np.ndarray:
    """Scores from 0 to 1, in the order of a file's own, whatever its detector's scale."""
    if ((scores >= 0) & (scores <= 1.001)).all():  # Rounding may take a probability just over 1.
        return scores.clip(max=1)
    if (scores == -1).all():  # the format's way to say that there are none
        return np.ones_like(scores)
    # The bound of 20 was chosen by judgement: a logit that high would mean a probability within 2e-9 of 1.
    if scores.max() > 20 and scores.min() >= -1:  # percentages, and MOT15's ACF
        return (scores / 100).clip(0, 1)
    return 0.5 + 0.5 * np.tanh(scores / 2)  # margins or logits, such as DPM's


def _write(path: Path, frames: np.ndarray, ids: np.ndarray, boxes: np.ndarray, rest: list, rest_format: str) -> None:
    rows = np.column_stack([frames + 1, ids, boxes[:, :2], boxes[:, 2:] - boxes[:, :2], *rest])
    rows = rows.round(8) + 0.0  # so that a box that went through a message's centre and size is not written as -0.00
    with atomic(path) as draft:
        np.savetxt(draft, rows, fmt="%d,%d,%.2f,%.2f,%.2f,%.2f," + rest_format)
