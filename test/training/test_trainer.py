from dataclasses import replace

import pytest

from transmot_ros import Tracker
from transmot_ros.formats.results import track_sequence
from transmot_ros.formats.scoring import score
from transmot_ros.geometry.rectangle import RECTANGLE
from transmot_ros.model.config import PRESETS
from transmot_ros.tracking.graphs.schema import with_columns
from transmot_ros.training import trainer
from transmot_ros.training.simulator import simulate
from transmot_ros.training.trainer import Plan, Trainer

CONFIG = with_columns(PRESETS["default"], RECTANGLE)
PLAN = Plan(CONFIG, (), 1.0, None, None, rounds=2, samples=1200, learning_rate=4e-3, seed=0)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    out = tmp_path_factory.mktemp("trained") / "whole.safetensors"
    return out, list(Trainer(PLAN, out, "test", "cpu").run())


def test_a_short_run_from_scratch_learns_to_track(trained):
    out, losses = trained
    scene = simulate(1, "walkers", rate=15)
    assert losses[1] < losses[0]
    ours, shipped = (score([(scene, track_sequence(Tracker(weights=name), scene))]).hota for name in (out, "default"))
    assert ours > 0.8 * shipped


def test_an_interrupted_run_resumes_to_the_same_weights(trained, tmp_path):
    out = tmp_path / "halves.safetensors"
    next(Trainer(PLAN, out, "test", "cpu").run())
    with pytest.raises(ValueError, match="other options"):
        Trainer(replace(PLAN, seed=1), out, "test", "cpu")
    assert list(Trainer(PLAN, out, "test", "cpu").run()) == trained[1][1:]
    assert out.read_bytes() == trained[0].read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["halves.onnx", "halves.safetensors"]


def test_finished_weights_are_not_overwritten(trained):
    with pytest.raises(FileExistsError, match="exists"):
        Trainer(PLAN, trained[0], "test", "cpu")


def test_the_count_of_processes_does_not_change_the_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "SHARD", 100)
    files = [tmp_path / f"{jobs}.safetensors" for jobs in (1, 2)]
    for jobs, out in enumerate(files, 1):
        list(Trainer(replace(PLAN, rounds=1, samples=200), out, "test", "cpu", jobs).run())
    assert files[0].read_bytes() == files[1].read_bytes()
