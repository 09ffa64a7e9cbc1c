from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from transmot_ros import Tracker, Tracker3D
from transmot_ros.training.new_columns import PAIR_LAYER

BRIEFLY = ["--rounds", 1, "--samples", 100, "--device", "cpu"]


def test_fine_tuned_weights_track_and_keep_their_origins_licence(transmot, walk, tmp_path):
    out = tmp_path / "mine.safetensors"
    assert "round 1 of 1" in transmot("train", walk, "--from", "simulated", "--out", out, *BRIEFLY).out
    tracker = Tracker(weights=out)
    assert tracker.weights.licence == "Apache-2.0"
    assert tracker.update([[0, 0, 40, 90]], [0.95]).ids.tolist() == [1]


def test_weights_of_release_1_learn_depth_and_nothing_else(transmot, tmp_path):
    old, out = Path(__file__).parents[1] / "model/format_1/simulated.safetensors", tmp_path / "deep.safetensors"
    transmot("train", "--from", old, "--depth-only", "--out", out, *BRIEFLY, "--samples", 400)
    before, after = load_file(old), load_file(out)
    new = np.s_[:, 31:36]
    assert after[PAIR_LAYER][new].any(axis=0).all()
    np.testing.assert_equal(after | {PAIR_LAYER: np.delete(after[PAIR_LAYER], new[1], axis=1)}, before)
    assert Tracker(weights=out).update([[0, 0, 40, 90]], [0.95], depths=[2.0]).ids.tolist() == [1]


def test_3d_weights_train_and_run(transmot, tmp_path):
    out = tmp_path / "lidar.safetensors"
    transmot("train", "--from", "default-3d", "--out", out, *BRIEFLY)
    assert Tracker3D(weights=out).update([[9, 0, 1, 4, 2, 2, 0]], [0.95]).ids.tolist() == [1]


def test_the_paper_preset_trains_and_runs(transmot, walk, tmp_path):
    out = tmp_path / "paper.safetensors"
    transmot("train", walk, "--preset", "paper", "--model", "width=16", "--out", out, *BRIEFLY)
    tracker = Tracker(weights=out)
    assert (tracker.weights.config["width"], tracker.weights.config["heads"]) == (16, 8)
    assert tracker.update([[0, 0, 40, 90], [99, 0, 140, 90]], [0.95, 0.3]).detection_index.tolist() == [0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--preset", "big"], "must be one of default, paper"),
        (["--model", "width=33"], "multiple of heads"),
        (["--model", "depth=3"], "--model takes width"),
        (["--from", "default", "--preset", "paper"], "neither --preset nor --model"),
        (["--from", "default", "--3d"], "from other 3D weights alone"),
        (["--depth-only"], "needs --from"),
        (["--from", "nothing"], "neither a file nor"),
    ],
)
def test_wrong_options_are_named(transmot, tmp_path, options, message):
    assert message in transmot("train", "--out", tmp_path / "w.safetensors", *options, status=1).err


def test_a_sequence_without_labels_is_named(transmot, walk, tmp_path):
    (walk / "gt/gt.txt").unlink()
    assert "walk has no labels" in transmot("train", walk, "--out", tmp_path / "w.safetensors", status=1).err
