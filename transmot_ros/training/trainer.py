"""Training in rounds: run the tracker with the latest weights, then learn from the graphs that it built."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from joblib import Parallel, delayed

from transmot_ros.geometry.cuboid import CUBOID
from transmot_ros.model.config import KIND, ModelConfig
from transmot_ros.model.engine import blank_graphs
from transmot_ros.model.loss import default_loss, paper_loss
from transmot_ros.model.network import TransMOT
from transmot_ros.runtime.export import save_weights
from transmot_ros.runtime.weights import Weights, open_weights
from transmot_ros.tracking.graphs.schema import DEPTH_COLUMNS, geometry_of
from transmot_ros.training.checkpoint import Checkpoint
from transmot_ros.training.curriculum import Curriculum, Curriculum3D
from transmot_ros.training.new_columns import ColumnOptimiser, load_widened
from transmot_ros.training.optimiser import Optimiser
from transmot_ros.training.samples import BUNDLE, Sample, collate, gather

SHARD = 2000  # Budget: the frames that one process gathers at a time. Each shard has a seed of its own.
PASSES = 2  # Budget: with two passes over a round's samples, learning takes about as long as gathering them.
DEPTH_SHARE = 0.2  # Estimate: the clips with depths, if the network reads them.
WARM_UP = 0.02  # Estimate: the share of the run in which the learning rate rises,
COOL_DOWN = 0.6  # and in which it falls to nothing.


@dataclass(frozen=True)
class Plan:
    """Everything that decides the result of a run."""

    config: ModelConfig
    suites: tuple[str, ...]
    simulated_share: float
    encoder: str | None  # embeds the sequences that have images
    start: str | None  # weights to fine-tune
    rounds: int
    samples: int  # in a round
    learning_rate: float
    seed: int
    batch: int = 48  # frames in a step
    depth_only: bool = False  # Only the depth columns learn, so that results without depth stay those of `start`.


class Trainer:
    """Writes `out` after every round, and a checkpoint beside it from which the same plan resumes."""

    def __init__(self, plan: Plan, out: Path, licence: str, device: str, jobs: int = 1) -> None:
        self._plan, self._device, self._jobs = plan, device, jobs
        self._weights = Weights(out, plan.config.stored(), licence)
        torch.manual_seed(plan.seed)
        self._network = TransMOT(plan.config).to(device)
        self._optimiser = ColumnOptimiser(self._network, DEPTH_COLUMNS) if plan.depth_only else Optimiser(self._network)
        self._checkpoint = Checkpoint(out, json.dumps(asdict(plan)), self._network, self._optimiser.parts)
        self._latest: Weights | None = None  # the file that holds the network as it is now
        self.rounds_done = 0
        if self._checkpoint.path.exists():
            self.rounds_done = self._checkpoint.restore()
            self._export()
        elif plan.start:
            load_widened(self._network, open_weights(plan.start, KIND))
            self._checkpoint.keep(0)
            self._export()
        self._curriculum: Curriculum | Curriculum3D = Curriculum3D()
        if geometry_of(plan.config) != CUBOID:
            depth_share = 1.0 if plan.depth_only else DEPTH_SHARE * (DEPTH_COLUMNS[0] in plan.config.columns.pairs)
            self._curriculum = Curriculum(list(map(Path, plan.suites)), plan.simulated_share, plan.encoder, depth_share)

    def run(self, advance: Callable[[float], None] = lambda rounds: None) -> Iterator[float]:
        """Train the remaining rounds, yielding each one's mean loss. `advance` hears of fractions of a round."""
        while self.rounds_done < self._plan.rounds:
            rng = np.random.default_rng([self._plan.seed, self.rounds_done])
            samples = self._gather(advance)
            loss = self._learn(samples, rng, advance)
            self.rounds_done += 1
            self._checkpoint.keep(self.rounds_done)
            self._export()
            yield loss
        self._checkpoint.path.unlink()

    def _gather(self, advance: Callable[[float], None]) -> list[Sample]:
        plan, weights = self._plan, self._tracking_weights()
        device = "auto" if self._device != "cpu" and self._jobs == 1 else "cpu"
        counts = [min(SHARD, plan.samples - first) for first in range(0, plan.samples, SHARD)]
        shards = Parallel(self._jobs, return_as="generator")(
            delayed(gather)(self._curriculum, plan.config, weights, device, count, [plan.seed, self.rounds_done, shard])
            for shard, count in enumerate(counts)
        )
        bundles: list[Sample] = []
        for count, shard in zip(counts, shards, strict=True):
            bundles += shard
            advance(count / plan.samples / 2)
        return bundles

    def _learn(self, samples: list[Sample], rng: np.random.Generator, advance: Callable[[float], None]) -> float:
        objective = paper_loss if self._plan.config.paper_objective else default_loss
        order = np.concatenate([rng.permutation(len(samples)) for _ in range(PASSES)])
        batches = np.array_split(order, max(1, len(order) * BUNDLE // self._plan.batch))
        losses = []
        for step, batch in enumerate(batches):
            graphs, targets = collate([samples[index] for index in batch], self._device)
            loss = objective(self._network.predict(graphs), graphs, targets)
            done = (self.rounds_done + (step + 0.5) / len(batches)) / self._plan.rounds
            self._optimiser.step(loss, self._plan.learning_rate * min(done / WARM_UP, 1, (1 - done) / COOL_DOWN))
            losses.append(loss.detach())
            advance(1 / len(batches) / 2)
        return torch.stack(losses).mean().item()

    def _export(self) -> None:
        example = [torch.from_numpy(array) for array in blank_graphs(self._plan.config, tracklets=3)]
        save_weights(self._network, self._weights, KIND, example)
        self._latest = self._weights

    def _tracking_weights(self) -> Weights | None:
        """What this round tracks with; None for IoU."""
        # The paper's inputs take long to learn from, and a network that matches nothing piles up tracklets.
        ready = self._plan.config.relative_inputs or self._plan.start or self.rounds_done >= self._plan.rounds * 0.75
        return self._latest if ready else None
