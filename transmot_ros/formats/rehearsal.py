"""A short made-up stream of each kind, which calls every kernel that tracking can."""

import struct
from collections.abc import Iterator

import numpy as np

from transmot_ros.formats.results import track_offline
from transmot_ros.stream.codecs.message import CUBOID_SIZE, Codec, DetectionMessage
from transmot_ros.stream.codecs.table import CODECS
from transmot_ros.stream.header import SECOND, Header
from transmot_ros.stream.pipeline import Pipeline
from transmot_ros.stream.rvl import read_rvl
from transmot_ros.tracking.tracker import Tracker
from transmot_ros.tracking.tracks import Tracks

_BOXES = np.array([[20.0, 20, 60, 120], [50, 30, 90, 130]])
_CUBOIDS = np.array([[9.0, 0, 1, 4, 2, 2, 0], [11, 1, 1, 4, 2, 2, 1]])
_TICKS = (*range(1, 13), 40, 41, 42)  # tenths of a second. The pause makes the pipeline doubt a stamp.


def rehearse() -> None:
    """A tracker calls most of its own kernels as it is made. These are the others."""
    for codec in CODECS.values():
        pipeline = Pipeline({"device": "cpu"}, lambda warning: None, codec)
        track_offline(pipeline.tracker, _stream(pipeline, codec))
    _look()
    Tracker(device="cpu", weights="research")  # Each network is compiled too.
    read_rvl(np.frombuffer(struct.pack("<3I", 1, 1, 1 << 28), np.uint8))  # one pixel, which is a hole


def _stream(pipeline: Pipeline, codec: Codec) -> Iterator[tuple[float, Tracks]]:
    boxes = _CUBOIDS if codec.box_size == CUBOID_SIZE else _BOXES
    for tick in _TICKS:
        header = Header.at(tick * SECOND // 10, "sensor")
        message = DetectionMessage(header, boxes, np.full(2, 0.9), np.full(2, "thing"))
        frame = pipeline.track(codec.write(message), header.stamp)
        codec.read_ids(frame.serialized(codec))
        yield frame.seconds, frame.tracks


def _look() -> None:
    """Images with angles and depths, the baseline's scores, and a caller's own embeddings."""
    tracker = Tracker(device="cpu")
    image = np.random.default_rng(0).integers(256, size=(180, 320, 3), dtype=np.uint8)
    for angles in (None, [0.5, 0.5]):
        for _ in range(3):
            tracker.update(_BOXES, image=image, angles=angles, depths=[2.0, 3.0])
    tracker.configure(association="iou", tau_M=1.0)
    for _ in range(3):
        tracker.update(_BOXES, embeddings=np.eye(2))
