import subprocess
import sys

import numpy as np
import pytest

from transmot_ros.training.simulator import KINDS, MOUNTS, demo_scene, simulate
from transmot_ros.training.simulator.view import area, overlaps, sides


def best_iou(scene):
    """For each label, the IoU and score of the detection that fits it best."""
    labels, found = scene.labels, scene.detections
    boxes = np.vstack([labels.boxes, found.boxes])
    first, second, shared = overlaps(np.r_[labels.frames, found.frames], boxes)
    iou = shared / (area(boxes)[first] + area(boxes)[second] - shared)
    pairs = np.flatnonzero((first < len(labels.ids)) & (second >= len(labels.ids)))
    pairs = pairs[np.argsort(iou[pairs])]
    best = np.zeros((2, len(labels.ids)))
    best[:, first[pairs]] = iou[pairs], found.scores[second[pairs] - len(labels.ids)]
    return best


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("mount", MOUNTS)
@pytest.mark.parametrize("kind", KINDS)
def test_every_scene_is_well_formed(kind, mount):
    for seed, seconds in enumerate([0.01, 0.3, 2, 2, 5, 20]):
        scene = simulate(seed, kind, seconds=seconds, mount=mount)
        labels, found = scene.labels, scene.detections
        assert (np.diff(scene.stamps) > 0).all()
        for table in (labels, found):
            assert np.isfinite(table.boxes).all() and (sides(table.boxes) > 0).all()
            assert (np.diff(np.r_[0, table.frames, len(scene.stamps) - 1]) >= 0).all()
        assert ((found.scores > 0) & (found.scores <= 1)).all()
        assert ((labels.visibility >= 0) & (labels.visibility <= 1 + 1e-6)).all()
        assert len(set(zip(labels.frames, labels.ids, strict=True))) == len(labels.ids)


def test_the_seed_fixes_the_scene():
    np.testing.assert_array_equal(simulate(3).detections.boxes, simulate(3).detections.boxes)
    assert not np.array_equal(simulate(3).detections.boxes, simulate(4).detections.boxes)


def test_a_given_rate_is_exact_and_drawn_ones_vary():
    np.testing.assert_allclose(simulate(0, seconds=2, rate=12).stamps, np.arange(24) / 12)
    steps = [np.diff(simulate(seed, "walkers", seconds=3).stamps) for seed in range(60)]
    rates = [1 / np.median(step) for step in steps]
    assert min(rates) < 3.5 and max(rates) > 50
    assert 10 < sum(np.ptp(step) > 1e-6 for step in steps) < 50


def test_hidden_objects_are_missed_more_and_score_lower():
    scenes = [simulate(seed, "walkers", seconds=5, rate=10) for seed in range(30)]
    iou, score = np.hstack([best_iou(scene) for scene in scenes])
    visibility = np.concatenate([scene.labels.visibility for scene in scenes])
    plain, hidden, hit = visibility > 0.9, visibility < 0.2, iou > 0.5
    assert hit[plain].mean() > 0.9 and hit[hidden].mean() < 0.75
    assert score[plain & hit].mean() > score[hidden & hit].mean() + 0.05


def test_objects_enter_and_leave():
    scene = simulate(0, "crowd", rate=5)
    first, last = (set(scene.labels.ids[scene.labels.frames == frame]) for frame in (0, len(scene.stamps) - 1))
    assert first - last and last - first and first & last


def test_some_scenes_cut_boxes_at_the_edge_and_some_do_not():
    assert {bool(simulate(seed, "crowd", rate=2).labels.boxes.min() < 0) for seed in range(10)} == {True, False}


def test_a_calibration_changes_only_the_scores():
    plain, constant = simulate(1).detections, simulate(1, calibration="constant").detections
    np.testing.assert_array_equal(plain.boxes, constant.boxes)
    assert np.ptp(constant.scores) == 0 < np.ptp(plain.scores)


def test_the_demo_is_busy_and_mostly_detected():
    scene = demo_scene()
    assert (scene.size, len(scene.stamps)) == ((1280, 720), 300)
    assert 8 < len(scene.labels.ids) / 300 < 20
    assert 0.85 < (best_iou(scene)[0] > 0.5).mean() < 1


@pytest.mark.parametrize(
    "wrong", [{"kind": "fish"}, {"mount": "flying"}, {"calibration": "odd"}, {"seconds": 0}, {"rate": -1}]
)
def test_a_wrong_argument_is_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        simulate(0, **wrong)


def test_simulating_does_not_import_torch(pytestconfig):
    code = "import sys, transmot_ros.training.simulator as s; s.simulate(0); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=pytestconfig.rootpath)
