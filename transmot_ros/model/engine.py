"""Running trained weights on a device."""

from collections.abc import Callable

import numpy as np

from transmot_ros.model.config import ModelConfig
from transmot_ros.model.graphs import Graphs
from transmot_ros.runtime.onnx_engine import OnnxEngine
from transmot_ros.runtime.weights import Weights

# Called with the arrays of `Graphs`; returns those of `Verdict`.
Engine = Callable[..., list[np.ndarray]]

WORTH_A_GPU = 1_000_000  # pairs × D²: about 1,000 pairs for the default preset, and any for the paper's


def open_engine(weights: Weights, device: str) -> Engine:
    """ONNX Runtime on the CPU, and torch on CUDA."""
    return OnnxEngine(weights) if device == "cpu" else open_torch_engine(weights, device)


def by_size(small: Engine, large: Engine, config: ModelConfig) -> Engine:
    """An engine that leaves small graphs to `small`: the CPU is done with them before a GPU has launched its work."""

    def engine(*arrays: np.ndarray) -> list[np.ndarray]:
        work = len(Graphs(*arrays).pairs) * config.width**2
        return (small if work < WORTH_A_GPU else large)(*arrays)

    return engine


def open_torch_engine(weights: Weights, device: str) -> Engine:
    from transmot_ros.model.network import TransMOT, example_graphs
    from transmot_ros.runtime.torch_engine import TorchEngine, load_into

    network = TransMOT(ModelConfig(**weights.config))
    load_into(network, weights)
    engine = TorchEngine(network, device)
    engine(
        *(tensor.numpy() for tensor in example_graphs(network.config))
    )  # the first call loads the device's libraries
    return engine
