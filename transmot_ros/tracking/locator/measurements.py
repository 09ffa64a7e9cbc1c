"""One frame's measurements of where tracks are, in the camera's optical frame: x right, y down, z forward."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from transmot_ros.vision.depth import object_depths

MAX_RANGE = 1e4  # Bound: more metres than this are a fault in the input.
_EDGE = 0.01  # Estimate: a box that ends within this share of the image from its edge is cut by it.
_CUT_ERROR = 0.3  # Estimate: about half a person's width, in metres, for an object of which only one side shows.


@dataclass
class Measurements:
    """A row for each track, in metres."""

    positions: np.ndarray  # (N, 3); NaN without a measurement
    covariances: np.ndarray  # (N, 3, 3)
    extents: np.ndarray  # (N, 2) the object's width and height; 0 where unknown
    revealed: np.ndarray  # (N, 3) how far the centre moved only because more of the object came into the frame

    @classmethod
    def none(cls, count: int) -> "Measurements":
        """No measurement of any of `count` tracks."""
        return cls(np.full((count, 3), np.nan), np.zeros((count, 3, 3)), np.zeros((count, 2)), np.zeros((count, 3)))


def from_depth(
    depth: np.ndarray,
    intrinsics: ArrayLike | None,
    image_size: tuple[int, int] | None,
    boxes: np.ndarray,
    angles: np.ndarray | None,
    expected: np.ndarray,
    extents: np.ndarray,
) -> Measurements:
    """Each box's centre, at the depth of its object. `expected` depths and `extents` are from earlier frames."""
    matrix = np.asarray(intrinsics, float)
    if matrix.shape not in ((3, 3), (3, 4)) or not (
        np.isfinite(matrix).all() and matrix[0, 0] > 0 and matrix[1, 1] > 0
    ):
        raise ValueError("depth needs the 3×3 or 3×4 intrinsics of a calibrated camera, with positive focal lengths")
    resolution = np.resize(depth.shape[1::-1], 2)
    size = resolution if image_size is None else np.array(image_size)
    if size.shape != (2,) or not (size > 0).all():
        raise ValueError(f"image_size must be a positive width and height, not {image_size}")
    z = object_depths(depth, boxes, expected, image_size, angles)[:, None]
    if angles is not None and angles.any():
        boxes = _upright_bounds(boxes, angles)
    low, high = (z * (corner - matrix[:2, 2]) / matrix.diagonal()[:2] for corner in (boxes[:, :2], boxes[:, 2:]))

    # The centre of a box that the frame cuts slides as the camera turns, so measure from the edge that is intact.
    cut_low, cut_high = np.abs(boxes[:, :2]) < _EDGE * size, np.abs(boxes[:, 2:] - size) < _EDGE * size
    toward_cut = cut_high.astype(float) - cut_low
    whole = np.where(cut_low | cut_high, np.maximum(high - low, extents), high - low)
    positions = np.hstack([(low + high + toward_cut * (whole - (high - low))) / 2, z])
    revealed = np.hstack([toward_cut * (whole - extents) / 2 * (extents > 0), np.zeros_like(z)])

    # An error in depth moves the point along its ray; one in the box moves it across the image.
    along = positions * (0.015 + 0.03 / z)
    across = np.hstack([0.05 * whole + 0.003 * z, np.full_like(z, 0.005)])
    across += _CUT_ERROR * (toward_cut[:, :1] != 0)
    covariances = along[:, :, None] * along[:, None] + across[:, :, None] ** 2 * np.eye(3)
    if matrix.shape == (3, 4):  # A stereo pair's second camera gives positions in the first one's frame.
        positions[:, :2] -= matrix[:2, 3] / matrix.diagonal()[:2]
    absurd = ~(np.abs(np.hstack([positions, whole])) < MAX_RANGE).all(axis=1)
    positions[absurd], covariances[absurd] = np.nan, 0
    return Measurements(positions, covariances, whole, revealed)


def _upright_bounds(boxes: np.ndarray, angles: np.ndarray) -> np.ndarray:
    centres, halves = (boxes[:, 2:] + boxes[:, :2]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2
    reach = np.abs(np.cos(angles))[:, None] * halves + np.abs(np.sin(angles))[:, None] * halves[:, ::-1]
    return np.hstack([centres - reach, centres + reach])


def prefer_detector(measurements: Measurements, positions: ArrayLike, covariances: ArrayLike | None) -> None:
    """Use the detector's own positions, except those that are NaN or, as in an unset message, zero."""
    count = len(measurements.positions)
    points = np.asarray(positions, float)
    stated = np.zeros((count, 3, 3)) if covariances is None else np.asarray(covariances, float)
    if points.shape != (count, 3) or stated.shape != (count, 3, 3):
        raise ValueError(f"{count} tracks need ({count}, 3) positions and ({count}, 3, 3) covariances")
    rows = (np.abs(points) < MAX_RANGE).all(axis=1) & points.any(axis=1)
    points, stated = points[rows], stated[rows]

    stated = np.where((np.abs(stated) < MAX_RANGE).all(axis=(1, 2), keepdims=True), stated, 0)
    stated = (stated + stated.swapaxes(1, 2)) / 2
    usable = np.linalg.eigvalsh(stated)[:, :1, None] > 1e-9
    assumed = (0.03 + 0.02 * np.linalg.norm(points, axis=1)[:, None, None]) ** 2 * np.eye(3)
    measurements.positions[rows], measurements.covariances[rows] = points, np.where(usable, stated, assumed)
    measurements.extents[rows], measurements.revealed[rows] = 0, 0
