"""transmot_ros/TrackArray as serialized bytes. msg/TrackState.msg has a fixed size, so it is one row of an array."""

import struct

import numpy as np

from transmot_ros.stream.codecs.message import IMAGE_BOX_SIZE
from transmot_ros.stream.header import ENCAPSULATION, Header
from transmot_ros.tracking.locator import Locations
from transmot_ros.tracking.tracks import Tracks

TRACKED, MISSED, OCCLUDED = range(3)
_TRACK_STATE = np.dtype(
    [
        ("id", "<u8"),
        ("center", "<f8", 2),
        ("size", "<f8", 2),
        ("velocity", "<f8", 2),
        ("age", "<f8"),
        ("unseen", "<f8"),
        ("position", "<f8", 3),
        ("linear_velocity", "<f8", 3),
        ("detection_index", "<i4"),
        ("state", "u1"),
        ("stage", "u1"),
        ("has_position", "?"),
    ],
    align=True,
)


def state_rows(tracks: Tracks, locations: Locations | None, occluded: bool) -> bytes:
    """A serialized TrackState for each track."""
    rows: np.ndarray = np.zeros(len(tracks), _TRACK_STATE)
    if tracks.boxes.shape[1] == IMAGE_BOX_SIZE:  # A cuboid has nothing in pixels.
        near, far = tracks.boxes[:, :2], tracks.boxes[:, 2:]
        rows["center"], rows["size"], rows["velocity"] = (near + far) / 2, far - near, tracks.velocities
    rows["id"], rows["age"], rows["unseen"] = tracks.ids, tracks.ages, tracks.unseen
    rows["detection_index"], rows["stage"] = tracks.detection_index, tracks.stages
    rows["state"] = OCCLUDED if occluded else np.where(tracks.detection_index < 0, MISSED, TRACKED)
    if locations is not None:
        rows["has_position"] = locations.known
        rows["position"], rows["linear_velocity"] = locations.positions, locations.velocities
    return rows.tobytes()


def write_states(header: Header, rows: bytes, position_frame: str) -> bytes:
    """The serialized message around `state_rows`."""
    start = header.serialized() + struct.pack("<I", len(rows) // _TRACK_STATE.itemsize)
    padding = bytes(-len(start) % 8 if rows else 0)
    name = position_frame.encode() + b"\0"
    return b"".join([ENCAPSULATION, start, padding, rows, struct.pack("<I", len(name)), name])
