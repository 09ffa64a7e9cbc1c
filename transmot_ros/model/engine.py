"""Running trained association weights on a device."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from transmot_ros.model.config import ModelConfig
from transmot_ros.model.graphs import CANDIDATE_COLUMNS, HISTORY_COLUMNS, PAIR_COLUMNS, STATE_COLUMNS, Graphs, T
from transmot_ros.runtime.engines import Engine, open_engine
from transmot_ros.runtime.weights import Weights

if TYPE_CHECKING:
    from transmot_ros.model.network import TransMOT

PADDED_SIZES = (2, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096)  # tracklets, in the CUDA graphs
MOST_PADDED = 2**19  # tracklets × D; beyond that, launches cost less than padding would


def open_network(weights: Weights, device: str) -> Engine:
    """An engine that takes the arrays of `Graphs` and returns those of `Verdict`."""
    config = ModelConfig(**weights.config)
    sizes = (size for size in PADDED_SIZES if size * config.width <= MOST_PADDED)
    return open_engine(weights, device, partial(_build, config), lambda: [blank_graphs(config, size) for size in sizes])


def blank_graphs(config: ModelConfig, tracklets: int) -> Graphs:
    """Graphs that say nothing, in a usual frame's proportions, to export or to pad with. All edges meet in last nodes.

    The lengths differ, so that an export takes none for another.
    """
    states, candidates, pairs = tracklets * T, tracklets + 1, tracklets * 4

    def edges(count: int, nodes: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return np.full(count, nodes - 1), np.full(count, nodes - 1), np.ones((count, 1), np.float32)

    return Graphs(
        np.zeros((states, STATE_COLUMNS + config.paper_columns), np.float32),
        np.ones((tracklets, T), np.float32),
        *edges(tracklets * 16, states),
        np.zeros((candidates, CANDIDATE_COLUMNS + config.paper_columns), np.float32),
        *edges(tracklets * 8, candidates),
        np.full(pairs, candidates - 1),
        np.full(pairs, tracklets - 1),
        np.zeros((pairs, PAIR_COLUMNS), np.float32),
        np.zeros((pairs, T * HISTORY_COLUMNS), np.float32),
    )


def _build(config: ModelConfig) -> "TransMOT":
    from transmot_ros.model.network import TransMOT

    return TransMOT(config)
