"""Teaching trained weights to read more columns of a pair, while all that they knew stays as it is."""

import torch
from safetensors.torch import load_file
from torch import Tensor

from transmot_ros.model.config import ModelConfig
from transmot_ros.model.network import TransMOT
from transmot_ros.runtime.torch_engine import load_into
from transmot_ros.runtime.weights import Weights

PAIR_LAYER = "decoder.geometry.to_query.hidden.weight"  # the only one that reads the pairs' columns


def load_widened(network: TransMOT, weights: Weights) -> None:
    """Fill `network` from a file. The columns that it lists after the file's own get weights of 0."""
    known, wanted = len(ModelConfig.of(weights).columns.pairs), len(network.config.columns.pairs)
    if known == wanted:
        load_into(network, weights)
        return
    tensors = load_file(weights.path)
    layer = tensors[PAIR_LAYER]
    tensors[PAIR_LAYER] = torch.cat(
        [layer[:, :known], layer.new_zeros(len(layer), wanted - known), layer[:, known:]], 1
    )
    network.load_state_dict(tensors)


class ColumnOptimiser:
    """Stands in for `Optimiser`, and changes only the weights of the named columns."""

    def __init__(self, network: TransMOT, columns: tuple[str, ...]) -> None:
        self._layer = network.requires_grad_(False).get_parameter(PAIR_LAYER).requires_grad_(True)
        self._mask = self._layer.new_zeros(self._layer.shape[1])
        self._mask[list(map(network.config.columns.pairs.index, columns))] = 1
        self.parts = [torch.optim.Adam([self._layer])]

    def step(self, loss: Tensor, learning_rate: float) -> None:
        self._layer.grad = torch.autograd.grad(loss, self._layer)[0] * self._mask
        self.parts[0].param_groups[0]["lr"] = learning_rate
        self.parts[0].step()
