"""The name of every column that a network can read. `features.py` defines them.

A weights file lists the columns that it reads, so a new column leaves older weights as they were. Give a new meaning
a new name.
"""

import dataclasses
import functools
from collections.abc import Iterable

import numpy as np

from transmot_ros.geometry.base import Geometry
from transmot_ros.geometry.cuboid import CUBOID
from transmot_ros.geometry.rectangle import RECTANGLE
from transmot_ros.model.config import Columns, ModelConfig
from transmot_ros.model.graphs import COORDINATES, NODE_KINDS, PAIR_KINDS, UNUSED, VISUAL

Group = tuple[str, "Fields"]  # Its columns are named `group.column`.
Fields = Iterable[str | Group]

ARRAYS = Columns._fields[1:]
STREAM = ("stream", ("step", "newness", "mean_score", "innovation", "miss_rate", "low_score", "weak_share", "boxes"))
PLACEMENT = ("placement", ("aspect", "side_gap", "end_gap"))
APPEARANCE = ("appearance", ("separability", "similarity", "log_odds"))
DEPTH = ("depth", ("agreement", "nearer", "further", "nearer_if_covered", "sure_gap"))
DEPTH_COLUMNS = tuple(f"depth.{name}" for name in DEPTH[1])
# The paper's node features come last: only a network that asks for them reads them.
OPTIONAL: Fields = (("coordinates", ("left", "top", "right", "bottom")), *VISUAL, UNUSED)
# Only stored weights read these. A rank calls the weakest real object junk, and an aspect ratio favours people.
RETIRED = ("score_rank", "score_range", "placement.aspect", UNUSED)


@functools.cache
def record_type(geometry: Geometry) -> np.dtype:
    """Every column, as a float32 field, under the name of its array in `Graphs`."""
    comparison = (*geometry.OFFSETS, "top", "bottom", "iou")
    tracklet = (
        *("is_tentative", "hits", "hit_streak", "misses", "unseen"),
        *("velocity_x", "velocity_y", "innovation_x", "innovation_size", "mean_score"),
        *("occluder_iou", "covered", "hidden"),
        ("steady", geometry.OFFSETS),
        *("speed", "innovation_y", "persistence"),
    )
    state = (
        "age",
        ("offset", geometry.OFFSETS),
        "score",
        "score_rank",
        "confidence",
        "covered",
        "hidden",
        "similarity",
        "is_newest",
    )
    scores = (
        "score",
        "score_rank",
        "score_deficit",
        "score_above_mean",
        "score_range",
        "top_score",
        "confidence",
        "certainty",
        "class_score",
    )
    overlaps = (
        "covered",
        "hidden",
        "duplicate_iou",
        "matched_iou",
        "inside_matched",
        "other_class_iou",
        "other_class_confidence",
    )
    pair = (
        ("prediction", comparison),
        *("left", "right", "mahalanobis_x", "mahalanobis_y"),
        *("relative_error_x", "relative_error_y", "relative_error_height", "deviation_x"),
        *("class_differs", "score_change", "is_tentative"),
        ("steady", comparison),
        *("distance", "speed_ratio", "heading"),
    )
    arrays: dict[str, Fields] = {
        "states": (*NODE_KINDS, ("tracklet", tracklet), *state, PLACEMENT, STREAM, *OPTIONAL),
        "candidates": (*NODE_KINDS, *scores, PLACEMENT, STREAM, *overlaps, *OPTIONAL),
        "pairs": (*PAIR_KINDS, APPEARANCE, *pair, DEPTH),
        "histories": (("state", comparison), ("extrapolated", ("x", "y", "iou")), "speed_x", "speed_y", "age"),
    }
    return _record(arrays.items())


def every_column(geometry: Geometry) -> Columns:
    record = record_type(geometry)
    return Columns(geometry.NUMBERS[: geometry.GIVEN], *(_names(record[array]) for array in ARRAYS))


def with_columns(config: ModelConfig, geometry: Geometry) -> ModelConfig:
    """The configuration of a new network, which reads every column of the kinds that it asks for."""

    def is_read(name: str) -> bool:
        if name in VISUAL:
            return config.visual_nodes
        if name in DEPTH_COLUMNS and geometry == CUBOID:
            return False
        if name in COORDINATES:
            return not config.relative_inputs
        return name in NODE_KINDS + PAIR_KINDS or (config.relative_inputs and name not in RETIRED)

    box, *arrays = every_column(geometry)
    return dataclasses.replace(config, columns=Columns(box, *(tuple(filter(is_read, names)) for names in arrays)))


def geometry_of(config: ModelConfig) -> Geometry:
    """The shape of box that a network is for."""
    return CUBOID if config.columns.box == CUBOID.NUMBERS else RECTANGLE


def places_of(columns: Columns, geometry: Geometry) -> list[np.ndarray]:
    """For each of `ARRAYS`, where its listed columns lie among the numbers of a `record_type`."""
    if columns.box != (box := every_column(geometry).box):
        raise ValueError(f"the weights are for boxes of {' '.join(columns.box)}, not {' '.join(box)}")
    places = {name: place for place, name in enumerate(_names(record_type(geometry)))}
    listed = [[f"{array}.{name}" for name in getattr(columns, array)] for array in ARRAYS]
    if unknown := [name for names in listed for name in names if name not in places]:
        raise ValueError(f"the weights read columns that this version lacks ({', '.join(unknown)}): upgrade it")
    return [np.array([places[name] for name in names], np.uint32) for names in listed]


def _names(record: np.dtype) -> tuple[str, ...]:
    """A record's columns, in the order of their memory."""
    flat: list[str] = []
    for name in record.names or ():
        flat += [f"{name}.{inner}" for inner in _names(record[name])] or [name]
    return tuple(flat)


def _record(fields: Fields) -> np.dtype:
    return np.dtype([(field, "f4") if isinstance(field, str) else (field[0], _record(field[1])) for field in fields])
