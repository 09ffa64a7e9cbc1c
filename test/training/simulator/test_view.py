import numpy as np

from transmot_ros.training.simulator.bodies import Thing, bodies
from transmot_ros.training.simulator.camera import Camera
from transmot_ros.training.simulator.view import overlaps, view

ZERO = np.zeros(1)
CAMERA = Camera("still", (640, 480), 10, ZERO, ZERO + 500, ZERO + 0j, ZERO + 1, ZERO, ZERO, ZERO)


def test_boxes_follow_the_pinhole_model():
    seen = view(CAMERA, bodies(CAMERA, Thing.PERSON, np.array([10 + 2j, -10]), 0.0, (0.0, 1.0, 2.0)))
    np.testing.assert_allclose(seen.boxes, [[195, 190, 245, 290]], atol=1e-3)


def test_nearer_bodies_hide_further_ones_and_decoys_hide_nothing():
    things = [Thing.OBSTACLE, Thing.PERSON, Thing.DECOY]
    seen = view(CAMERA, bodies(CAMERA, things, np.array([5 + 0.5j, 10, 4]), 0.0, (0.0, 1.0, 2.0)))
    assert seen.bodies.tolist() == [1, 0, 2]
    np.testing.assert_allclose(seen.unhidden, [0.5, 1, 1], atol=0.01)
    assert seen.occluders.tolist() == [1, 1, 2]


def test_the_sweep_finds_the_same_overlaps_as_all_pairs():
    rng = np.random.default_rng(0)
    frames, corners = rng.integers(3, size=90), rng.uniform(-100, 100, (90, 2))
    boxes = np.hstack([corners, corners + rng.uniform(1, 80, (90, 2))])
    common = np.minimum(boxes[:, None, 2:], boxes[:, 2:]) - np.maximum(boxes[:, None, :2], boxes[:, :2])
    first, second, shared = overlaps(frames, boxes)
    swept = np.zeros((90, 90))
    swept[first, second] = shared
    np.testing.assert_allclose(swept, np.triu(common.clip(0).prod(axis=2) * (frames[:, None] == frames), 1))
