"""Tracks in 3D, for RViz."""

import numpy as np
from geometry_msgs.msg import Point, Pose, Quaternion, Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from transmot_ros.stream.codecs.detection3d_array import orientations_of
from transmot_ros.stream.frame import Frame
from transmot_ros.vision.drawing import colour_of

_BALL, _ARROW, _TEXT = np.full(3, 0.3), np.array([0.04, 0.1, 0.1]), 0.25  # metres
# A cuboid's arrow and label grow with it, and have those sizes if it is this many metres across.
_USUAL_SIZE = 0.7


def markers(frame: Frame) -> MarkerArray:
    """For each track with a position: its cuboid or a ball, a label, and an arrow to where it will be in a second."""
    drawn = [frame.header._replace(frame_id=frame.pose_frame).put_on(Marker(action=Marker.DELETEALL))]
    header, located = drawn[0].header, frame.locations
    if located is None:
        return MarkerArray(markers=drawn)
    cuboids = _cuboids(frame) if frame.is_3d else None
    for number, row in enumerate(located.known.nonzero()[0].tolist()):
        track_id, position = int(frame.tracks.ids[row]), located.positions[row]
        blue, green, red = (channel / 255 for channel in colour_of(track_id))
        here, ahead = Point(**_named(position)), Point(**_named(position + located.velocities[row]))
        common = {"header": header, "id": number, "color": ColorRGBA(r=red, g=green, b=blue, a=0.6)}
        white = {**common, "color": ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)}
        pose, zoom = Pose(position=here), 1.0
        if cuboids is None:
            body = Marker(ns="position", type=Marker.SPHERE, pose=pose, scale=Vector3(**_named(_BALL)), **common)
        else:
            size, turned = cuboids[0][row], Pose(position=here, orientation=Quaternion(**_named(cuboids[1][row])))
            body = Marker(ns="box", type=Marker.CUBE, pose=turned, scale=Vector3(**_named(size)), **common)
            zoom = float(np.cbrt(size.prod())) / _USUAL_SIZE
        arrow, letters = Vector3(**_named(zoom * _ARROW)), Vector3(z=zoom * _TEXT)
        drawn += [
            body,
            Marker(ns="velocity", type=Marker.ARROW, points=[here, ahead], scale=arrow, **common),
            Marker(ns="id", type=Marker.TEXT_VIEW_FACING, pose=pose, scale=letters, text=str(track_id), **white),
        ]
    return MarkerArray(markers=drawn)


def _cuboids(frame: Frame) -> tuple[np.ndarray, np.ndarray]:
    """Their (N, 3) sizes, and their (N, 4) orientations in `frame.pose_frame`."""
    message = frame.cuboids()
    orientations = orientations_of(message)
    return message.boxes[:, 3:6], orientations if frame.camera is None else frame.camera.rotate(orientations)


def _named(values: np.ndarray) -> dict[str, float]:
    return dict(zip("xyzw", values.tolist(), strict=False))
