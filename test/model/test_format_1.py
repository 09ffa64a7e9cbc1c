"""The files in format_1/ were written by release 1: two that it shipped, and two brief runs of other presets."""

from pathlib import Path

import numpy as np
import pytest
from crossing import crossing

from transmot_ros import Tracker
from transmot_ros.training.simulator import demo_scene, render
from transmot_ros.vision.appearance import Appearance

FILES = Path(__file__).with_name("format_1")


@pytest.mark.parametrize(
    ("name", "boxes", "ids", "total"),
    [("simulated", 356, 6, 491612.6), ("paper", 328, 11, 451012.5), ("visual", 353, 6, 485047.6)],
)
def test_the_tracks_are_those_that_release_1_gave(name, boxes, ids, total):
    tracker = Tracker(weights=FILES / f"{name}.safetensors", device="cpu")
    frames = [tracker.update(*seen, stamp=stamp, embeddings=embeddings) for stamp, *seen, embeddings in crossing()]
    found = np.concatenate([np.column_stack([tracks.ids, tracks.boxes]) for tracks in frames])
    assert tracker.weights.version == 1
    assert (len(found), found[:, 0].max(), found[:, 1:].sum()) == (boxes, ids, pytest.approx(total, abs=0.5))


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
