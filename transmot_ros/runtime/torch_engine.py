"""Running a network in torch."""

import numpy as np
import torch
from safetensors.torch import load_file
from torch import nn

from transmot_ros.runtime.weights import Weights


def load_into(network: nn.Module, weights: Weights) -> nn.Module:
    """`network`, filled from the file."""
    try:
        network.load_state_dict(load_file(weights.path))
    except RuntimeError as error:
        raise ValueError(f"{weights.path} does not fit its own configuration ({error})") from error
    return network


class TorchEngine:
    """Called like `OnnxEngine`."""

    def __init__(self, network: nn.Module, device: str) -> None:
        self._network = network.eval().to(device)
        self._device = device

    @torch.inference_mode()
    def __call__(self, *arrays: np.ndarray) -> list[np.ndarray]:
        writable = (np.require(array, requirements="W") for array in arrays)  # or torch warns
        with torch.autocast(self._device, enabled=False):  # a caller's half precision would overflow the softmaxes
            outputs = self._network(
                *(torch.from_numpy(array).to(self._device, non_blocking=True) for array in writable)
            )
        return [output.cpu().numpy() for output in outputs]
