"""The files in format_1/ were written by release 1: two that it shipped, and two brief runs of other presets."""

import hashlib
from pathlib import Path

import numpy as np
import pytest
from crossing import crossing

from transmot_ros import Tracker
from transmot_ros.model.config import KIND, ModelConfig
from transmot_ros.runtime.weights import open_weights
from transmot_ros.training.simulator import demo_scene, render
from transmot_ros.vision.appearance import Appearance

FILES = Path(__file__).with_name("format_1")


@pytest.mark.parametrize(("name", "boxes", "ids"), [("simulated", 356, 6), ("paper", 328, 11), ("visual", 353, 6)])
def test_the_weights_track_as_well_as_they_did_in_release_1(name, boxes, ids):
    """`boxes` and `ids` are how many release 1 reported for the six things."""
    tracker = Tracker(weights=FILES / f"{name}.safetensors", device="cpu")
    frames = [tracker.update(*seen, stamp=stamp, embeddings=embeddings) for stamp, *seen, embeddings in crossing()]
    found = np.concatenate([tracks.ids for tracks in frames])
    assert tracker.weights.version == 1
    assert len(found) == pytest.approx(boxes, rel=0.02) and found.max() <= ids


def test_the_columns_are_those_that_release_1_stored_in_that_order():
    columns = ModelConfig.of(open_weights(FILES / "simulated.safetensors", KIND)).columns
    assert list(map(len, columns)) == [4, 37, 20, 31, 12]
    assert hashlib.sha256(repr(tuple(columns)).encode()).hexdigest()[:12] == "a8aa72edb5d6"


def test_the_papers_cascade_is_a_default_that_the_user_can_change():
    paper = FILES / "paper.safetensors"
    settings = Tracker(weights=paper).settings
    assert (settings.camera_motion, settings.rival_margin) == (False, 0)

    def ids_after_a_jolt(**settings):
        tracker = Tracker(weights=paper, association="iou", **settings)
        for frame in range(10):
            corners = np.arange(8)[:, None] * [200, 0] + 45 * (frame == 9) * np.array([1, 0])
            tracks = tracker.update(np.hstack([corners, np.add(corners, [60, 150])]))
        return tracks.ids.max()

    assert ids_after_a_jolt(camera_motion=True) == 8 < ids_after_a_jolt()


def test_an_encoder_opens_and_tells_two_crops_apart():
    encoder, image = Appearance(FILES / "appearance-drawn.safetensors"), next(iter(render(demo_scene())))
    first, shifted, other = encoder.embed(image, [[0, 0, 1280, 720], [4, 2, 1280, 720], [600, 400, 700, 700]])
    assert encoder.weights.version == 1
    assert first @ shifted > 0.9 > first @ other
