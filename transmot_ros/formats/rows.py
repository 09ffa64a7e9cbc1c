"""Text files of detections, labels and results as tables of boxes, and MOTChallenge's files from such tables."""

import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from transmot_ros.formats.kitti_camera import from_camera
from transmot_ros.formats.layouts import (
    AB3DMOT,
    CENTRE_AND_SIZE,
    CORNER_AND_SIZE,
    CORNERS,
    CUBOID_CENTRE_AND_SIZE,
    KITTI,
    KITTI_CUBOID,
    MOT,
    MOT_ROW,
)
from transmot_ros.formats.sequence import DetectionTable, LabelTable, MeasuredDetections, TrackTable, select
from transmot_ros.formats.tables import Table, read_table
from transmot_ros.runtime.output import atomic
from transmot_ros.stream.codecs.message import CUBOID_SIZE

MAX_FRAMES = 10_000_000  # four days at 30 Hz; a larger number is a timestamp in the frame column
MAX_PERIOD = 4.0  # Estimate: frames that seem to be more seconds apart than this are timed in milliseconds.
PEDESTRIAN = 1
DISTRACTOR = 8
OCCLUDER = 9
IGNORED_CLASSES = (2, 7, DISTRACTOR, 12)  # person on a vehicle, static person, distractor, reflection
AB3DMOT_CLASSES = {1: "Pedestrian", 2: "Car", 3: "Cyclist"}  # for KITTI; it numbers nuScenes' otherwise
# `--format csv` puts an apostrophe wherever a spreadsheet would take a class name for a formula.
FORMULA_START = re.compile(r"""(?:^|(?<=;))(?='*[ "]*[-+=@])""")
_APOSTROPHE = re.compile(FORMULA_START.pattern.replace("(?='*", "'(?='*"))


def read_detections(path: Path, length: int | None = None) -> DetectionTable:
    """A file's detections, for a sequence of `length` frames."""
    return detections_in(read_detection_rows(path, length))


def read_detection_rows(path: Path, length: int | None = None) -> Table:
    """Without the rows that mark where KITTI has no labels, which are no objects."""
    table = read_rows(path, length, from_zero=True)
    return table.rows(table["class"] != "DontCare") if table.layout == KITTI else table


def read_rows(path: Path, length: int | None = None, *, from_zero: bool = False) -> Table:
    """The rows sorted by frame, with frames as indices from 0. With `from_zero`, the file may count from 0 too."""
    table = read_table(path)
    table = table.rows(np.argsort(table["frame"], kind="stable"))
    numbers = table["frame"]
    first = 0 if table.layout in (KITTI, AB3DMOT) or (from_zero and 0 in numbers[:1]) else 1
    counting = f"{first}, {first + 1}, {first + 2}"
    table.require(_whole(numbers) & (numbers >= first), "frame", f"the frame is {{}}, but frames count {counting}")
    table.require(numbers <= MAX_FRAMES, "frame", f"frame {{}} is past the limit of {MAX_FRAMES:,}")
    if length is not None:
        problem = f"frame {{}} is past the sequence's {length} frames, which count {counting}"
        table.require(numbers < length + first, "frame", problem)
    return replace(table, columns=table.columns | {"frame": numbers.astype(int) - first})


def detections_in(table: Table, *, prefer_3d: bool = False) -> DetectionTable:
    """KITTI's rows may have both a 2D and a 3D box, and `prefer_3d` chooses."""
    if table.layout == MOT:
        _refuse_other_layouts(table)
    scores, classes, boxes = table.get("score", 1.0), classes_in(table), boxes_in(table, prefer_3d=prefer_3d)
    table.require(np.isfinite(scores), "score", "the score is {}")
    if (scores == -1).all():  # the formats' way to say that there are none
        scores = np.ones_like(scores)
    if boxes.shape[1] == CUBOID_SIZE:
        return DetectionTable(table["frame"], boxes, scores, classes)  # `Tracker3D` takes logits as they are.
    columns = table["frame"], boxes, _as_probabilities(scores, table), classes
    if not any(name in table for name in ("angle", "degrees", "depth")):
        return DetectionTable(*columns)
    return MeasuredDetections(*columns, _angles(table), table.get("depth", np.nan))


def stamps_in(table: Table, length: int) -> np.ndarray | None:
    """Each frame's seconds, if the file has a column of them. Frames without rows are spaced evenly."""
    frames, firsts = np.unique(table["frame"], return_index=True)
    times = table.get("time", np.nan)[firsts]
    if len(frames) < 2 or not (np.diff(times) > 0).all():
        return None
    period = (times[-1] - times[0]) / (frames[-1] - frames[0])
    if not period < MAX_PERIOD:
        return None
    every = np.arange(length)
    return np.round(np.interp(every, frames, times) + period * (every - every.clip(frames[0], frames[-1])), 9)


def boxes_in(table: Table, *, prefer_3d: bool = False) -> np.ndarray:
    """(rows, 4) as x1 y1 x2 y2, or (rows, 7) as `Tracker3D` takes them."""
    if table.layout in (KITTI, AB3DMOT):
        has_2d = (table["right"] > table["left"]).any()
        has_3d = ((table["kitti_height"] > 0) & (table["kitti_z"] > -1000)).any()
        if has_3d and (prefer_3d or not has_2d):
            return from_camera(np.column_stack([table[name] for name in KITTI_CUBOID]))
    if all(name in table for name in CUBOID_CENTRE_AND_SIZE):
        return np.column_stack([table.finite(*CUBOID_CENTRE_AND_SIZE), _angles(table)])
    if all(name in table for name in CORNERS):
        return table.finite(*CORNERS)
    if all(name in table for name in CORNER_AND_SIZE):
        corner, size = np.hsplit(table.finite(*CORNER_AND_SIZE), 2)
        return np.hstack([corner, corner + size])
    centre, size = np.hsplit(table.finite(*CENTRE_AND_SIZE), 2)
    return np.hstack([centre - size / 2, centre + size / 2])


def classes_in(table: Table) -> np.ndarray:
    """Integers, with -1 for none, if every class is one; otherwise names."""
    names, codes = np.unique(table.get("class", ""), return_inverse=True)
    try:
        numbers = np.array([name or -1 for name in names.tolist()], float)
    except ValueError:
        return np.array([_APOSTROPHE.sub("", name) for name in names.tolist()])[codes]
    has_world_coordinates = table.layout == MOT and "tenth" in table and not _whole(table["visibility"]).all()  # MOT15
    if table.layout == MOT and (has_world_coordinates or not _whole(numbers).all()):
        return np.full(len(codes), -1)
    if not _whole(numbers).all():
        return names[codes]
    if table.layout == AB3DMOT and set(numbers) <= AB3DMOT_CLASSES.keys():
        return np.array([AB3DMOT_CLASSES[number] for number in numbers])[codes]
    return numbers.astype(int)[codes]


def labels_in(
    table: Table, ignored_classes: tuple[int, ...] = IGNORED_CLASSES, *, pedestrians_only: bool = False
) -> tuple[LabelTable, LabelTable, np.ndarray]:
    """Rows of frame, id, box, scored, class and visibility, as labels, scenery, and each label's class.

    MOTChallenge's own files flag only pedestrians as scored. In other files, every class is an object.
    """
    ids, boxes, classes = ids_in(table), boxes_in(table), classes_in(table)
    visibility = table.get("visibility", 1.0)
    if table.layout == MOT and "tenth" in table:  # MOT15's ten columns end in world coordinates.
        classes, visibility = np.full(len(ids), -1), np.ones(len(ids))
    scored = (table["scored"] if "scored" in table else table.get("score", 1.0)) != 0
    is_pedestrian = _is_among(classes, (PEDESTRIAN, -1))
    if pedestrians_only or is_pedestrian[scored].all():
        scored &= is_pedestrian
        real = scored | _is_among(classes, ignored_classes)
    else:
        real = np.ones(len(ids), bool)
    labels = LabelTable(table["frame"], boxes, ids, scored, np.where(visibility >= 0, visibility, 1.0))
    return select(labels, real), select(labels, ~real), classes[real]


def read_tracks(path: Path, length: int | None = None) -> TrackTable:
    """A result file: rows of frame, id, left, top, width, height and perhaps score; or KITTI's; or with a header."""
    table = read_rows(path, length)
    classes = classes_in(table) if "class" in table else None
    return TrackTable(table["frame"], boxes_in(table), ids_in(table), table.get("score", 1.0), classes, _angles(table))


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


def ids_in(table: Table) -> np.ndarray:
    table.require(_whole(table["id"]), "id", "the id is {}, not a whole number")
    ids = table["id"].astype(int)
    # KITTI scores each class alone, so trackers that are run for each class may use an id twice.
    kinds = np.unique(table["class"], return_inverse=True)[1] if table.layout == KITTI else np.zeros_like(ids)
    keys = np.array([ids, kinds, table["frame"]])
    order = np.lexsort(keys)
    first = np.ones(len(ids), bool)
    first[order[1:]] = np.diff(keys[:, order]).any(axis=0)
    table.require(first, "id", "id {} appears twice in one frame")
    return ids


def decimals_for(boxes: np.ndarray) -> int:
    """Two for 2D boxes in pixels, and enough to lose nothing of those that are measured in a larger unit."""
    side = np.median(boxes[:, 2:] - boxes[:, :2]) if len(boxes) else 0
    return 5 + math.ceil(-math.log10(side)) if 1e-9 < side < 2 else 2


def _refuse_other_layouts(table: Table) -> None:
    """Without a header, rows of other numbers would pass for MOTChallenge's and be misread."""
    advice = "If the columns are not " + MOT_ROW + ", add a header such as frame,x1,y1,x2,y2,score,class"
    if "score" not in table:
        raise ValueError(f"{table.path}, line {table.lines.min()}: 6 columns are too few. {advice}")
    ids, left, top, width, height = (table[name] for name in ("id", *CORNER_AND_SIZE))
    table.require(_whole(ids), "id", "the id is {}. " + advice)
    if not len(ids) or (ids == -1).all():
        return
    is_repeated = len(np.unique([table["frame"], ids], axis=1).T) < len(ids)
    if (is_repeated and (width > left).all() and (height > top).all()) or (height.max() <= 1 and width.min() > 2):
        table.require(ids == -1, "id", "the id is {}, and the boxes look like two corners. " + advice)


def _angles(table: Table) -> np.ndarray:
    """Radians. An empty cell stands for an upright box."""
    if "degrees" in table:
        return np.radians(np.nan_to_num(table["degrees"]))
    angles = np.nan_to_num(table.get("angle", 0.0))
    table.require(
        np.abs(angles) < 2.001 * np.pi, "angle", "the angle is {} radians; call the column angle_deg for degrees"
    )
    return angles


def _is_among(classes: np.ndarray, numbers: tuple[int, ...]) -> np.ndarray:
    """Classes may be numbers, or text that spells them."""
    return np.isin(classes, np.array(numbers, str if classes.dtype.kind == "U" else int))


def _whole(values: np.ndarray) -> np.ndarray:
    return (np.abs(values) < 2**53) & (values == np.round(values))


def _as_probabilities(scores: np.ndarray, table: Table) -> np.ndarray:
    """Scores from 0 to 1, in the order of a file's own, whatever its detector's scale."""
    is_probability = (scores >= 0) & (scores <= 1.001)  # Rounding may take a probability just over 1.
    if is_probability.all():
        return scores.clip(max=1)
    # Scores on another scale run on past 0 or 1, whereas strays are few or stand apart.
    stands_apart = np.abs(scores[~is_probability] - 0.5).min() > 1
    if is_probability.mean() >= (0.5 if stands_apart else 0.9):
        table.require(is_probability, "score", "the score is {}, where most lie between 0 and 1")
    # The bound of 20 was chosen by judgement: a logit that high would mean a probability within 2e-9 of 1.
    if scores.max() > 20 and scores.min() >= -1:  # percentages, and MOT15's ACF
        return (scores / 100).clip(0, 1)
    return 0.5 + 0.5 * np.tanh(scores / 2)  # margins or logits, such as DPM's


def _write(path: Path, frames: np.ndarray, ids: np.ndarray, boxes: np.ndarray, rest: list, rest_format: str) -> None:
    rows = np.column_stack([frames + 1, ids, boxes[:, :2], boxes[:, 2:] - boxes[:, :2], *rest])
    decimals = decimals_for(boxes)
    # A box that went through a message's centre and size must not be written as -0.00.
    rows = rows.round(decimals + 6) + 0.0
    with atomic(path) as draft:
        np.savetxt(draft, rows, fmt="%d,%d," + f"%.{decimals}f," * 4 + rest_format)
