"""The command line's options for reading recordings."""

from dataclasses import dataclass, replace
from pathlib import Path

from transmot_ros.formats import motchallenge
from transmot_ros.formats.sequence import Sequence


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for a recording's frame rate, images, detections and topics."""

    use_images: bool = True
    rate: float | None = None
    images: Path | None = None
    detections: Path | None = None  # a file, or a folder with <sequence>.txt
    detection_topic: str | None = None
    image_topic: str | None = None

    def detection_file(self, sequence: Path) -> Path | None:
        if self.detections and self.detections.is_dir():
            return self.detections / f"{motchallenge.sequence_name(sequence)}.txt"
        return self.detections

    def read_sequence(self, path: Path) -> Sequence:
        sequence = motchallenge.read_sequence(
            path, rate=self.rate, images=self.images, detections=self.detection_file(path), labelled=False
        )
        return sequence if self.use_images else replace(sequence, images=None)
