"""Every test here talks over DDS to the real node in a process of its own."""

import contextlib
import functools

import numpy as np
import pytest

pytest.importorskip("transmot_ros.msg", reason="the node's tests need ROS 2: run scripts/test")

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray

from transmot_ros.node.images import image_message
from transmot_ros.node.loopback import use_loopback
from transmot_ros.node.testing import Rig, detections_message, header_at
from transmot_ros.stream.header import Header

PICTURE = np.random.default_rng(0).integers(256, size=(180, 320, 3), dtype=np.uint8)


class Robot(Rig):
    """A camera and a detector that watch two people walk to the right at 20 pixels a second."""

    @staticmethod
    def people(seconds):
        return np.array([[40.0, 40, 80, 160], [160, 30, 200, 150]]) + 20 * seconds * np.array([1, 0, 1, 0])

    def connect(self, qos=100, topic="detections"):
        self.wait_for_log("Ready on")
        self.tracks = self.listen(Detection2DArray, "tracks", raw=True)
        self.detections = self.publisher(Detection2DArray, topic, qos)
        self.state()
        return self

    def watch(self, kind, name):
        messages = self.listen(kind, f"transmot_tracker/{name}")
        self.state()
        return messages

    def send(self, seconds, boxes=None, header=None):
        boxes = self.people(seconds) if boxes is None else boxes
        self.detections.publish(detections_message(header or header_at(seconds), boxes))

    def answer(self):
        self.wait(lambda: self.tracks, f"no tracks came:\n{self.log}")
        return deserialize_message(self.tracks.popleft(), Detection2DArray)

    def ids(self, seconds, boxes=None, header=None):
        """One frame's ids, from left to right."""
        self.send(seconds, boxes, header)
        answer = self.answer()
        assert Header.of(answer) == (header or header_at(seconds))
        return [int(track.id) for track in sorted(answer.detections, key=lambda track: track.bbox.center.position.x)]

    def walk(self, start=0.0, frames=10, rate=30):
        """The ids at the end of a stretch."""
        return [self.ids(start + frame / rate) for frame in range(frames)][-1]

    @functools.cached_property
    def camera(self):
        return self.publisher(Image, "image", 30)

    def show(self, seconds, picture=PICTURE):
        self.camera.publish(self.stamped(image_message(picture), seconds))

    @staticmethod
    def stamped(message, seconds):
        return header_at(seconds).put_on(message)

    def diagnostics(self, ready=lambda values: True):
        """The first report from now on whose values are `ready`."""
        reports, found = self.listen(DiagnosticArray, "/diagnostics"), []

        def came():
            while reports:
                status = reports.popleft().status[0]
                values = {"message": status.message, **{pair.key: pair.value for pair in status.values}}
                if self.namespace[1:] in status.name and ready(values):
                    found.append(values)
            return found

        self.wait(came, "no such diagnostics came")
        return found[0]


@pytest.fixture(autouse=True, scope="session")
def loopback():
    use_loopback()


@pytest.fixture
def start():
    """Starts nodes, and checks afterwards that each survived and then left quietly at Ctrl-C."""
    with contextlib.ExitStack() as stack:
        robots = []

        def start(*remaps, command=None, **parameters):
            robots.append(stack.enter_context(contextlib.closing(Robot(parameters, *remaps, command=command))))
            return robots[-1]

        yield start
        for robot in robots:
            if "Ready on" in robot.log:
                assert robot.interrupt() == 0, robot.log
            assert "Traceback" not in robot.log, robot.log


@pytest.fixture
def robot(start):
    return start().connect()
