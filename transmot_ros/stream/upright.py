"""Cuboids of any orientation, in any frame, as the upright ones that `Tracker3D` takes; and back.

Tracks are kept in axes at the sensor whose z is up. There a cuboid's height is along whichever of its own axes is the
nearest to vertical. What that leaves out is its tilt: the direction of that axis, and which axis it is.
"""

import dataclasses
from typing import Any

import numpy as np

from transmot_ros.stream.codecs.detection3d_array import orientations_of
from transmot_ros.stream.codecs.message import CUBOID_SIZE, DetectionMessage

NO_TILT = np.array([0.0, 0.0, 1.0, 0.0])  # up as x y z, and a row of `_STANCES`
# Estimate: the cosine of 15°. A vehicle on a steep road tilts less, and the boxes of its detector tilt with it.
_LEVEL_ENOUGH = 0.966

# The columns are the axes of length, width and height, in a cuboid that stands on its z, -z, y, -y, x or -x axis.
_X, _Y, _Z = np.eye(3)
_UPS, _LENGTHS = np.array([_Z, -_Z, _Y, -_Y, _X, -_X]), np.array([_X, _X, _X, _X, _Y, _Y])
_STANCES = np.stack([_LENGTHS, np.cross(_UPS, _LENGTHS), _UPS], axis=2)
_OPTICAL_FROM_BODY = np.array([[0.0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1]])


def rotation_class() -> Any:
    """scipy's `Rotation`. It is slow to import, which users of image boxes should not pay for."""
    from scipy.spatial.transform import Rotation

    return Rotation


def named_axes(frame_id: str) -> np.ndarray:
    """(4, 4) into a frame from axes whose z is up. By REP 103 a camera's frame says `optical` if its z is forward."""
    return _OPTICAL_FROM_BODY if "optical" in frame_id.lower() else np.eye(4)


def level_axes(frame_id: str, world_from_sensor: np.ndarray) -> np.ndarray:
    """The same for a sensor whose pose is known, however it is mounted."""
    axes = named_axes(frame_id)
    rotation = (world_from_sensor @ axes)[:3, :3]
    if rotation[2, 2] > _LEVEL_ENOUGH:
        return axes
    # The heading is taken from the sensor's left, since a camera that looks straight down has none of its own.
    heading = np.arctan2(-rotation[0, 1], rotation[1, 1])
    levelled = np.eye(4)
    levelled[:3, :3] = rotation.T @ _yawed(np.array([heading]))[0]
    return axes @ levelled


def to_upright(message: DetectionMessage, axes: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """(N, 7) boxes and their (N, 4) tilts, or None if none has one. `axes` lead into the message's frame."""
    if not len(message.boxes) or (message.orientations is None and _is_identity(axes)):
        return message.boxes, None
    rotations = axes[:3, :3].T @ rotation_class().from_quat(orientations_of(message)).as_matrix()
    stances = (rotations[:, 2] @ _UPS.T).argmax(axis=1)
    standing = rotations @ _STANCES[stances]
    ups = standing[:, :, 2]
    headings = np.einsum("nji,nj->ni", _tilted(ups), standing[:, :, 0])
    centres = (message.boxes[:, :3] - axes[:3, 3]) @ axes[:3, :3]
    sizes = np.einsum("nji,nj->ni", np.abs(_STANCES[stances]), message.boxes[:, 3:6])
    yaws = np.arctan2(headings[:, 1], headings[:, 0])
    return np.column_stack([centres, sizes, yaws]), np.column_stack([ups, stances])


def boxes_of(message: DetectionMessage) -> np.ndarray:
    """Its boxes in the form of `Tracks`, where nothing but the name of its frame says which way is up."""
    if message.boxes.shape[1] != CUBOID_SIZE:
        return message.boxes
    return to_upright(message, named_axes(message.header.frame_id))[0]


def from_upright(upright: DetectionMessage, tilts: np.ndarray | None, axes: np.ndarray) -> DetectionMessage:
    """The reverse: a message of upright boxes, with their tilts and in its own frame."""
    boxes = upright.boxes
    if not len(boxes) or (tilts is None and _is_identity(axes)):
        return upright
    tilts = np.tile(NO_TILT, (len(boxes), 1)) if tilts is None else tilts
    stances = _STANCES[tilts[:, 3].astype(int)]
    rotations = axes[:3, :3] @ _tilted(tilts[:, :3]) @ _yawed(boxes[:, 6]) @ stances.swapaxes(1, 2)
    centres = boxes[:, :3] @ axes[:3, :3].T + axes[:3, 3]
    sizes = np.einsum("nij,nj->ni", np.abs(stances), boxes[:, 3:6])
    return dataclasses.replace(
        upright,
        boxes=np.column_stack([centres, sizes, np.arctan2(rotations[:, 1, 0], rotations[:, 0, 0])]),
        orientations=rotation_class().from_matrix(rotations).as_quat(),
    )


def _is_identity(axes: np.ndarray) -> bool:
    return bool((axes == np.eye(4)).all())


def _yawed(yaws: np.ndarray) -> np.ndarray:
    return rotation_class().from_rotvec(yaws[:, None] * _Z).as_matrix()


def _tilted(ups: np.ndarray) -> np.ndarray:
    """(N, 3, 3): the smallest rotations that take z to `ups`. Their quaternions are (z × up, 1 + z · up)."""
    return rotation_class().from_quat(np.column_stack([np.cross(_Z, ups), 1 + ups[:, 2]])).as_matrix()
