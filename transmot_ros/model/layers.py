"""Pieces that the encoder and the decoder share."""

import torch
from torch import Tensor, nn

from transmot_ros.model.config import ModelConfig
from transmot_ros.model.graphs import COORDINATES, RELATIVE, VIRTUAL, VISUAL

COORDINATE_GAIN = 8.0  # neighbours differ by hundredths of the view, which a fresh embedding would barely see
SCORE_LIMIT = 30.0  # bounded scores let a softmax skip the pass that finds each maximum


class NodeEmbedding(nn.Linear):
    """A linear embedding of the columns that the configuration reads."""

    read: Tensor

    def __init__(self, columns: int, config: ModelConfig) -> None:
        super().__init__(columns, config.width)
        read = torch.zeros(columns)
        read[VIRTUAL] = 1
        read[COORDINATES:VISUAL] = 0 if config.relative_inputs else COORDINATE_GAIN
        read[VISUAL:RELATIVE] = config.visual_nodes
        read[RELATIVE:] = config.relative_inputs
        self.register_buffer("read", read, persistent=False)

    def forward(self, nodes: Tensor) -> Tensor:
        return nn.functional.linear(nodes, self.weight * self.read, self.bias)


class Heads(nn.Module):
    """Multi-head bookkeeping as products with a constant matrix, so that rows stay flat and nothing is transposed."""

    members: Tensor  # (heads, D): 1 where a channel belongs to a head

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        depth = config.width // config.heads
        self.scale = depth**-0.5
        self.register_buffer("members", torch.eye(config.heads).repeat_interleave(depth, dim=1), persistent=False)

    def scores(self, products: Tensor) -> Tensor:
        """Scaled dot products (..., heads), from queries times keys (..., D)."""
        return products @ (self.members.T * self.scale)

    def spread(self, weights: Tensor) -> Tensor:
        """Each head's weight (..., heads) on each of its channels (..., D)."""
        return weights @ self.members


def bounded_exp(scores: Tensor) -> Tensor:
    """The numerator of a softmax."""
    return scores.clamp(-SCORE_LIMIT, SCORE_LIMIT).exp()


class FeedForward(nn.Module):
    """What follows each attention: the output matrix W^O, a feed-forward layer and normalisation, with residuals."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.output = nn.Linear(width, width)
        self.layers = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))
        self.norm = nn.LayerNorm(width)

    def forward(self, nodes: Tensor, attended: Tensor) -> Tensor:
        nodes = nodes + self.output(attended)
        return self.norm(nodes + self.layers(nodes))
