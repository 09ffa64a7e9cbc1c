"""Tracks in 3D, for RViz."""

from geometry_msgs.msg import Point, Pose, Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from transmot_ros.stream.frame import Frame
from transmot_ros.vision.drawing import colour_of

_BALL, _ARROW, _TEXT = Vector3(x=0.3, y=0.3, z=0.3), Vector3(x=0.04, y=0.1, z=0.1), Vector3(z=0.25)  # metres


def markers(frame: Frame) -> MarkerArray:
    """For each track with a position: a ball, a label, and an arrow to where it will be in a second."""
    drawn = [frame.header._replace(frame_id=frame.pose_frame).put_on(Marker(action=Marker.DELETEALL))]
    header, located = drawn[0].header, frame.locations
    if located is None:
        return MarkerArray(markers=drawn)
    for number, row in enumerate(located.known.nonzero()[0].tolist()):
        track_id, position = int(frame.tracks.ids[row]), located.positions[row]
        blue, green, red = (channel / 255 for channel in colour_of(track_id))
        here, ahead = (_point(*place.tolist()) for place in (position, position + located.velocities[row]))
        common = {"header": header, "id": number, "color": ColorRGBA(r=red, g=green, b=blue, a=0.6)}
        white = {**common, "color": ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)}
        label, pose = str(track_id), Pose(position=here)
        drawn += [
            Marker(ns="position", type=Marker.SPHERE, pose=pose, scale=_BALL, **common),
            Marker(ns="velocity", type=Marker.ARROW, points=[here, ahead], scale=_ARROW, **common),
            Marker(ns="id", type=Marker.TEXT_VIEW_FACING, pose=pose, scale=_TEXT, text=label, **white),
        ]
    return MarkerArray(markers=drawn)


def _point(x: float, y: float, z: float) -> Point:
    return Point(x=x, y=y, z=z)
