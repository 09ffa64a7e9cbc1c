"""Tracks in 3D: a constant-velocity Kalman filter for each, fed by a depth image or by the detector's positions.

A measurement is least certain along its ray, which couples the axes, so this filter keeps a full covariance.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from transmot_ros.tracking.locator.measurements import Measurements, from_depth, prefer_detector
from transmot_ros.tracking.tracks import Tracks

MEMORY = 2.0  # Estimate: after this many seconds without a measurement, a walker could be metres away.
OUTLIER_SECONDS = 0.4  # Estimate: measurements that contradict the filter for longer than a passer-by are believed.
ACCELERATION = 1.0  # Estimate: the variance that a walker's velocity gains in a second, (m/s)².
CAMERA_TURN = 0.1  # Estimate: the same for the turning of a robot's camera whose pose is not given, (rad/s)².
FIRST_SPEED = 3.0  # Estimate: the standard deviation of a new track's velocity, m/s, which allows for a run.

_STATE = np.dtype(
    [
        ("id", np.int64),
        ("measured", float),  # the stamp at which the mean and covariance hold
        ("mean", float, 6),  # position, velocity
        ("covariance", float, (6, 6)),
        ("extent", float, 2),
    ]
)
_MOTION = np.eye(6, k=3)
_NOISE = np.kron([[[1 / 3, 0], [0, 0]], [[0, 1 / 2], [1 / 2, 0]], [[0, 0], [0, 1]]], np.eye(3))  # by t³, t² and t


@dataclass(frozen=True)
class Locations:
    """A row for each of the given tracks; zeros where the position is not known."""

    known: np.ndarray  # (N,) bool
    positions: np.ndarray  # (N, 3) metres
    velocities: np.ndarray  # (N, 3) metres a second
    covariances: np.ndarray  # (N, 3, 3) of the position


class Locator:
    """Gives a `Tracker`'s tracks positions and velocities in 3D."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Forget every position. Call it with `Tracker.reset`, and when the target frame changes."""
        self._states: np.ndarray = np.zeros(0, _STATE)  # sorted by id
        self._stamp = -np.inf
        self._posed = False

    def update(
        self,
        tracks: Tracks,
        stamp: float,
        depth: np.ndarray | None = None,
        intrinsics: ArrayLike | None = None,
        *,
        image_size: tuple[int, int] | None = None,
        camera_pose: ArrayLike | None = None,
        positions: ArrayLike | None = None,
        covariances: ArrayLike | None = None,
    ) -> Locations:
        """Measure and filter the tracks of one frame. A ValueError changes nothing.

        `depth` is aligned to the camera, at any resolution, in 16-bit millimetres or floating-point metres.
        `intrinsics` is the 3×3 camera matrix or the 3×4 projection. It and the boxes are for `image_size`, a width and
        height that default to those of `depth`.
        `camera_pose` is the 4×4 transform from the optical frame to the frame of the results, which without it is the
        optical frame. The detector's `positions` (N, 3) and `covariances` (N, 3, 3), in the optical frame and by row
        of `tracks`, take the place of depth wherever they are given.
        """
        if not self._stamp <= stamp or not np.isfinite(stamp):
            raise ValueError(f"stamp {stamp} is not a time at or after the last one, {self._stamp}")
        rotation, origin = _rigid(camera_pose)
        posed = camera_pose is not None
        held = self._states[(stamp - self._states["measured"] <= MEMORY) & (posed == self._posed)]
        states, known = _predicted(held, tracks.ids, stamp, posed)
        expected = np.where(known, (states["mean"][:, :3] - origin) @ rotation[:, 2], np.nan)

        seen = Measurements.none(len(tracks))
        if depth is not None:
            with np.errstate(over="ignore", invalid="ignore"):  # absurd boxes and lenses end up as no measurement
                boxes, angles = tracks.boxes, tracks.angles
                seen = from_depth(np.asarray(depth), intrinsics, image_size, boxes, angles, expected, states["extent"])
        if positions is not None:
            prefer_detector(seen, positions, covariances)
        measured = np.isfinite(seen.positions[:, 2]) & (tracks.detection_index >= 0)

        variance = states["covariance"][:, :3, :3] @ rotation[:, 2] @ rotation[:, 2] + seen.covariances[:, 2, 2]
        agrees = np.abs(seen.positions[:, 2] - expected) < 3 * np.sqrt(variance) + 0.05 * np.abs(expected)
        fresh = measured & ~agrees & (~known | (stamp - states["measured"] > OUTLIER_SECONDS))
        followed = measured & agrees
        points, noise = seen.positions @ rotation.T + origin, rotation @ seen.covariances @ rotation.T
        states["mean"][followed, :3] += seen.revealed[followed] @ rotation.T
        states[followed] = _corrected(states[followed], points[followed], noise[followed])
        states[fresh] = _started(states[fresh], points[fresh], noise[fresh])

        taken = followed | fresh
        states["measured"][taken], states["extent"][taken] = stamp, seen.extents[taken]
        merged = np.concatenate([states[taken], held])
        self._states = merged[np.unique(merged["id"], return_index=True)[1]]
        self._stamp, self._posed = stamp, posed
        return _locations(states, known | fresh)

    def predict(self, tracks: Tracks, stamp: float) -> Locations:
        """Where `tracks`, reported or occluded, should be at `stamp`. Measures nothing and changes nothing."""
        held = self._states[np.abs(stamp - self._states["measured"]) <= MEMORY]
        return _locations(*_predicted(held, tracks.ids, stamp, self._posed))


def _rigid(pose: ArrayLike | None) -> tuple[np.ndarray, np.ndarray]:
    matrix = np.eye(4) if pose is None else np.asarray(pose, float)
    if matrix.shape == (4, 4) and (np.abs(matrix) < 1e9).all():
        rotation = matrix[:3, :3]
        if np.abs(rotation @ rotation.T - np.eye(3)).max() < 1e-2:
            return rotation, matrix[:3, 3]
    raise ValueError("camera_pose must be a 4×4 transform made of a rotation and a translation")


def _predicted(held: np.ndarray, ids: np.ndarray, stamp: float, posed: bool) -> tuple[np.ndarray, np.ndarray]:
    """The states of `ids` at `stamp`, and which of them are among the `held`. The others are zero."""
    rows = np.searchsorted(held["id"], ids)
    known = np.append(held["id"], -1)[rows] == ids
    states: np.ndarray = np.zeros(len(ids), _STATE)
    states[known], states["id"] = held[rows[known]], ids

    seconds = np.where(known, stamp - states["measured"], 0)[:, None]
    transition = np.eye(6) + seconds[:, :, None] * _MOTION
    variance = ACCELERATION + (0 if posed else CAMERA_TURN) * (states["mean"][:, :3] ** 2).sum(axis=1, keepdims=True)
    noise = np.tensordot(variance * np.maximum(seconds, 0) ** [3, 2, 1], _NOISE, 1)
    states["mean"][:, :3] += seconds * states["mean"][:, 3:]
    states["covariance"] = transition @ states["covariance"] @ transition.swapaxes(1, 2) + noise
    return states, known


def _corrected(states: np.ndarray, points: np.ndarray, noise: np.ndarray) -> np.ndarray:
    covariance = states["covariance"]
    gain = np.linalg.solve(covariance[:, :3, :3] + noise, covariance[:, :3]).swapaxes(1, 2)
    states["mean"] += (gain @ (points - states["mean"][:, :3])[:, :, None])[:, :, 0]
    covariance = covariance - gain @ covariance[:, :3]
    states["covariance"] = (covariance + covariance.swapaxes(1, 2)) / 2
    return states


def _started(states: np.ndarray, points: np.ndarray, noise: np.ndarray) -> np.ndarray:
    states["mean"], states["covariance"] = 0, FIRST_SPEED**2 * np.eye(6)
    states["mean"][:, :3], states["covariance"][:, :3, :3] = points, noise
    return states


def _locations(states: np.ndarray, known: np.ndarray) -> Locations:
    return Locations(known, states["mean"][:, :3], states["mean"][:, 3:], states["covariance"][:, :3, :3])
