import pytest

from transmot_ros import Tracker

BRIEFLY = ["--rounds", 1, "--samples", 100, "--device", "cpu"]


def test_fine_tuned_weights_track_and_keep_their_origins_licence(transmot, walk, tmp_path):
    out = tmp_path / "mine.safetensors"
    assert "round 1 of 1" in transmot("train", walk, "--from", "simulated", "--out", out, *BRIEFLY).out
    tracker = Tracker(weights=out)
    assert tracker.weights.licence == "Apache-2.0"
    assert tracker.update([[0, 0, 40, 90]], [0.95]).ids.tolist() == [1]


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
        (["--from", "nothing"], "neither a file nor"),
    ],
)
def test_wrong_options_are_named(transmot, tmp_path, options, message):
    assert message in transmot("train", "--out", tmp_path / "w.safetensors", *options, status=1).err


def test_a_sequence_without_labels_is_named(transmot, walk, tmp_path):
    (walk / "gt/gt.txt").unlink()
    assert "walk has no labels" in transmot("train", walk, "--out", tmp_path / "w.safetensors", status=1).err
