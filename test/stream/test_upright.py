import itertools

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from transmot_ros.stream.codecs.message import DetectionMessage
from transmot_ros.stream.header import Header
from transmot_ros.stream.upright import from_upright, level_axes, named_axes, to_upright

SIGNS = np.array(list(itertools.product([-0.5, 0.5], repeat=3)))


def message(boxes, orientations=None):
    return DetectionMessage(Header(0, 0), boxes, np.ones(len(boxes)), np.zeros(len(boxes)), orientations=orientations)


def corners(cuboids):
    turned = np.einsum(
        "nij,nkj->nki", Rotation.from_quat(cuboids.orientations).as_matrix(), SIGNS * cuboids.boxes[:, None, 3:6]
    )
    return cuboids.boxes[:, None, :3] + turned


def test_any_cuboid_in_any_axes_comes_back_as_it_was():
    rng, axes = np.random.default_rng(0), np.eye(4)
    axes[:3] = np.column_stack([Rotation.from_rotvec([1, 2, 3]).as_matrix(), [4, 5, 6]])
    given = message(rng.uniform(1, 5, (200, 7)), Rotation.from_quat(rng.normal(size=(200, 4))).as_quat())
    boxes, tilts = to_upright(given, axes)
    assert set(tilts[:, 3]) == set(range(6))
    np.testing.assert_allclose(corners(from_upright(message(boxes), tilts, axes)), corners(given), atol=1e-9)


def test_in_an_optical_frame_height_is_along_y():
    turn = Rotation.from_euler("y", [[0.3]]).as_quat()  # about the axis that points down
    boxes, _ = to_upright(message(np.array([[1, 2, 9, 4, 1.5, 2, 0]]), turn), named_axes("oak_rgb_optical_frame"))
    np.testing.assert_allclose(boxes, [[9, -1, -2, 4, 2, 1.5, -np.pi / 2 - 0.3]], atol=1e-9)


def test_a_heading_that_the_tracker_turned_round_keeps_the_tilt():
    given = message(np.array([[9, 0, 0, 4, 2, 1.5, 0]]), Rotation.from_euler("y", [[0.4]]).as_quat())
    boxes, tilts = to_upright(given, np.eye(4))
    boxes[:, 6] += np.pi
    back = corners(from_upright(message(boxes), tilts, np.eye(4)))
    np.testing.assert_allclose(np.sort(back, axis=1), np.sort(corners(given), axis=1), atol=1e-9)


@pytest.mark.parametrize("frame_id", ["lidar", "camera_optical"])
@pytest.mark.parametrize("roll_and_pitch", [(0, 0.6), (0, np.pi / 2), (np.pi, 0), (np.pi / 2, 0)])
def test_z_is_up_however_the_sensor_is_mounted(frame_id, roll_and_pitch):
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_euler("xyz", [*roll_and_pitch, 2.0]).as_matrix()
    pose = pose @ named_axes(frame_id).T
    np.testing.assert_allclose((pose @ level_axes(frame_id, pose))[2], [0, 0, 1, 0], atol=1e-9)
