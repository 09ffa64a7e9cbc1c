"""The node `transmot_detector`: images in, vision_msgs/Detection2DArray out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleState, TransitionCallbackReturn
from sensor_msgs.msg import CompressedImage, Image
from vision_msgs.msg import Detection2DArray

from transmot_ros.declaration import Declared, setting
from transmot_ros.detector import DEVICES, MIN_SCORE, Detector
from transmot_ros.node import parameters
from transmot_ros.node.topics import Input, Output
from transmot_ros.stream.codecs.detection2d_array import write_detections
from transmot_ros.stream.codecs.message import DetectionMessage
from transmot_ros.stream.header import BLANK_HEADER, Header
from transmot_ros.stream.images import read_bgr
from transmot_ros.stream.warn_once import WarnOnce

POLL = 0.25  # seconds between checks of the camera's QoS
PATIENCE = 20  # checks without any image before a warning


@dataclass(frozen=True)
class DetectorSettings(Declared):
    """The detector's parameters. Those that the tracker has too mean the same, so both can read one file."""

    detector: str = setting("", "An object-detection model: a name on the Hugging Face hub, or a folder.", live=False)
    detector_min_score: float = setting(MIN_SCORE, "The lowest score that is published.", limits=(0.0, 1.0))
    device: str = setting("auto", "Where the model runs.", choices=DEVICES, live=False)
    image_transport: str = setting(
        "raw", "Whether to read `image` or `image/compressed`.", choices=("raw", "compressed"), live=False
    )
    autostart: bool = setting(True, "Configure and activate at once, without a lifecycle manager.", live=False)


class DetectorNode(parameters.ConfigurableNode):
    """Detects in the newest image whenever it is free, while it is active and something subscribes."""

    def __init__(self) -> None:
        super().__init__("transmot_detector")
        declarations = DetectorSettings.declarations()
        self._settings = settings = DetectorSettings().changed(self.take_given(declarations))
        if not settings.detector:
            raise ValueError("set the parameter detector to a model's name or folder, such as facebook/detr-resnet-50")
        self.declare_settings(settings)
        self._detect = Detector(settings.detector, settings.device, settings.detector_min_score)
        self._serialized(BLANK_HEADER, np.zeros((64, 64, 3), np.uint8))  # The first call is the slowest by far.
        self._warn, self._active, self._polls = WarnOnce(self.get_logger().warning), False, 0

        compressed = settings.image_transport == "compressed"
        topic = self.resolve_topic_name("image") + "/compressed" if compressed else "image"
        self._images = Input(self, CompressedImage if compressed else Image, topic, self._on_image, depth=1)
        self._detections = Output(self, Detection2DArray, "detections")
        self.on_change(declarations, self._configure)
        self.create_timer(POLL, self._follow_camera, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def start(self) -> None:
        """Become active, unless a lifecycle manager is to do that."""
        if self._settings.autostart:
            self.trigger_configure()
            self.trigger_activate()

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._images.connect()
        self._active = True
        self.get_logger().info(
            f"Ready on {self._detect.device}, with {self._settings.detector}: "
            f"{self._images.topic} -> {self._detections.topic}"
        )
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._active = False
        self._images.disconnect()
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self.on_deactivate(state)

    def _on_image(self, message: Any) -> None:
        if not self._detections.wanted:
            return
        try:
            image = read_bgr(message)
        except ValueError as error:
            self._warn(f"Cannot read an image: {error}")
            return
        self._detections.publish(self._serialized(Header.of(message), image))

    def _serialized(self, header: Header, image: np.ndarray) -> bytes:
        return write_detections(DetectionMessage(header, *self._detect(image)))

    def _configure(self, changes: dict[str, Any]) -> None:
        self._settings = self._settings.changed(changes, running=True)
        self._detect.min_score = self._settings.detector_min_score

    def _follow_camera(self) -> None:
        if self._active:
            self._images.connect()
            self._polls += 1
            if self._polls == PATIENCE and not self._images.received:
                self._warn(f"No images on {self._images.topic}: {self._images.why_silent()}. Pass image:=.")
