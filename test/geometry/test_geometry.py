import cv2
import numpy as np
import pytest

from transmot_ros.geometry.cuboid import CUBOID
from transmot_ros.geometry.poses import from_fixed, is_rigid, to_fixed
from transmot_ros.geometry.rectangle import RECTANGLE

BOX, OTHER = (0.0, 0.0, 40.0, 100.0, 0.0), (20.0, 50.0, 100.0, 150.0, 0.0)
CAR = (10.0, 2.0, 0.8, 4.0, 2.0, 1.6, 0.3)


def test_overlaps_and_distances_of_two_upright_boxes():
    assert RECTANGLE.iou(BOX, OTHER) == pytest.approx(1000 / 11000)
    assert (RECTANGLE.share_inside(BOX, OTHER), RECTANGLE.share_inside(OTHER, BOX)) == (0.25, 0.125)
    assert RECTANGLE.size_ratio(BOX, OTHER) == RECTANGLE.size_ratio(OTHER, BOX) == 2
    assert RECTANGLE.top_distance(BOX, OTHER) == pytest.approx(np.hypot(40, 50) / 100)
    assert RECTANGLE.is_in_front(OTHER, BOX) and not RECTANGLE.is_in_front(BOX, OTHER)


def test_turned_boxes_overlap_and_reach_as_opencv_has_it():
    rng = np.random.default_rng(0)
    for _ in range(500):
        angles = rng.choice([0, 1e-13, np.pi / 2, np.pi, *rng.uniform(-7, 7, 4)], 2)
        drawn = [(tuple(rng.uniform(0, 60, 2)), tuple(rng.uniform(3, 90, 2)), angle) for angle in angles]
        corners = [cv2.boxPoints((centre, size, np.degrees(angle))) for centre, size, angle in drawn]
        boxes = [RECTANGLE.placed(*each) for each in drawn]
        assert RECTANGLE.intersection(*boxes) == pytest.approx(cv2.intersectConvexConvex(*corners)[0], abs=0.02)
        assert RECTANGLE.bounds(boxes[0]) == pytest.approx([*corners[0].min(axis=0), *corners[0].max(axis=0)], abs=1e-3)


@pytest.mark.parametrize(("geometry", "box"), [(RECTANGLE, (*OTHER[:4], 0.4)), (CUBOID, CAR)])
def test_every_way_to_write_a_box_is_the_same_box(geometry, box):
    assert geometry.from_axes(np.array(geometry.to_axes(box))) == pytest.approx(box)
    for turns in range(-5, 6):
        other = geometry.quarter_turned(box, turns)
        assert (geometry.iou(box, other), geometry.size_ratio(box, other)) == pytest.approx((1, 1))
        assert geometry.aligned(other, box) == pytest.approx(box)


def test_geometries_differ_although_both_are_the_same_tuple():
    assert RECTANGLE != CUBOID and {RECTANGLE, CUBOID, type(CUBOID)()} == {RECTANGLE, CUBOID}


def test_flat_cuboids_overlap_although_their_distance_is_noisy():
    flat = (3.0, 0.0, 0.0, 0.01, 0.6, 1.7, 0.0)
    assert 0.5 < CUBOID.iou(flat, CUBOID.shifted(flat, (0.05, 0, 0))) < 0.7


def test_cuboids_overlap_by_volume():
    assert CUBOID.iou(CAR, CUBOID.shifted(CAR, (0, 0, 0.8))) == pytest.approx(1 / 3)
    assert CUBOID.iou(CAR, (*CAR[:6], CAR[6] + np.pi / 2)) == pytest.approx(1 / 3)
    assert CUBOID.iou(CAR, CUBOID.shifted(CAR, (0, 0, 2))) == 0


def test_a_blend_whose_sides_cross_is_no_box():
    assert RECTANGLE.blend(np.array(BOX), OTHER, np.full(4, 0.5))
    assert not RECTANGLE.blend(np.array(BOX), (60.0, 0.0, 100.0, 100.0, 0.0), np.array([1.0, 0, 0, 0]))


@pytest.mark.parametrize("rotation", [(0, 0, 2.0), (0.2, -0.3, 1.0), (3.0, 0.1, 0)])
def test_a_cuboid_comes_back_from_a_fixed_frame_however_the_sensor_is_tilted(rotation):
    pose, boxes = np.eye(4), np.array([CAR])
    pose[:3, :3], pose[:3, 3] = cv2.Rodrigues(np.array(rotation, float))[0], (5e5, 4e6, 30)
    assert is_rigid(pose) and is_rigid(pose.round(2)) and not is_rigid(pose.T.copy())
    to_fixed(boxes, pose)
    assert boxes[0, :3] == pytest.approx((pose @ [*CAR[:3], 1])[:3], abs=1e-6)
    from_fixed(boxes, np.zeros((1, 3)), pose)
    assert boxes[0] == pytest.approx(CAR)
