"""geometry_msgs/PoseWithCovariance as rows of 43 numbers: position, quaternion x y z w, and a 6×6 covariance."""

import math
from typing import NamedTuple

import numpy as np

from transmot_ros.tracking.locator import Locations

POSE_SIZE = 3 + 4 + 36
POSITION, ORIENTATION, COVARIANCE = slice(0, 3), slice(3, 7), slice(7, POSE_SIZE)
NO_POSE = np.zeros(POSE_SIZE)
NO_POSE[ORIENTATION] = 0, 0, 0, 1  # a message's default


class Transform(NamedTuple):
    """From one frame into another, as tf gives it."""

    translation: tuple[float, float, float]
    rotation: tuple[float, float, float, float]  # x y z w

    def matrix(self) -> np.ndarray:
        """(4, 4), for homogeneous points."""
        x, y, z, w = self.rotation
        cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
        matrix = np.eye(4)
        matrix[:3, :3] += 2 * (w * cross + cross @ cross)
        matrix[:3, 3] = self.translation
        return matrix

    def rotate(self, quaternions: np.ndarray) -> np.ndarray:
        """(N, 4) orientations, in the new frame."""
        x, y, z, w = self.rotation
        return quaternions @ np.array([[w, -z, y, x], [z, w, -x, y], [-y, x, w, z], [-x, -y, -z, w]]).T

    def after(self, first: "Transform") -> "Transform":
        """`first`, and then this."""
        (x, y, z), (i, j, k, w), (a, b, c, d) = self._turned(first.translation), self.rotation, first.rotation
        return Transform(
            (x + self.translation[0], y + self.translation[1], z + self.translation[2]),
            (
                w * a + i * d + j * c - k * b,
                w * b - i * c + j * d + k * a,
                w * c + i * b - j * a + k * d,
                w * d - i * a - j * b - k * c,
            ),
        )

    def inverse(self) -> "Transform":
        """The way back."""
        (x, y, z), (i, j, k, w) = self.translation, self.rotation
        back = IDENTITY._replace(rotation=(-i, -j, -k, w))
        return back._replace(translation=back._turned((-x, -y, -z)))

    def towards(self, end: "Transform", share: float) -> "Transform":
        """This share of the way to `end`, along a straight line and the shorter arc."""
        cosine = sum(a * b for a, b in zip(self.rotation, end.rotation, strict=True))
        arc = math.acos(min(abs(cosine), 1.0)) or 1e-9
        near, far = math.sin((1 - share) * arc) / math.sin(arc), math.sin(share * arc) / math.sin(arc)
        x, y, z = (a + share * (b - a) for a, b in zip(self.translation, end.translation, strict=True))
        far = math.copysign(far, cosine)
        i, j, k, w = (near * a + far * b for a, b in zip(self.rotation, end.rotation, strict=True))
        return Transform((x, y, z), (i, j, k, w))

    def _turned(self, point: tuple[float, float, float]) -> tuple[float, float, float]:
        (x, y, z), (i, j, k, w) = point, self.rotation
        a, b, c = 2 * (j * z - k * y), 2 * (k * x - i * z), 2 * (i * y - j * x)
        return x + w * a + j * c - k * b, y + w * b + k * a - i * c, z + w * c + i * b - j * a


IDENTITY = Transform((0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 1.0))


def split_poses(poses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(N, 3) positions and their (N, 3, 3) covariances."""
    return poses[:, POSITION], poses[:, COVARIANCE].reshape(-1, 6, 6)[:, :3, :3]


def located_poses(locations: Locations, detected: np.ndarray | None, camera: Transform | None) -> np.ndarray:
    """Filtered positions with the detector's orientations. `camera` rotates those into the frame of the positions."""
    poses = np.tile(NO_POSE, (len(locations.known), 1)) if detected is None else detected.copy()
    covariances = poses[:, COVARIANCE].reshape(-1, 6, 6).copy()
    if camera is not None and detected is not None:
        oriented = (detected != NO_POSE).any(axis=1)
        rotation = camera.matrix()[:3, :3]
        poses[oriented, ORIENTATION] = camera.rotate(poses[oriented, ORIENTATION])
        covariances[:, 3:, 3:] = rotation @ covariances[:, 3:, 3:] @ rotation.T
    covariances[:, :3], covariances[:, :, :3] = 0, 0
    covariances[:, :3, :3] = locations.covariances
    poses[:, POSITION], poses[:, COVARIANCE] = locations.positions, covariances.reshape(-1, 36)
    return poses
