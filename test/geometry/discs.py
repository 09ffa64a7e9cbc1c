"""A geometry without corners, and a run of it through training and tracking. `test_geometry.py` starts this file."""

import math

import numpy as np
import torch

from transmot_ros.formats.sequence import DetectionTable, LabelTable
from transmot_ros.geometry.base import AxisNoise, Geometry, squash
from transmot_ros.model.config import ModelConfig
from transmot_ros.model.loss import default_loss
from transmot_ros.model.network import TransMOT
from transmot_ros.runtime.torch_engine import TorchEngine
from transmot_ros.tracking.cascade import Cascade
from transmot_ros.tracking.detections import Detections
from transmot_ros.tracking.frame_inputs import FrameInputs
from transmot_ros.tracking.graphs.schema import with_columns
from transmot_ros.tracking.report import report
from transmot_ros.tracking.settings import Settings
from transmot_ros.training.clips import Clip
from transmot_ros.training.samples import collate, run_clip


class Disc(Geometry):
    NUMBERS = ("x", "y", "radius")
    AXES = (AxisNoise(1.0, 9.0, 0.003, 0.02, 0.5),) * 2 + (AxisNoise(0.3, 0.5, 0.001, 0.001, 0.25),)
    SIZE_AXES = (2,)
    OFFSETS = ("x", "y", "radius")

    def is_valid(self, box):
        return box[2] > 0

    def centre(self, box):
        return box[0], box[1]

    def size(self, box):
        return 2 * box[2], 2 * box[2]

    def bounds(self, box):
        return box[0] - box[2], box[1] - box[2], box[0] + box[2], box[1] + box[2]

    def area(self, box):
        return math.pi * box[2] ** 2

    def intersection(self, a, b):
        """Near enough: the smaller disc's area, fading with the distance."""
        return min(self.area(a), self.area(b)) * max(1 - math.hypot(a[0] - b[0], a[1] - b[1]) / (a[2] + b[2]), 0.0)

    def to_axes(self, box):
        return box[0], box[1], math.log(box[2])

    def from_axes(self, positions):
        return positions[0], positions[1], math.exp(positions[2])

    def shifted(self, box, offset):
        return box[0] + offset[0], box[1] + offset[1], box[2]

    def recentred(self, box, x, y, zoom):
        return x, y, box[2] * zoom

    def blend(self, box, detected, gains):
        for number in range(3):
            box[number] += gains[number] * (detected[number] - box[number])
        return True

    def error(self, box, truth, number):
        return (box[number] - truth[number]) / truth[2]

    def describe_offsets(self, row, box, reference):
        row.x, row.y = squash((box[0] - reference[0]) / box[2]), squash((box[1] - reference[1]) / box[2])
        row.radius = squash(1 - reference[2] / box[2])


def main():
    """Train a network on three rolling discs, track them with it, and print the last frame's ids and boxes."""
    geometry, rng, stamps = Disc(), np.random.default_rng(0), np.arange(60) / 20
    config = with_columns(ModelConfig(), geometry)
    discs = np.array([[100, 100, 20], [400, 130, 30], [250, 300, 25]]) + stamps[:, None, None] * np.array([40, 10, 0])
    frames, ids, ones = np.repeat(np.arange(60), 3), np.tile(np.arange(3), 60), np.ones(180)
    boxes = discs.reshape(-1, 3)
    clip = Clip(stamps, DetectionTable(frames, boxes, ones, 0 * ids), LabelTable(frames, boxes, ids, ones > 0, ones))
    graphs, targets = collate([sample for _ in range(6) for sample in run_clip(clip, config, None, rng, geometry)])

    torch.manual_seed(0)
    network = TransMOT(config)
    optimiser = torch.optim.Adam(network.parameters(), 0.003)
    for _ in range(60):
        optimiser.zero_grad()
        default_loss(network.predict(graphs), graphs, targets).backward()
        optimiser.step()

    cascade = Cascade(geometry, config, TorchEngine(network, "cpu"))
    for stamp, seen in zip(stamps.tolist(), discs.astype(np.float32), strict=True):
        detections = Detections(seen, np.ones(3, np.float32), np.zeros(3, int), np.eye(3, dtype=np.float32))
        cascade.step(detections, stamp, FrameInputs(), Settings(tau_M=1))
    ids, boxes, *_ = report(geometry, cascade.lifecycle.tracklets, cascade.lifecycle.stream_stats, True, 0.0)
    print(np.column_stack([ids, boxes]).tolist())


if __name__ == "__main__":
    main()
