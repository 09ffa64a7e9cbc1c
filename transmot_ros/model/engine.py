"""Running trained association weights on a device."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from transmot_ros.model.config import ModelConfig
from transmot_ros.model.graphs import Graphs, T
from transmot_ros.runtime.engines import open_engine
from transmot_ros.runtime.weights import Weights

if TYPE_CHECKING:
    from transmot_ros.model.network import TransMOT

PADDED_SIZES = (2, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096)  # Budget: tracklets in each CUDA graph.
MAX_PADDED = 2**19  # Budget: beyond this many tracklets × D, eager launches cost less than padding would.


class Network:
    """An engine that takes the arrays of `Graphs` and returns those of `PairScores`. A copy opens the weights anew."""

    def __init__(self, weights: Weights, device: str) -> None:
        self._arguments, config = (weights, device), ModelConfig.of(weights)
        sizes = [size for size in PADDED_SIZES if size * config.width <= MAX_PADDED]
        self._engine = open_engine(
            weights, device, partial(_build, config), lambda: [blank_graphs(config, size) for size in sizes], small=True
        )

    def __call__(self, *arrays: np.ndarray) -> list[np.ndarray]:
        return self._engine(*arrays)

    def __reduce__(self) -> tuple[type, tuple[Weights, str]]:
        return Network, self._arguments


def blank_graphs(config: ModelConfig, tracklets: int) -> Graphs:
    """Empty graphs in a usual frame's proportions, to export or to pad with. Every edge joins the last node to itself.

    The arrays' lengths differ, or the export would assume that equal ones are always equal.
    """
    states, candidates, pairs = tracklets * T, tracklets + 1, tracklets * 4

    def edges(count: int, nodes: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return np.full(count, nodes - 1), np.full(count, nodes - 1), np.ones((count, 1), np.float32)

    return Graphs(
        np.zeros((states, len(config.columns.states)), np.float32),
        np.ones((tracklets, T), np.float32),
        *edges(tracklets * 16, states),
        np.zeros((candidates, len(config.columns.candidates)), np.float32),
        *edges(tracklets * 8, candidates),
        np.full(pairs, candidates - 1),
        np.full(pairs, tracklets - 1),
        np.zeros((pairs, len(config.columns.pairs)), np.float32),
        np.zeros((pairs, T * len(config.columns.histories)), np.float32),
    )


def _build(config: ModelConfig) -> "TransMOT":
    from transmot_ros.model.network import TransMOT

    return TransMOT(config)
