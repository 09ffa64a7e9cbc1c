"""The node: topics, parameters and a lifecycle around a `Pipeline`."""

import time
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleState, TransitionCallbackReturn
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2DArray

from transmot_ros.node import parameters
from transmot_ros.node.diagnostics import Diagnostics
from transmot_ros.node.identities import IdentityServices
from transmot_ros.node.outputs import Outputs
from transmot_ros.node.settings import NODE_NAME, NodeSettings
from transmot_ros.node.topics import QUEUE_DEPTH, Input
from transmot_ros.node.watchdog import Watchdog
from transmot_ros.stream.backlog import Backlog, ImageWait, QueuedMessage
from transmot_ros.stream.header import Header
from transmot_ros.stream.localizer import TargetFrame
from transmot_ros.stream.pipeline import Pipeline
from transmot_ros.stream.settings import split

# These were chosen by judgement.
IMAGE_POLL = 0.0005  # seconds between checks for a late image, which is a tenth of the shortest wait
IMAGE_QUEUE_DEPTH = 16  # Half a second at 30 Hz is enough, since every frame empties the queue into the image buffer.
QOS_POLL = 0.25  # seconds between checks of the publishers' QoS. Graph queries are too slow for every frame.


class TrackerNode(parameters.ConfigurableNode):
    """Subscribes only while it is active. Bad settings or weights raise an error here, before it has any state."""

    def __init__(self) -> None:
        super().__init__(NODE_NAME)
        declarations = NodeSettings.declarations() | Pipeline.declarations()
        own, pipelines = split(self.take_given(declarations), NodeSettings)
        self._settings = NodeSettings().changed(own)
        self._pipeline = pipeline = Pipeline(pipelines, self._warn)
        self.declare_settings(self._settings, pipeline.tracker.settings, pipeline.settings)
        pipeline.localizer.set_target_frame(self._target(self._settings.target_frame))
        self._backlog, self._image_wait, self._active = Backlog(), ImageWait(), False

        compressed = self._settings.image_transport == "compressed"
        image_topic = self.resolve_topic_name("image") + "/compressed" if compressed else "image"
        self._detections = Input(self, Detection2DArray, "detections", self._on_detections, depth=QUEUE_DEPTH, raw=True)
        self._images = Input(
            self, CompressedImage if compressed else Image, image_topic, self._on_image, depth=IMAGE_QUEUE_DEPTH
        )
        self._depths = Input(self, Image, "depth", self._on_depth, depth=IMAGE_QUEUE_DEPTH)
        self._embeddings = Input(self, Image, "embeddings", self._on_embeddings, depth=QUEUE_DEPTH)
        camera_info = Input(self, CameraInfo, "camera_info", pipeline.localizer.calibrate, depth=1)
        self._inputs = (self._images, self._depths, self._embeddings, camera_info, self._detections)
        self._outputs = Outputs(self, pipeline)
        self._diagnostics = Diagnostics(self, pipeline.tracker.device)
        self._watchdog = Watchdog(self, self._detections, self._images, pipeline.warn)

        parameters.on_change(self, declarations, self._configure)
        self.create_service(Trigger, "~/reset", self._on_reset)
        IdentityServices(self, pipeline, lambda: self._settings.identities_file)
        self._more_queued = self.create_guard_condition(self._track_next)
        steady = Clock(clock_type=ClockType.STEADY_TIME)  # These timers must run while /clock is paused or missing.
        self.create_timer(QOS_POLL, self._follow_publishers, clock=steady)
        self.create_timer(1.0, self._report, clock=steady)

    def start(self) -> None:
        """Become active, unless a lifecycle manager is to do that."""
        if self._settings.autostart:
            self.trigger_configure()
            self.trigger_activate()
        else:
            self.get_logger().info("Waiting to be configured and activated.")

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        try:
            for subscription in self._inputs:
                subscription.connect()
        except (RuntimeError, ValueError) as error:  # rclpy would fail the transition without logging why.
            self.get_logger().error(f"Cannot subscribe: {error}")
            self.on_deactivate(state)
            return TransitionCallbackReturn.FAILURE
        self._active, tracker = True, self._pipeline.tracker
        self.get_logger().info(
            f"Ready on {tracker.device}, with weights {tracker.weights.name} ({tracker.weights.licence}) "
            f"and encoder {tracker.encoder_weights.name} ({tracker.encoder_weights.licence}): "
            f"{self._detections.topic} -> {self._outputs.tracks.topic}"
        )
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._active = False
        for subscription in self._inputs:
            subscription.disconnect()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._pipeline.reset()
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self.on_deactivate(state)

    def _on_detections(self, data: bytes) -> None:
        self._backlog.extend([self._queued(data), *self._take_detections()])
        self._track_next()

    def _track_next(self) -> None:
        """Track one frame, so that requests and timers get their turn however many are waiting."""
        if not (self._backlog and self._active):
            return
        queued = self._backlog.pop(self._settings.max_catch_up)
        self._collect_images(queued)
        started = time.monotonic()
        frame = self._pipeline.track(queued.data, queued.arrival)
        self._outputs.tracks.publish(frame.serialized(self._pipeline.codec))
        self._diagnostics.record(frame.tracks, time.monotonic() - queued.received)
        self._outputs.publish_details(frame)
        self._backlog.finish(time.monotonic() - started, self._take_detections())
        if self._backlog:
            self._more_queued.trigger()

    def _collect_images(self, queued: QueuedMessage) -> None:
        """Take in the images that have come, and wait a little for this frame's if they are about to."""
        while self._images.received or self._depths.received or self._embeddings.received:
            for image in self._images.take():
                self._on_image(image)
            for depth in self._depths.take():
                self._on_depth(depth)
            for embeddings in self._embeddings.take():
                self._on_embeddings(embeddings)
            if not self._pipeline.awaits(queued.stamp):
                return
            if time.monotonic() - queued.received > self._image_wait.seconds(self._settings.image_wait):
                return
            time.sleep(IMAGE_POLL)
            self._backlog.extend(self._take_detections())

    def _take_detections(self) -> list[QueuedMessage]:
        return [self._queued(data) for data in self._detections.take()]

    def _queued(self, data: bytes) -> QueuedMessage:
        queued = QueuedMessage(data, Header.read_or_blank(data).stamp, self._now(), time.monotonic())
        self._image_wait.note_frame(queued.stamp, queued.received)
        return queued

    def _on_image(self, message: Any) -> None:
        header = Header.of(message)
        self._image_wait.note_image(header.stamp, time.monotonic())
        self._pipeline.add_image(message)
        if self._outputs.predicted.wanted:
            self._outputs.predicted.publish(
                self._pipeline.predict(header, self._now()).serialized(self._pipeline.codec)
            )

    def _on_depth(self, message: Image) -> None:
        self._image_wait.note_image(Header.of(message).stamp, time.monotonic())
        self._pipeline.add_depth(message)

    def _on_embeddings(self, message: Image) -> None:
        self._image_wait.note_image(Header.of(message).stamp, time.monotonic())
        self._pipeline.add_embeddings(message)

    def _on_reset(self, request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._pipeline.reset()
        response.success, response.message = True, "Every track is forgotten."
        return response

    def _configure(self, changes: dict[str, Any]) -> None:
        own, pipelines = split(changes, NodeSettings)
        settings = self._settings.changed(own, running=True)
        frame_changed = settings.target_frame != self._settings.target_frame
        target = self._target(settings.target_frame) if frame_changed else None
        self._pipeline.configure(**pipelines)
        if frame_changed:
            self._pipeline.localizer.set_target_frame(target)
        self._settings = settings

    def _target(self, frame_id: str) -> TargetFrame | None:
        if not frame_id:
            return None
        try:
            from transmot_ros.node.transforms import TfTargetFrame
        except ImportError as error:
            raise ValueError(f"target_frame needs tf2_ros: {error}") from error
        return TfTargetFrame(self, frame_id, self._pipeline.warn)

    def _follow_publishers(self) -> None:
        for subscription in self._inputs if self._active else ():
            subscription.connect()

    def _report(self) -> None:
        totals = {
            **self._pipeline.counts,
            "inputs": self._detections.received,
            "dropped frames": self._backlog.dropped,
            "dropped boxes": self._pipeline.tracker.dropped_boxes,
        }
        self._diagnostics.report(totals, self._watchdog.check(totals) if self._active else "Not active")

    def _now(self) -> int:
        """Nanoseconds. A simulated clock stays at zero for as long as nothing publishes /clock."""
        return self.get_clock().now().nanoseconds or time.monotonic_ns()

    def _warn(self, warning: str) -> None:
        self.get_logger().warning(warning)
