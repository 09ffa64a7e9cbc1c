"""Training samples: the graphs that the tracker itself builds as it runs over a clip, with their right answers."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch

from transmot_ros.model.config import ModelConfig
from transmot_ros.model.engine import Network
from transmot_ros.model.graphs import Graphs
from transmot_ros.model.loss import Targets
from transmot_ros.runtime.engines import Engine
from transmot_ros.runtime.weights import Weights
from transmot_ros.tracking.cascade import Cascade
from transmot_ros.tracking.detections import Detections, with_angles
from transmot_ros.tracking.frame import FrameState
from transmot_ros.tracking.frame_inputs import FrameInputs
from transmot_ros.tracking.graphs.gate import Links
from transmot_ros.tracking.graphs.schema import geometry_of
from transmot_ros.tracking.settings import Settings
from transmot_ros.training.clips import Clip
from transmot_ros.training.curriculum import Curriculum, Curriculum3D
from transmot_ros.training.labeller import Labeller, Truth

KEPT_SHARE = 0.5  # Estimate: the share of a run's frames to learn from, since consecutive ones teach nearly the same.
OPENINGS = 5  # Estimate: each clip is also begun at this many other places, since a stream's first frames are rare,
OPENING = 3  # and followed for this many frames.
BUNDLE = 12  # Budget: frames that stay together from gathering on, which makes them quick to pass and to batch.

Observer = Callable[[FrameState, Labeller, Truth, Links, Graphs | None], None]


class Sample(NamedTuple):
    graphs: Graphs
    targets: Targets


def run_clip(clip: Clip, config: ModelConfig, engine: Engine | None, rng: np.random.Generator) -> list[Sample]:
    """Track the clip, under thresholds that vary so that the network suits whichever a user sets."""
    settings = Settings(
        birth_threshold=rng.uniform(0.55, 0.72),
        tau_M=rng.uniform(0.8, 0.97),
        min_score=rng.uniform(0.2, 0.4),
        camera_motion=bool(rng.random() < 0.9),
    ).changed(config.default_settings)
    samples: list[Sample] = []

    def observe(frame: FrameState, labeller: Labeller, truth: Truth, links: Links, graphs: Graphs | None) -> None:
        if graphs and rng.random() < KEPT_SHARE:
            samples.append(Sample(graphs, labeller.targets(frame, links, truth)))

    follow_clip(clip, Cascade(geometry_of(config), config, engine), settings, observe)
    return samples


def follow_clip(clip: Clip, cascade: Cascade, settings: Settings, observe: Observer) -> None:
    """Track the clip beside its labels. `observe` sees each frame just before the network does."""
    table, labels = clip.detections, clip.labels
    inputs, labeller = FrameInputs(), Labeller(len(table.frames))

    def identify(frame: FrameState, links: Links, graphs: Graphs | None) -> None:
        labeller.identify(frame, truth)
        observe(frame, labeller, truth, links, graphs)

    cascade.scorer.observer = identify
    boxes, true_boxes = (with_angles(each) if each.shape[1] == 4 else each for each in (table.boxes, labels.boxes))
    scores = table.scores.astype(np.float32)
    for stamp, (rows, true) in zip(clip.stamps.tolist(), clip.rows_by_frame(), strict=True):
        truth = Truth(true_boxes[true], labels.ids[true], labels.scored[true])
        embeddings = None if clip.embeddings is None else clip.embeddings[rows]
        detections = Detections(boxes[rows], scores[rows], table.classes[rows], embeddings, clip.depths[rows])
        cascade.step(detections, stamp, inputs, settings)
        labeller.follow(cascade.lifecycle.tracklets, cascade.lifecycle.stream_stats, truth)


def gather(
    curriculum: Curriculum | Curriculum3D,
    config: ModelConfig,
    weights: Weights | None,
    device: str,
    count: int,
    seed: list[int],
) -> list[Sample]:
    """`count` frames from runs with `weights`, or without any by IoU. They come shuffled, and joined in bundles."""
    rng, engine = np.random.default_rng(seed), Network(weights, device) if weights else None
    samples: list[Sample] = []
    while len(samples) < count:
        clip = curriculum.draw(rng)
        frames = np.arange(len(clip.stamps))
        openings = [clip.keep_frames(frames[first : first + OPENING]) for first in rng.choice(frames, OPENINGS)]
        for each in (clip, *openings):
            samples += run_clip(each, config, engine, rng)
    bundles = np.array_split(rng.permutation(count), max(1, count // BUNDLE))
    return [join([samples[index] for index in bundle]) for bundle in bundles]


def collate(samples: Sequence[Sample], device: str = "cpu") -> Sample:
    """The samples joined, as tensors."""
    graphs, targets = ([torch.from_numpy(array).to(device) for array in side] for side in join(samples))
    return Sample(Graphs(*graphs), Targets(*targets))


def join(samples: Sequence[Sample]) -> Sample:
    """One sample whose graphs are the given ones side by side."""
    graphs = Graphs(*zip(*(sample.graphs for sample in samples), strict=True))
    graphs = graphs._replace(
        state_senders=_renumbered(graphs.state_senders, graphs.states),
        state_receivers=_renumbered(graphs.state_receivers, graphs.states),
        candidate_senders=_renumbered(graphs.candidate_senders, graphs.candidates),
        candidate_receivers=_renumbered(graphs.candidate_receivers, graphs.candidates),
        rows=_renumbered(graphs.rows, graphs.candidates),
        columns=_renumbered(graphs.columns, graphs.observed),
    )
    targets = zip(*(sample.targets for sample in samples), strict=True)
    return Sample(Graphs(*map(np.concatenate, graphs)), Targets(*map(np.concatenate, targets)))


def _renumbered(indices: Sequence[np.ndarray], nodes: Sequence[np.ndarray]) -> list[np.ndarray]:
    firsts = np.cumsum([0, *map(len, nodes[:-1])])
    return [index + first for index, first in zip(indices, firsts, strict=True)]
