"""Stored weights rely on what each column means, so its values on one scene are pinned in columns.txt.

For a new column, add the line that the failing test prints.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from crossing import crossing

from transmot_ros.geometry.rectangle import RECTANGLE
from transmot_ros.model.config import ModelConfig
from transmot_ros.model.graphs import UNUSED, Graphs
from transmot_ros.tracking.graphs.schema import ARRAYS, every_column
from transmot_ros.tracking.settings import Settings

EVERY_COLUMN = every_column(RECTANGLE)
STRUCTURE = tuple(name for name in Graphs._fields if name not in ARRAYS)


def inputs(bare, columns):
    """Every value that the scene gives each column, by name."""
    run = bare(ModelConfig(columns=columns))
    for number, frame in enumerate(crossing()):
        birth_threshold = 1.0 if number < 4 else 0.6  # At first, every tracklet is tentative.
        run.settings = Settings(birth_threshold=birth_threshold, tau_M=0.9, rival_margin=0.5, min_score=0.25)
        run.step(*frame, depths=1e6 / np.ptp(frame[1][:, 1::2], axis=1) ** 2)
    joined = {kind: np.concatenate([getattr(graphs, kind) for graphs in run.graphs]) for kind in ARRAYS + STRUCTURE}
    values = {kind: joined[kind].ravel() for kind in STRUCTURE}
    for kind in ARRAYS:
        listed = getattr(columns, kind)
        rows = joined[kind].reshape(-1, len(listed))
        values |= {f"{kind}/{name}": column for name, column in zip(listed, rows.T, strict=True)}
    return values


@pytest.fixture(scope="module")
def values(bare):
    return inputs(bare, EVERY_COLUMN)


def summary(column):
    """The mean, the spread, and a sum that also changes if values move to other rows."""
    column = column.astype(float)
    return column.mean(), column.std(), column @ np.cos(np.arange(len(column))) / len(column) ** 0.5


def test_every_column_has_the_values_that_stored_weights_learnt_from(values):
    lines = map(str.split, Path(__file__).with_name("columns.txt").read_text(encoding="utf-8").splitlines())
    pinned = {name: tuple(map(float, numbers)) for name, *numbers in lines}
    found = {name: summary(column) for name, column in values.items()}
    changed = [name for name in found if found[name] != pytest.approx(pinned.get(name), abs=1e-4)]
    assert not changed, "\n".join(" ".join([name, *(f"{x:.5f}" for x in found[name])]) for name in changed)
    assert pinned.keys() == found.keys()


def test_every_named_column_is_filled(values):
    assert {name for name, column in values.items() if not column.any()} == {f"states/{UNUSED}", f"candidates/{UNUSED}"}


def test_a_network_gets_only_the_columns_that_it_lists_in_its_own_order(bare, values):
    columns = EVERY_COLUMN._replace(states=("is_virtual", "stream.step", "age"), candidates=("is_virtual", "score"))
    for name, column in inputs(bare, columns._replace(histories=("age", "state.iou"))).items():
        np.testing.assert_array_equal(column, values[name])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"pairs": ("is_real", "depth_gap")}, r"lacks \(pairs.depth_gap\): upgrade"),
        ({"box": ("x", "y")}, "of x y, not"),
    ],
)
def test_weights_for_other_columns_or_boxes_are_refused_by_name(bare, change, message):
    with pytest.raises(ValueError, match=message):
        bare(replace(ModelConfig(), columns=EVERY_COLUMN._replace(**change)))
