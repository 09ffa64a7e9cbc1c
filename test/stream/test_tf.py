import numpy as np
import pytest
from ros_messages import tf
from scipy.spatial.transform import Rotation, Slerp

from transmot_ros.stream import tf as tf_module
from transmot_ros.stream.header import SECOND
from transmot_ros.stream.tf import TransformTree


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def tree(warnings):
    return TransformTree(warnings.append)


def drive(tree, seconds):
    for second in seconds:
        tree.add(tf("odom", "base", round(second * SECOND), (second, 0.0, 0.0)))


def x_at(tree, second, source="base"):
    return tree.look_up("odom", source, round(second * SECOND)).translation[0]


@pytest.mark.parametrize("seed", range(5))
def test_any_two_frames_of_a_moving_tree_are_related_as_their_matrices_say(tree, seed):
    rng, in_root = np.random.default_rng(seed), [np.eye(4)]
    for child in range(1, 8):
        parent, turns, shifts = (
            rng.integers(child),
            Rotation.from_quat(rng.normal(size=(2, 4))),
            rng.normal(size=(2, 3)),
        )
        for end in (0, 1):
            tree.add(tf(f"/{parent}", f"{child}", (1 + end) * SECOND, shifts[end], turns[end].as_quat()))
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = Slerp([0, 1], turns)(0.25).as_matrix(), [0.75, 0.25] @ shifts
        in_root.append(in_root[parent] @ matrix)
    for target, source in np.ndindex(8, 8):
        found = tree.look_up(f"{target}", f"/{source}", SECOND * 5 // 4).matrix()
        np.testing.assert_allclose(found, np.linalg.inv(in_root[target]) @ in_root[source], atol=1e-9)


@pytest.mark.parametrize("length", [2, 30])
def test_static_transforms_survive_a_looped_bag(tree, length):
    tree.add(tf("base", "camera", 0, (0.5, 0.0, 0.0)), static=True)
    for _ in range(3):
        for second in np.arange(100, 100 + length, 0.1):
            drive(tree, [second])
            assert x_at(tree, second, "camera") == pytest.approx(second + 0.5)


def test_the_latest_transform_serves_while_tf_trails_a_little(tree):
    drive(tree, [1.0, 1.2, 1.1])
    assert [x_at(tree, second) for second in (1.15, 1.24, 0)] == pytest.approx([1.15, 1.2, 1.2])
    with pytest.raises(LookupError, match=r"'base' in 'odom' is -0.100 s from the stamp"):
        x_at(tree, 1.3)


def test_a_stale_transform_above_both_frames_does_not_matter(tree):
    tree.add(tf("map", "odom", SECOND))
    drive(tree, [50.0])
    assert x_at(tree, 50) == 50


def test_a_wild_stamp_does_not_shut_out_the_transforms_after_it(tree):
    drive(tree, [1.0, 1e6, 1.1, 1.2])
    assert x_at(tree, 1.15) == pytest.approx(1.15)


def test_unconnected_frames_and_loops_are_named(tree):
    drive(tree, [1.0])
    with pytest.raises(LookupError, match="does not connect 'lidar' to 'odom'"):
        x_at(tree, 1, "lidar")
    tree.add(tf("base", "odom", SECOND))
    with pytest.raises(LookupError, match="loop"):
        x_at(tree, 1)


@pytest.mark.parametrize("fault", [{"turn": (0.0,) * 4}, {"turn": (1e200,) * 4}, {"shift": (np.nan, 0.0, 0.0)}])
def test_a_malformed_transform_is_ignored(tree, warnings, fault):
    drive(tree, [1.0])
    tree.add(tf("odom", "base", SECOND + 1, **fault))
    assert x_at(tree, 1.01) == 1 and len(warnings) == 1


def test_memory_is_bounded_without_losing_static_or_live_frames(tree, monkeypatch):
    monkeypatch.setattr(tf_module, "_MAX_FRAMES", 10)
    tree.add(tf("base", "camera"), static=True)
    for second in range(1, 100):
        drive(tree, [float(second)])
        tree.add(tf("camera", f"object_{second}", second * SECOND))
    assert x_at(tree, 95, "camera") == 95
    for second, source in (50, "base"), (50, "object_50"):
        with pytest.raises(LookupError):
            x_at(tree, second, source)
