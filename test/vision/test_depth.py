import numpy as np
import pytest

from transmot_ros.vision.depth import object_depths

BOX = np.array([[100.0, 60, 160, 200]])


def person(wall=6.0):
    """A figure at 3 m that fills under half of `BOX`."""
    depth = np.full((240, 320), wall, np.float32)
    depth[60:80, 122:138] = depth[80:135, 112:148] = depth[135:200, 110:122] = depth[135:200, 138:150] = 3
    return depth


def measure(depth, expected=np.nan, box=BOX):
    return object_depths(depth, box, np.array([expected]))[0]


@pytest.mark.parametrize("wall", [3.4, 6, 50, 0, np.inf, np.nan])
def test_the_background_is_ignored(wall):
    assert measure(person(wall)) == pytest.approx(3)


@pytest.mark.parametrize("dtype", ["<u2", ">u2"])
def test_sixteen_bits_are_millimetres(dtype):
    assert measure((person() * 1000).astype(dtype)) == pytest.approx(3)


@pytest.mark.parametrize("hole", [0, np.nan, np.inf, -np.inf])
def test_holes_are_ignored(hole):
    depth = person()
    depth[np.random.default_rng(0).random(depth.shape) < 0.7] = hole
    assert measure(depth) == pytest.approx(3)


@pytest.mark.parametrize(
    "covered",
    [np.s_[120:, 40:260], np.s_[:, 121:139], np.s_[40:220, 60:134], np.s_[100:120, 120:140]],
    ids=["counter", "post", "passer-by", "hand"],
)
@pytest.mark.parametrize("expected", [np.nan, 3.1])
def test_an_occluder_is_ignored(covered, expected):
    depth = person()
    depth[covered] = 1.8
    assert measure(depth, expected) == pytest.approx(3)


def test_neighbours_at_the_same_depth_do_no_harm():
    depth = person()
    depth[60:200, 60:100] = depth[60:200, 160:200] = 3
    assert measure(depth) == pytest.approx(3)


def test_an_object_that_returns_no_depth_is_not_put_on_the_wall():
    depth = person()
    depth[depth == 3] = 0
    assert np.isnan(measure(depth))


def test_a_flat_surface_counts_unless_the_object_should_be_behind_it():
    wall = np.full((240, 320), 2.0)
    assert measure(wall) == measure(wall, 2.05) == pytest.approx(2)
    assert np.isnan(measure(wall, 3))


def test_a_wrong_expectation_gives_way():
    assert measure(person(), expected=6) == pytest.approx(3)


def test_boxes_may_leave_the_image():
    assert measure(person()[:, 130:], box=BOX - [130, 0, 130, 0]) == pytest.approx(3)
    assert np.isnan(measure(person(), box=BOX + 1e30))
    assert object_depths(person(), BOX[:0], np.zeros(0)).shape == (0,)


@pytest.mark.parametrize("depth", [np.ones((4, 4), np.uint8), np.ones((4, 4, 3)), np.ones((0, 0))])
def test_other_images_are_refused(depth):
    with pytest.raises(ValueError, match="depth must be"):
        measure(depth)
