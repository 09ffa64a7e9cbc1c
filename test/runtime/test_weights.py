import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import save_file

from transmot_ros import Tracker
from transmot_ros.runtime.weights import FORMAT_VERSION, HEADER_KEY, SHIPPED
from transmot_ros.tracking.settings import Settings


@pytest.fixture
def mine(tmp_path):
    for suffix in (".safetensors", ".onnx"):
        shutil.copy(SHIPPED / f"default{suffix}", tmp_path / f"mine{suffix}")
    return tmp_path / "mine.safetensors"


def test_weights_load_from_a_path(mine):
    tracker = Tracker(weights=mine)
    assert (tracker.weights.name, tracker.weights.licence) == ("mine", "Apache-2.0")
    assert tracker.update([[0, 0, 40, 100]], [0.95]).ids.tolist() == [1]


@pytest.mark.parametrize(
    ("name", "licence"), [("default", "Apache-2.0"), ("simulated", "Apache-2.0"), ("research", "CC-BY-NC-SA-3.0")]
)
def test_shipped_weights_come_with_an_encoder_of_their_own_licence(name, licence):
    tracker = Tracker(weights=name)
    assert tracker.weights.licence == tracker.encoder_weights.licence == licence


def test_weights_of_an_unstated_licence_get_the_encoder_that_anyone_may_ship():
    assert Settings().encoder_for("unstated") == "appearance-drawn"


def test_missing_weights_are_named_beside_the_shipped_ones():
    with pytest.raises(FileNotFoundError, match=r"'defualt' are neither a file nor one of .*default"):
        Tracker(weights="defualt")


@pytest.mark.parametrize("suffix", [".safetensors", ".onnx"])
def test_a_truncated_file_is_refused(mine, suffix):
    path = mine.with_suffix(suffix)
    path.write_bytes(path.read_bytes()[:-1000])
    with pytest.raises(ValueError, match=f"mine{suffix} is damaged"):
        Tracker(weights=mine, device="cpu")


def test_an_export_of_other_weights_is_refused(mine):
    shutil.copy(SHIPPED / "research.onnx", mine.with_suffix(".onnx"))
    with pytest.raises(ValueError, match="exported from other weights"):
        Tracker(weights=mine, device="cpu")


def test_a_missing_export_is_named(mine):
    mine.with_suffix(".onnx").unlink()
    with pytest.raises(FileNotFoundError, match=r"mine\.onnx is missing"):
        Tracker(weights=mine, device="cpu")


def test_a_later_format_asks_for_an_upgrade(mine):
    save_file({"x": np.zeros(1)}, mine, {HEADER_KEY: json.dumps({"format_version": FORMAT_VERSION + 1})})
    with pytest.raises(ValueError, match="upgrade transmot_ros"):
        Tracker(weights=mine)


def test_an_encoder_is_not_taken_for_the_association_network():
    with pytest.raises(ValueError, match="not association weights"):
        Tracker(weights="appearance")
