"""Running a trained network on the CPU, on CUDA, or on whichever is quicker for the size of the input."""

import math
import timeit
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from transmot_ros.runtime.compiled_engine import CompiledEngine
from transmot_ros.runtime.compiler.tensors import UnsupportedError
from transmot_ros.runtime.onnx_engine import OnnxEngine
from transmot_ros.runtime.weights import Weights

if TYPE_CHECKING:
    from torch import nn

Engine = Callable[..., list[np.ndarray]]  # called with the arrays of the network's `forward`; returns its outputs
Blanks = Sequence[Sequence[np.ndarray]]  # empty inputs in growing sizes; see `CudaEngine`


def open_engine(
    weights: Weights, device: str, build: "Callable[[], nn.Module]", blanks: Callable[[], Blanks], small: bool = False
) -> Engine:
    """`device` is `cpu`, `cuda`, or `auto` for both. Only CUDA calls `build`, for torch's network, and `blanks`.

    On the CPU, a network that may be `small` is compiled if it can be.
    """
    if device == "cpu":
        return _on_cpu(weights, small)
    from transmot_ros.runtime.cuda_engine import CudaEngine
    from transmot_ros.runtime.torch_engine import load_into

    sizes = blanks()
    cuda = CudaEngine(load_into(build(), weights), sizes)
    return cuda if device == "cuda" else quicker_of(_on_cpu(weights, small), cuda, sizes)


def _on_cpu(weights: Weights, small: bool) -> Engine:
    if small and weights.export.is_file():
        with suppress(UnsupportedError):
            return CompiledEngine(weights)
    return OnnxEngine(weights)


def quicker_of(small: Engine, large: Engine, blanks: Blanks) -> Engine:
    """An engine that uses `large` from the first size at which that proves quicker on this machine.

    Size is the length of the last array. The CPU is done with a small input before a GPU has launched its work.
    """
    wins = (len(blank[-1]) for blank in blanks if _seconds(large, blank) < _seconds(small, blank))
    least = next(wins, math.inf)
    return lambda *arrays: (small if len(arrays[-1]) < least else large)(*arrays)


def _seconds(engine: Engine, arrays: Sequence[np.ndarray]) -> float:
    return min(timeit.repeat(partial(engine, *arrays), number=1, repeat=5))
