"""The command line's options for reading recordings."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

from transmot_ros.formats import kitti, motchallenge, yolo
from transmot_ros.formats.sequence import Sequence
from transmot_ros.formats.video import VIDEO_SUFFIXES


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for a recording's frame rate, images, detections and topics."""

    use_images: bool = True
    rate: float | None = None
    images: Path | None = None
    detections: Path | None = None  # a file, or a folder with <sequence>.txt
    detection_topic: str | None = None
    image_topic: str | None = None
    depth_topic: str | None = None
    camera_info_topic: str | None = None
    embeddings_topic: str | None = None
    detector: str | None = None  # a model that finds the detections

    def __post_init__(self) -> None:
        if self.rate is not None and not 0 < self.rate < math.inf:
            raise ValueError(f"the frame rate must be above 0, not {self.rate:g}")
        if self.detector is not None and (self.images or self.detections):
            raise ValueError("--detector takes the video or the images as its input, without --images or --detections")

    def detection_file(self, sequence: Path) -> Path | None:
        if self.detections and self.detections.is_dir():
            return self.detections / f"{motchallenge.sequence_name(sequence)}.txt"
        return self.detections

    def read_sequence(self, path: Path) -> Sequence:
        """Any recording whose detections are in text files."""
        images, detections = self.images, self.detection_file(path)
        if path.suffix.lower() in VIDEO_SUFFIXES and path.is_file():
            if detections is None:
                raise ValueError(f"{path} is a video without detections: add --detector MODEL, or --detections FILE")
            images = path
        sequence: Sequence
        if kitti.is_sequence(path):
            sequence = kitti.read_sequence(path, rate=self.rate, images=images, detections=detections)
        elif not motchallenge.is_sequence(path) and yolo.is_sequence(path):
            sequence = yolo.read_sequence(path, motchallenge.sequence_name(path), rate=self.rate, images=images)
        else:
            sequence = motchallenge.read_sequence(
                path, rate=self.rate, images=images, detections=detections, labelled=False
            )
        return sequence if self.use_images and not sequence.is_3d else replace(sequence, images=None)
