"""HOTA must not fall by a point. When a change raises it, raise the figure."""

from pathlib import Path

import pytest

from transmot_ros import Tracker, Tracker3D
from transmot_ros.formats import kitti, kitti_results, suites
from transmot_ros.formats.motchallenge import find_sequences, read_sequence
from transmot_ros.formats.results import track_sequence
from transmot_ros.formats.scoring import score
from transmot_ros.training.simulator import KINDS, simulate

VAL = Path(__file__).parents[2] / "shared/data/val"


def hota(sequences, **settings):
    tracker = Tracker(device="cpu", **settings)
    return score((sequence, track_sequence(tracker, sequence)) for sequence in sequences).hota


@pytest.fixture(scope="module")
def scenes():
    return [simulate(seed, kind, rate=15) for kind in KINDS for seed in range(4)]


@pytest.mark.parametrize(("weights", "figure"), [("default", 69.4), ("research", 68.1)])
def test_on_generated_scenes(scenes, weights, figure):
    assert hota(scenes, weights=weights) > figure - 1


def test_the_network_does_the_work(scenes):
    assert hota(scenes) > hota(scenes, association="iou") + 4


@pytest.mark.skipif(not VAL.is_dir(), reason="needs the validation suites in ../shared/data/val")
@pytest.mark.parametrize(
    ("suite", "figure"),
    [
        *[("mot17", 69.2), ("mot17-5hz", 69.2), ("mot17-frcnn", 54.3), ("dancetrack", 64.4), ("kitti", 81.8)],
        *[("sparse", 73.6), ("generic", 84.0), ("overhead", 89.6)],
    ],
)
def test_on_real_sequences(suite, figure):
    assert hota(map(read_sequence, find_sequences(VAL / suite))) > figure - 1


@pytest.mark.skipif(not VAL.is_dir(), reason="needs the validation suites in ../shared/data/val")
def test_on_real_lidar_boxes(tmp_path):
    tracker = Tracker3D(device="cpu")
    for path in kitti.find_sequences(VAL / "kitti-3d"):
        sequence = kitti.read_sequence(path)
        kitti_results.write_tracks(track_sequence(tracker, sequence), tmp_path / path.name, sequence, roundness=0)
    scores = suites.score_suite(VAL / "kitti-3d", tmp_path).classes
    assert scores["car"].hota > 77.5 - 1 and scores["pedestrian"].hota > 51.0 - 1
