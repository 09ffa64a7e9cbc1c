"""Training samples: the graphs that the tracker itself builds as it runs over a clip, with their right answers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from transmot_ros.model.config import ModelConfig
from transmot_ros.model.graphs import Graphs
from transmot_ros.model.loss import Targets
from transmot_ros.runtime.engines import Engine
from transmot_ros.tracking.cascade import Cascade
from transmot_ros.tracking.settings import Settings
from transmot_ros.tracking.sight import Sight
from transmot_ros.training.clips import Clip
from transmot_ros.training.labeller import Labeller, Truth

KEPT_SHARE = 0.5  # of a run's frames: neighbours teach nearly the same


class Sample(NamedTuple):
    graphs: Graphs
    targets: Targets


def run_clip(clip: Clip, config: ModelConfig, engine: Engine | None, rng: np.random.Generator) -> list[Sample]:
    """Track the clip, under thresholds that vary so that the network suits whichever a user sets."""
    settings = Settings(
        birth_threshold=rng.uniform(0.5, 0.7), tau_M=rng.uniform(0.8, 0.97), camera_motion=bool(rng.random() < 0.9)
    )
    detections, labels = clip.detections, clip.labels
    cascade, sight, labeller = Cascade(config, engine), Sight(), Labeller(len(detections.frames))
    samples: list[Sample] = []

    def observe(tracklets: np.ndarray, candidates: np.ndarray, links: np.ndarray, graphs: Graphs) -> None:
        labeller.identify(tracklets, candidates, truth)
        if len(links) and rng.random() < KEPT_SHARE:
            samples.append(Sample(graphs, labeller.targets(tracklets, candidates, cascade.scenes, links, truth)))

    cascade.transmot.observer = observe
    boxes, scores = detections.boxes.astype(np.float32), detections.scores.astype(np.float32)
    for stamp, (rows, true) in zip(clip.stamps.tolist(), clip.rows_by_frame(), strict=True):
        truth = Truth(labels.boxes[true], labels.ids[true], labels.scored[true])
        sight.show(None, None if clip.embeddings is None else clip.embeddings[rows])
        cascade.step(boxes[rows], scores[rows], detections.classes[rows], stamp, sight, settings)
        labeller.follow(cascade.tracklets, cascade.scenes, truth)
    return samples


def collate(samples: Sequence[Sample], device: str = "cpu") -> Sample:
    """One sample of tensors whose graphs are the given ones side by side."""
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
    joined = [[torch.from_numpy(np.concatenate(parts)).to(device) for parts in side] for side in (graphs, targets)]
    return Sample(Graphs(*joined[0]), Targets(*joined[1]))


def _renumbered(indices: Sequence[np.ndarray], nodes: Sequence[np.ndarray]) -> list[np.ndarray]:
    firsts = np.cumsum([0, *map(len, nodes[:-1])])
    return [index + first for index, first in zip(indices, firsts, strict=True)]
