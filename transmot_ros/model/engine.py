"""Running trained weights on a device."""

from collections.abc import Callable

import numpy as np

from transmot_ros.model.config import ModelConfig
from transmot_ros.runtime.onnx_engine import OnnxEngine
from transmot_ros.runtime.weights import Weights

# Called with the arrays of `Graphs`; returns those of `Verdict`.
Engine = Callable[..., list[np.ndarray]]


def open_engine(weights: Weights, device: str) -> Engine:
    """ONNX Runtime on the CPU, and torch on CUDA."""
    return OnnxEngine(weights) if device == "cpu" else open_torch_engine(weights, device)


def open_torch_engine(weights: Weights, device: str) -> Engine:
    from transmot_ros.model.network import TransMOT
    from transmot_ros.runtime.torch_engine import TorchEngine, load_into

    network = TransMOT(ModelConfig(**weights.config))
    load_into(network, weights)
    return TorchEngine(network, device)
