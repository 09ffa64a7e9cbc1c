"""What the trackers are timed on. Frames are made one at a time, so that they add little to the peak memory."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, repeat
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from transmot_ros.formats.frames import read_frames
from transmot_ros.formats.motchallenge import find_sequences, read_sequence
from transmot_ros.formats.sequence import Sequence
from transmot_ros.training.simulator import Scene, render, simulate

FRAMES = 150  # of a crowd or a video
CUT = 10  # frames after which the `turnover` layout moves everyone


class Frame(NamedTuple):
    detections: np.ndarray  # (N, 6) x1 y1 x2 y2 score class
    image: np.ndarray | None


@dataclass(frozen=True)
class Workload:
    """Copies of one crowd in some layout, or a suite of recordings as it is.

    tiled      side by side, on a canvas that grows
    fitted     side by side, shrunk to fit one frame
    packed     on top of each other in one frame, four times as dense as the original
    turnover   tiled, but everyone jumps elsewhere three times a second, which leaves ever more occluded tracks
    """

    name: str
    layout: str = "tiled"
    objects: int = 0  # in a frame on average; 0 for a suite as it is
    images: bool = False
    source: str | None = None  # a suite or a sequence; by default a simulated crowd

    def runs(self) -> Iterator[tuple[float, Iterator[Frame]]]:
        """The rate and the frames of each recording."""
        sequences = map(read_sequence, find_sequences(Path(self.source))) if self.source else [simulated_crowd()]
        for sequence in sequences:
            frames = _frames(sequence, self.images)
            if self.objects or self.images:
                frames = islice(frames, FRAMES)
            yield sequence.rate, self._arranged(sequence, frames) if self.objects else frames

    def _arranged(self, sequence: Sequence, frames: Iterator[Frame]) -> Iterator[Frame]:
        assert sequence.size is not None
        size, found = np.array(sequence.size), sequence.detections
        centres = found.boxes[found.frames < FRAMES, ::2].mean(axis=1)
        exact = self.objects * min(FRAMES, len(sequence.stamps)) / len(centres)
        copies = math.ceil(exact)
        columns = math.ceil(math.sqrt(copies))
        edge = np.quantile(centres, exact - copies + 1)  # the last copy is cut here, to make the count

        rng = np.random.default_rng(0)
        scale = {"fitted": 1 / columns, "packed": min(1, 2 / math.sqrt(copies))}.get(self.layout, 1.0)
        corners = np.transpose(np.divmod(np.arange(copies), columns)[::-1]) * size * scale
        if self.layout == "packed":
            corners = rng.random((copies, 2)) * size * (1 - scale)
        for index, (detections, image) in enumerate(frames):
            if self.layout == "turnover" and index % CUT == 0:
                corners = rng.random((copies, 2)) * size * columns
            tiles = np.repeat(detections[None], copies, axis=0)
            tiles[:, :, :4] = tiles[:, :, :4] * scale + np.tile(corners, 2)[:, None]
            rows = np.vstack([*tiles[:-1], tiles[-1, detections[:, :4:2].mean(axis=1) <= edge]])
            yield Frame(rows, None if image is None else _mosaic(image, columns))


def simulated_crowd() -> Scene:
    """About 48 detections a frame, at 1080p and 30 Hz, from a still camera."""
    return simulate(40, "crowd", rate=30, mount="still")


def _frames(sequence: Sequence, images: bool) -> Iterator[Frame]:
    found = sequence.detections
    table = np.column_stack([found.boxes, found.scores, found.classes.clip(0)]).astype(np.float32)
    pictures = (
        repeat(None) if not images else render(sequence) if isinstance(sequence, Scene) else read_frames(sequence)
    )
    return map(Frame, (table[rows] for rows in sequence.rows_by_frame(found)), pictures)


def _mosaic(image: np.ndarray, columns: int) -> np.ndarray:
    small = cv2.resize(image, None, fx=1 / columns, fy=1 / columns)
    return cv2.resize(np.tile(small, (columns, columns, 1)), image.shape[1::-1])
