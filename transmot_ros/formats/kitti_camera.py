"""KITTI's 3D boxes, which stand along a camera's axes, as REP 103 boxes and as rectangles in the image."""

import numpy as np

# A camera's x points right, its y down and its z ahead. The sensor here is that camera, with REP 103 axes.
CAMERA_FROM_SENSOR = np.array([[0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1]], float)
NEAR = 0.1  # Bound: metres ahead of the lens at which a corner beside or behind it is drawn.

_CORNERS = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])


def from_camera(cuboids: np.ndarray) -> np.ndarray:
    """(N, 7) height, width, length, the bottom's x y z, rotation_y → the centre's x y z, length, width, height, yaw."""
    height, width, length, x, y, z, rotation = cuboids.T
    return np.column_stack([z, -x, height / 2 - y, length, width, height, wrapped(-rotation - np.pi / 2)])


def to_camera(boxes: np.ndarray) -> np.ndarray:
    """The inverse of `from_camera`."""
    x, y, z, length, width, height, yaw = boxes.T
    return np.column_stack([height, width, length, -y, height / 2 - z, x, wrapped(-yaw - np.pi / 2)])


def project(boxes: np.ndarray, projection: np.ndarray) -> np.ndarray:
    """(N, 4) x1 y1 x2 y2 around (N, 7) boxes, by a camera's (3, 4) matrix. NaN for a box behind the camera."""
    along, across, up = np.moveaxis(_CORNERS * boxes[:, None, 3:6], 2, 0)
    cos, sin = np.cos(boxes[:, 6:]), np.sin(boxes[:, 6:])
    x, y = boxes[:, :1] + cos * along - sin * across, boxes[:, 1:2] + sin * along + cos * across
    corners = np.stack([x.clip(NEAR), y, boxes[:, 2:3] + up, np.ones_like(x)], 2) @ (projection @ CAMERA_FROM_SENSOR).T
    pixels = corners[..., :2] / corners[..., 2:]
    return np.where(x.max(axis=1, keepdims=True) > NEAR, np.hstack([pixels.min(axis=1), pixels.max(axis=1)]), np.nan)


def wrapped(angles: np.ndarray) -> np.ndarray:
    return (angles + np.pi) % (2 * np.pi) - np.pi
