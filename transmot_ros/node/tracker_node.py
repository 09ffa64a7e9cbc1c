"""The node: topics, parameters and a lifecycle around a `Pipeline`."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleState, TransitionCallbackReturn
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_srvs.srv import Trigger

from transmot_ros.node import parameters
from transmot_ros.node.diagnostics import Diagnostics
from transmot_ros.node.identities import IdentityServices
from transmot_ros.node.message_type import AUTO, first_codec, message_class, published_codec
from transmot_ros.node.outputs import Outputs
from transmot_ros.node.settings import NODE_NAME, NodeSettings
from transmot_ros.node.topics import QUEUE_DEPTH, Input
from transmot_ros.node.transforms import TfListener
from transmot_ros.node.watchdog import Watchdog
from transmot_ros.stream.backlog import Backlog, ImageWait, QueuedMessage
from transmot_ros.stream.codecs.message import Codec
from transmot_ros.stream.header import Header
from transmot_ros.stream.pipeline import Pipeline
from transmot_ros.stream.settings import split

# These were chosen by judgement.
IMAGE_POLL = 0.0005  # seconds between checks for a late image, which is a tenth of the shortest wait
IMAGE_QUEUE_DEPTH = 16  # Half a second at 30 Hz is enough, since every frame empties the queue into the image buffer.
GRAPH_POLL = 0.25  # seconds between checks of the publishers' type and QoS. Graph queries are too slow for every frame.


class TrackerNode(parameters.ConfigurableNode):
    """Subscribes only while it is active. Bad settings or weights raise an error here, before it has any state."""

    def __init__(self) -> None:
        super().__init__(NODE_NAME)
        declarations = NodeSettings.declarations() | Pipeline.declarations()
        own, pipelines = split(self.take_given(declarations), NodeSettings)
        self._settings = NodeSettings().changed(own)
        codec = first_codec(self._settings.detection_type)
        kind = message_class(codec.name)
        self._pipeline = pipeline = Pipeline(pipelines, self._warn, codec)
        self._tracker = pipeline.tracker  # whose settings the parameters show
        self.declare_settings(self._settings, pipeline.tracker.settings, pipeline.settings)
        self._tf = TfListener(self, pipeline.localizer.transforms)
        if pipeline.settings.target_frame:
            self._tf.listen()
        self._backlog, self._image_wait, self._active = Backlog(), ImageWait(), False

        self._detections = Input(self, kind, "detections", self._on_detections, depth=QUEUE_DEPTH, raw=True)
        self._images = self._image_input("image", self._settings.image_transport, self._on_image)
        self._depths = self._image_input("depth", self._settings.depth_transport, self._on_depth)
        self._embeddings = Input(self, Image, "embeddings", self._on_embeddings, depth=QUEUE_DEPTH)
        self._camera_info = Input(self, CameraInfo, "camera_info", pipeline.localizer.calibrate, depth=1)
        self._inputs = (self._images, self._depths, self._embeddings, self._camera_info, self._detections)
        self._outputs = Outputs(self, pipeline, kind)
        self._diagnostics = Diagnostics(self, pipeline.tracker.device)
        self._watchdog = Watchdog(self, self._detections, self._images, pipeline.warn)

        self.on_change(declarations, self._configure)
        self.create_service(Trigger, "~/reset", self._on_reset)
        IdentityServices(self, pipeline, lambda: self._settings.identities_file)
        self._more_queued = self.create_guard_condition(self._track_next)
        steady = Clock(clock_type=ClockType.STEADY_TIME)  # These timers must run while /clock is paused or missing.
        self.create_timer(GRAPH_POLL, self._follow_publishers, clock=steady)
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
        self._active = True
        self.get_logger().info(f"Ready {self._networks()}: {self._detections.topic} -> {self._outputs.tracks.topic}")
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

    def _image_input(self, name: str, transport: str, callback: Callable[[Any], None]) -> Input:
        if transport == "raw":
            return Input(self, Image, name, callback, depth=IMAGE_QUEUE_DEPTH)
        topic = f"{self.resolve_topic_name(name)}/{transport}"
        return Input(self, CompressedImage, topic, callback, depth=IMAGE_QUEUE_DEPTH)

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
        self._tf.take()
        for camera_info in self._camera_info.take():
            self._pipeline.localizer.calibrate(camera_info)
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

    def _on_depth(self, message: Any) -> None:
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
        if pipelines.get("target_frame"):
            self._tf.listen()
        self._pipeline.configure(**pipelines)
        self._settings = settings

    def _follow_publishers(self) -> None:
        if self._settings.detection_type == AUTO:
            pipeline = self._pipeline
            codec = published_codec(self._detections.published_types(), pipeline.codec, pipeline.warn)
            if codec is not pipeline.codec:
                self._change_type(codec)
        if self._tracker is not self._pipeline.tracker:
            self._tracker = self._pipeline.tracker
            self.show_settings(self._tracker.settings)
            self.get_logger().info(
                f"Tracking boxes in {'3D' if self._pipeline.is_3d else 'the image'} {self._networks()}."
            )
        for subscription in self._inputs if self._active else ():
            subscription.connect()

    def _change_type(self, codec: Codec) -> None:
        """The subscription comes last, so that a publisher which waits for it loses no message and no answer."""
        self.get_logger().info(f"{self._detections.topic} is {codec.name}, and so is {self._outputs.tracks.topic}.")
        self._backlog.clear()
        for topic in (self._detections, self._outputs.tracks, self._outputs.predicted):
            topic.set_type(message_class(codec.name))
        self._pipeline.use(codec)

    def _networks(self) -> str:
        tracker = self._pipeline.tracker
        used = {"weights": tracker.weights, "encoder": tracker.encoder_weights}
        named = " and ".join(f"{role} {file.name} ({file.licence})" for role, file in used.items() if file)
        return f"on {tracker.device}, with {named}"

    def _report(self) -> None:
        totals = {
            **self._pipeline.counts,
            "inputs": self._detections.received,
            "dropped frames": self._backlog.dropped,
            "dropped boxes": self._pipeline.tracker.dropped_boxes,
        }
        silence = self._watchdog.check(totals, not self._pipeline.is_3d) if self._active else "Not active"
        self._diagnostics.report(totals, silence)

    def _now(self) -> int:
        """Nanoseconds. A simulated clock stays at zero for as long as nothing publishes /clock."""
        return self.get_clock().now().nanoseconds or time.monotonic_ns()

    def _warn(self, warning: str) -> None:
        self.get_logger().warning(warning)
