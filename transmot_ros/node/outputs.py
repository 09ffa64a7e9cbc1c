"""Everything that the node publishes about tracks. All but `tracks` is made only while someone subscribes."""

import cv2
import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray
from visualization_msgs.msg import MarkerArray

from transmot_ros.msg import TrackArray
from transmot_ros.node.images import image_message
from transmot_ros.node.markers import markers
from transmot_ros.node.topics import QUEUE_DEPTH, Output
from transmot_ros.stream.codecs.track_array import state_rows, write_states
from transmot_ros.stream.frame import Frame
from transmot_ros.stream.pipeline import Pipeline
from transmot_ros.vision.drawing import Painter, blank_canvas

# The debug image's longer side, in pixels: half of 1080p. A larger one costs more to send than its frame to track.
DEBUG_SIDE = 960
_MAX_EXTENT = 16_384  # pixels. This is beyond any camera, so a box further out does not shrink the canvas.


class Outputs:
    """The publishers."""

    def __init__(self, node: Node, pipeline: Pipeline) -> None:
        self.tracks = Output(node, Detection2DArray, "tracks", depth=QUEUE_DEPTH)
        self.predicted = Output(node, Detection2DArray, "~/predicted")
        self._states = Output(node, TrackArray, "~/states", depth=QUEUE_DEPTH)
        self._markers = Output(node, MarkerArray, "~/markers", depth=1)
        self._debug_image = Output(node, Image, "~/debug_image", depth=1)
        self._pipeline = pipeline
        self._painter = Painter()
        self._extent = np.zeros(2)  # How far right and down boxes have been, which sizes a blank canvas.

    def publish_details(self, frame: Frame) -> None:
        """Publish the states, markers and debug image."""
        if self._states.wanted:
            self._states.publish(self._serialized_states(frame))
        if frame.pose_frame and self._markers.wanted:
            self._markers.publish(markers(frame))
        if self._debug_image.wanted:
            self._debug_image.publish(frame.header.put_on(image_message(self._picture(frame))))

    def _serialized_states(self, frame: Frame) -> bytes:
        occluded = self._pipeline.tracker.occluded()
        located = frame.locations and self._pipeline.localizer.locator.predict(occluded, frame.seconds)
        rows = state_rows(frame.tracks, frame.locations, occluded=False) + state_rows(occluded, located, occluded=True)
        return write_states(frame.header, rows, frame.pose_frame)

    def _picture(self, frame: Frame) -> np.ndarray:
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
