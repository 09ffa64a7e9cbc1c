"""One interface to sequences and bags, for tracking either from start to end."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from transmot_ros.formats import motchallenge
from transmot_ros.formats.bag import is_bag
from transmot_ros.formats.bag_recording import BagRecording
from transmot_ros.formats.convert import header_at
from transmot_ros.formats.options import ReadOptions
from transmot_ros.formats.results import track_frames
from transmot_ros.formats.sequence import DetectionTable
from transmot_ros.stream.coordinates import Size, onto_image
from transmot_ros.stream.frame import Frame
from transmot_ros.stream.pipeline import Pipeline


class SequenceRecording:
    """A MOTChallenge folder or a bare detection file."""

    def __init__(self, path: Path, options: ReadOptions, pipeline: Pipeline) -> None:
        sequence = options.read_sequence(path)
        table, settings = sequence.detections, pipeline.settings
        rows = settings.wanted_rows(table.classes.astype(str))
        boxes = onto_image(table.boxes[rows], sequence.size, settings)
        table = DetectionTable(table.frames[rows], boxes, table.scores[rows], table.classes[rows])
        self._sequence = replace(sequence, detections=table)
        self._tracker = pipeline.tracker
        self.length, self.rate = len(sequence.stamps), sequence.rate

    def image_size(self) -> Size | None:
        return self._sequence.size

    def boxes(self) -> Iterable[np.ndarray]:
        """Each frame's detections."""
        table = self._sequence.detections
        return (table.boxes[rows] for rows in self._sequence.rows_by_frame(table))

    def track(self) -> Iterator[tuple[int, Frame]]:
        """Each frame's tracks, with the nanoseconds at which it was recorded."""
        results = track_frames(self._tracker, self._sequence)
        for seconds, (tracks, image) in zip(self._sequence.stamps.tolist(), results, strict=True):
            header = header_at(seconds)
            yield header.stamp, Frame(header, seconds, tracks, image=image)


Recording = SequenceRecording | BagRecording


def open_recording(path: Path, options: ReadOptions, pipeline: Pipeline) -> Recording:
    return (BagRecording if is_bag(path) else SequenceRecording)(path, options, pipeline)


def find_recordings(path: Path) -> list[Path]:
    """`path` if it is a file, a sequence or a bag, or else the sequences and bags in it and in its subfolders."""
    if not path.exists():
        raise FileNotFoundError(f"{path} does not exist")
    found = [path] if path.is_file() else motchallenge.search(path, lambda p: motchallenge.is_sequence(p) or is_bag(p))
    if not found:
        raise FileNotFoundError(f"{path} holds neither a MOTChallenge sequence nor a bag")
    return found
