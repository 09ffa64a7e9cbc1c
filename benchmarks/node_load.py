"""What the node's benchmarks share: a made-up crowd, and a rig that times each answer."""

import os
import time
from pathlib import Path

import numpy as np
from vision_msgs.msg import Detection2DArray

from transmot_ros.node.testing import Rig, detections_message, header_at
from transmot_ros.stream.header import Header

RATE = 30
TIMEOUT = 30.0  # seconds


def crowd(frame, count):
    """Boxes of people who circle on a grid."""
    slots = np.arange(count)
    columns = int(np.ceil(np.sqrt(2 * count)))
    phase = frame / RATE + slots
    corners = np.stack(
        [slots % columns * 180 + 60 + 50 * np.sin(phase), slots // columns * 200 + 30 + 20 * np.cos(phase)]
    )
    noise = np.random.default_rng(frame).normal(0, 1.5, (count, 4))
    return np.hstack([corners.T, corners.T + np.array([50, 130])]) + noise


def dressed_crowd(frame, count, life):
    """A small picture of a crowd, and its boxes. Each leaves after `life` frames, and another comes elsewhere."""
    generations = (frame + np.arange(count) * life // count) // life
    boxes = crowd(frame, count) / 5 + np.outer(generations % 3, [0, 125, 0, 125])
    picture = np.full((380, 270, 3), 120, np.uint8)
    for slot, (left, top, right, bottom) in enumerate(boxes.astype(int).clip(0).tolist()):
        shirt, trousers = np.random.default_rng([slot, generations[slot]]).integers(256, size=(2, 3))
        picture[top:bottom, left:right], picture[(top + bottom) // 2 : bottom, left:right] = shirt, trousers
    return boxes, picture


def crowd_message(frame, count):
    return detections_message(header_at(frame / RATE), crowd(frame, count))


class TimedRig(Rig):
    """`latencies` has the seconds from publishing to receiving, for each message that was answered."""

    def __init__(self, parameters=None, command=None):
        started = time.perf_counter()
        super().__init__(parameters, command=command)
        self.wait_for_log("Ready on")
        self.seconds_to_ready = time.perf_counter() - started
        self.latencies, self.unanswered, self.answer = [], {}, None
        self.node.create_subscription(Detection2DArray, "tracks", self._receive, 1000, raw=True)
        self._detections = self.publisher(Detection2DArray, "detections", 1000)
        self.rest_until(time.perf_counter() + 1.0)  # for the node to discover the subscription

    def send(self, data):
        self.unanswered[Header.read(data)] = time.perf_counter()
        self._detections.publish(data)

    def exchange(self, data):
        self.send(data)
        if not self.spin_until(lambda: Header.read(data) not in self.unanswered, TIMEOUT):
            raise TimeoutError(f"a frame got no answer; the node's exit status is {self.process.poll()}:\n{self.log}")
        return self.answer

    def rest_until(self, moment):
        self.spin_until(lambda: False, moment - time.perf_counter())

    def paced(self, count, period):
        """The numbers up to `count`, a period apart. Like a camera, it never bursts after a stall of its own."""
        moment = time.perf_counter()
        for number in range(count):
            self.rest_until(moment)
            yield number
            moment += period
            if moment < time.perf_counter() - period:
                moment = time.perf_counter() + period

    def megabytes(self):
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6

    def cpu_seconds(self):
        user, system = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def _receive(self, data):
        self.latencies.append(time.perf_counter() - self.unanswered.pop(Header.read(data)))
        self.answer = data


def milliseconds(seconds):
    """The median and p99."""
    return 1e3 * np.percentile(seconds, [50, 99])
