import numpy as np

from transmot_ros import Tracker3D
from transmot_ros.formats.results import track_sequence
from transmot_ros.training.simulator.lidar import simulate_3d


def test_scenes_repeat_and_hold_finite_cuboids_of_every_size_and_every_kind_of_score():
    scenes = [simulate_3d(seed) for seed in range(40)]
    np.testing.assert_equal(vars(simulate_3d(7).detections), vars(scenes[7].detections))
    for table in (table for scene in scenes for table in (scene.detections, scene.labels)):
        assert np.isfinite(table.boxes).all() and (table.boxes[:, 3:6] > 0).all() and (np.diff(table.frames) >= 0).all()
    heights = np.concatenate([scene.labels.boxes[:, 5] for scene in scenes])
    tops = [scene.detections.scores.max(initial=0) for scene in scenes]
    assert heights.min() < 0.15 and heights.max() > 3 and min(tops) <= 1 and max(tops) > 5


def test_the_3d_network_does_the_work():
    scenes, trackers = [simulate_3d(seed) for seed in range(12)], (Tracker3D(), Tracker3D(association="iou"))
    objects = sum(len(np.unique(scene.labels.ids)) for scene in scenes)
    ours, by_iou = (sum(len(np.unique(track_sequence(t, scene).ids)) for scene in scenes) for t in trackers)
    assert 0.7 * objects < ours < 1.5 * objects and by_iou > 2 * ours
