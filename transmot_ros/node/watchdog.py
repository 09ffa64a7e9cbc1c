"""Logs why no detections or images arrive, and why frames or images are lost."""

from collections.abc import Callable, Mapping

from rclpy.node import Node

from transmot_ros.node.topics import Input
from transmot_ros.stream.codecs.table import CODECS

# Both were chosen by judgement, so that the usual hiccups of discovery at start-up log nothing.
SILENT_SECONDS = 3
MIN_FAULTS = 3  # times that a fault must happen before it is logged
REMEDIES = {
    "dropped frames": "Detections come faster than they can be tracked. The newest frame wins.",
    "lost images": "Images are lost on the way. Have the camera publish reliably, and start it with "
    "FASTRTPS_DEFAULT_PROFILES_FILE set to this package's config/fastdds_large_images.xml.",
    "late images": "Images arrive after their detections were tracked. Raise image_wait, or start the camera with "
    "FASTRTPS_DEFAULT_PROFILES_FILE set to this package's config/fastdds_large_images.xml.",
}


class Watchdog:
    """Checks the inputs once a second."""

    def __init__(self, node: Node, detections: Input, images: Input, warn: Callable[[str], object]) -> None:
        self._log, self._warn = node.get_logger(), warn
        self._detections, self._images = detections, images
        self._received = self._silent_checks = self._busy_checks = 0

    def check(self, totals: Mapping[str, int], uses_images: bool) -> str | None:
        """Log what is newly wrong. Returns the reason, if detections have been missing for a while."""
        for fault, remedy in REMEDIES.items():
            if totals.get(fault, 0) >= MIN_FAULTS:
                self._warn(remedy)
        if self._detections.received > self._received:
            self._received, self._silent_checks = self._detections.received, 0
            self._busy_checks += 1
            if self._busy_checks == SILENT_SECONDS and uses_images and not self._images.received:
                self._log.info(f"No images on {self._images.topic}: {self._images.why_silent()}. Tracking from boxes.")
            return None
        self._silent_checks += 1
        if self._silent_checks < SILENT_SECONDS:
            return None
        reason = f"No detections on {self._detections.topic}: {self._detections.why_silent(CODECS)}."
        if self._silent_checks == SILENT_SECONDS:
            self._log.warning(reason)
        return reason
