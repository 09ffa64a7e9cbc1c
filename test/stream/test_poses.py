import numpy as np
from scipy.spatial.transform import Rotation

from transmot_ros.stream.poses import NO_POSE, Transform, located_poses
from transmot_ros.tracking.locator import Locations

TURN, HEADING = Rotation.from_rotvec([[0.3, -1.0, 0.5], [1.0, 0.2, -0.4]])
CAMERA = Transform((1.0, 2.0, 3.0), tuple(TURN.as_quat()))


def test_a_transform_turns_and_then_shifts():
    np.testing.assert_allclose(CAMERA.matrix() @ [4, 5, 6, 1], [*(TURN.apply([4, 5, 6]) + CAMERA.translation), 1])


def test_only_the_detectors_own_orientations_are_turned_into_the_target_frame():
    detected = np.tile(NO_POSE, (2, 1))
    detected[0, :7] = 0, 0, 2, *HEADING.as_quat()
    located = Locations(np.ones(2, bool), np.ones((2, 3)), np.zeros((2, 3)), np.tile(0.5 * np.eye(3), (2, 1, 1)))
    poses = located_poses(located, detected, CAMERA)
    np.testing.assert_allclose(poses[:, :7], [[1, 1, 1, *(TURN * HEADING).as_quat()], [1, 1, 1, 0, 0, 0, 1]])
    assert np.diag(poses[0, 7:].reshape(6, 6)).tolist() == [0.5, 0.5, 0.5, 0, 0, 0]
