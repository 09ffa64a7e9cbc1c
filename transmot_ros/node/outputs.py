"""Everything that the node publishes about tracks. All but `tracks` is made only while someone subscribes."""

from functools import cached_property

import cv2
import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from sensor_msgs.msg import Image
from visualization_msgs.msg import MarkerArray

from transmot_ros.msg import TrackArray, TrackEvent, TrackEventArray
from transmot_ros.node.images import image_message
from transmot_ros.node.markers import markers
from transmot_ros.node.topics import QUEUE_DEPTH, Output
from transmot_ros.stream.codecs.track_array import state_rows, write_states
from transmot_ros.stream.frame import Frame
from transmot_ros.stream.pipeline import Pipeline
from transmot_ros.tracking.events import EventKind
from transmot_ros.vision.birds_eye import BirdsEye
from transmot_ros.vision.drawing import Painter, blank_canvas

# The debug image's longer side, in pixels: half of 1080p. A larger one costs more to send than its frame to track.
DEBUG_SIDE = 960
_MAX_EXTENT = 16_384  # pixels. This is beyond any camera, so a box further out does not shrink the canvas.


class Outputs:
    """The publishers. `kind` is the type of the detections."""

    def __init__(self, node: Node, pipeline: Pipeline, kind: type) -> None:
        self.tracks = Output(node, kind, "tracks", depth=QUEUE_DEPTH)
        self.predicted = Output(node, kind, "~/predicted")
        self._states = Output(node, TrackArray, "~/states", depth=QUEUE_DEPTH)
        self._events = Output(node, TrackEventArray, "~/events", depth=QUEUE_DEPTH)
        self._target = Output(node, PoseStamped, "~/target", depth=1)
        self._markers = Output(node, MarkerArray, "~/markers", depth=1)
        self._debug_image = Output(node, Image, "~/debug_image", depth=1)
        self._pipeline = pipeline
        self._painter = Painter()
        self._extent = np.zeros(2)  # How far right and down boxes have been, which sizes a blank canvas.

    def publish_details(self, frame: Frame) -> None:
        """Publish the events, target, states, markers and debug image."""
        if frame.events and self._events.wanted:
            events = [
                TrackEvent(kind=EventKind[kind.upper()].value, id=track_id, into=into or 0)
                for kind, track_id, into in frame.events
            ]
            self._events.publish(frame.header.put_on(TrackEventArray(events=events)))
        if self._pipeline.target and self._target.wanted:
            self._publish_target(frame)
        if self._states.wanted:
            self._states.publish(self._serialized_states(frame))
        if frame.pose_frame and self._markers.wanted:
            self._markers.publish(markers(frame))
        if self._debug_image.wanted:
            self._debug_image.publish(frame.header.put_on(image_message(self._picture(frame))))

    def _publish_target(self, frame: Frame) -> None:
        """Only a frame in which the target was matched counts, since a robot would drive to a guess."""
        seen = (frame.tracks.ids == self._pipeline.target) & (frame.tracks.confidences > 0)
        if seen.any() and frame.locations is None:
            self._pipeline.warn("The target has no position: ~/target needs depth and camera_info, or detected poses.")
        if frame.locations is None or not (seen & frame.locations.known).any():
            return
        message = frame.header._replace(frame_id=frame.pose_frame).put_on(PoseStamped())
        position = message.pose.position
        position.x, position.y, position.z = frame.locations.positions[seen][0].tolist()
        self._target.publish(message)

    def _serialized_states(self, frame: Frame) -> bytes:
        occluded = self._pipeline.tracker.occluded()
        located = self._pipeline.locate(occluded, frame)
        rows = state_rows(frame.tracks, frame.locations, occluded=False) + state_rows(occluded, located, occluded=True)
        return write_states(frame.header, rows, frame.pose_frame)

    @cached_property
    def _from_above(self) -> BirdsEye:
        return BirdsEye()

    def _picture(self, frame: Frame) -> np.ndarray:
        if frame.is_3d:
            return self._from_above.draw(frame.tracks, self._pipeline.tracker.occluded(), frame.seconds)
        self._extent = np.maximum(
            self._extent, frame.tracks.boxes[:, 2:].max(axis=0, initial=1.0).clip(max=_MAX_EXTENT)
        )
        width, height = self._pipeline.image_size or self._extent.tolist()
        scale = DEBUG_SIDE / max(width, height)
        if frame.image is not None:
            scale = min(scale, 1.0)
        size = max(round(width * scale), 1), max(round(height * scale), 1)
        canvas = blank_canvas(size) if frame.image is None else cv2.resize(frame.image, size)
        return self._painter.draw(canvas, frame.tracks, self._pipeline.tracker.occluded(), frame.seconds, scale=scale)
