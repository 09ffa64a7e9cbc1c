"""The node's figures on /diagnostics."""

import time
from collections import Counter
from collections.abc import Mapping

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from transmot_ros.node.topics import Output
from transmot_ros.tracking.tracks import Stage, Tracks

FAULTS = (
    "dropped frames",
    "refused frames",
    "stray frames",
    "dropped boxes",
    "dropped poses",
    "lost images",
    "late images",
    "frames without a transform",
)


class Diagnostics:
    """Rates, latencies and shares are for the time since the previous report; counts are totals."""

    def __init__(self, node: Node, device: str) -> None:
        self._node, self._device = node, device
        self._output = Output(node, DiagnosticArray, "/diagnostics")
        self._latencies: list[float] = []
        self._stages = np.zeros(len(Stage), int)
        self._tracks = 0
        self._reported = time.monotonic()
        self._totals: Counter[str] = Counter()

    def record(self, tracks: Tracks, latency: float) -> None:
        """Note one frame, which took `latency` seconds from its receipt to its tracks' publication."""
        self._latencies.append(latency)
        self._stages += np.bincount(tracks.stages, minlength=len(Stage))
        self._tracks = len(tracks)

    def report(self, totals: Mapping[str, int], silence: str | None) -> None:
        """Publish. `silence` is the reason, if nothing is being tracked."""
        now, totals = time.monotonic(), Counter(totals)
        seconds, recent = now - self._reported, totals - self._totals
        median, p90, p99 = np.percentile(self._latencies or [0.0], [50, 90, 99]) * 1e3
        values = {
            "device": self._device,
            "input rate (Hz)": f"{recent['inputs'] / seconds:.1f}",
            "output rate (Hz)": f"{len(self._latencies) / seconds:.1f}",
            "latency p50 (ms)": f"{median:.2f}",
            "latency p90 (ms)": f"{p90:.2f}",
            "latency p99 (ms)": f"{p99:.2f}",
            "frames with an image (%)": f"{100 * recent['frames with an image'] / max(recent['frames'], 1):.0f}",
            "tracks": self._tracks,
            "stage 1 matches": self._stages[Stage.MOTION],
            "stage 2 matches": self._stages[Stage.TRANSMOT],
            "stage 3 matches": self._stages[Stage.OCCLUSION],
            "births": self._stages[Stage.BIRTH],
            **{name: totals[name] for name in ("frames", "restarts", *FAULTS)},
        }
        problem = silence or ", ".join(f"{recent[name]} {name}" for name in FAULTS if recent[name])
        status = DiagnosticStatus(
            level=DiagnosticStatus.WARN if problem else DiagnosticStatus.OK,
            name=f"{self._node.get_fully_qualified_name().lstrip('/')}: tracking",
            message=problem or "Tracking",
            hardware_id=self._device,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._output.publish(message)
        self._reported, self._totals, self._latencies = now, totals, []
