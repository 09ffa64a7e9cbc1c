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


def crowd(frame, count, life=None):
    """Boxes of people who circle on a grid. With `life`, each leaves after so many frames and another comes."""
    slots = np.arange(count)
    columns = int(np.ceil(np.sqrt(2 * count)))
    phase = frame / RATE + slots
    corners = np.stack(
        [slots % columns * 180 + 60 + 50 * np.sin(phase), slots // columns * 200 + 30 + 20 * np.cos(phase)]
    )
    if life:
        generation = (frame + slots * life // count) // life
        corners[1] += 2000 * (generation % 50)  # far from anyone who is still remembered
    noise = np.random.default_rng(frame).normal(0, 1.5, (count, 4))
    return np.hstack([corners.T, corners.T + np.array([50, 130])]) + noise


def crowd_message(frame, count, life=None):
    return detections_message(header_at(frame / RATE), crowd(frame, count, life))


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
