"""Pieces that the encoder and the decoder share."""

import torch
from torch import Tensor, nn

from transmot_ros.model.config import ModelConfig
from transmot_ros.model.graphs import COORDINATES, T

# Estimate: neighbours differ by hundredths of the view, which a fresh embedding would barely see without this gain.
COORDINATE_GAIN = 8.0
SCORE_LIMIT = 30.0  # Bound: float32 holds sums of exp(30), so a softmax can skip the pass that finds each maximum.


class NodeEmbedding(nn.Linear):
    """A linear embedding of the named columns."""

    gains: Tensor

    def __init__(self, columns: tuple[str, ...], width: int) -> None:
        super().__init__(len(columns), width)
        gains = torch.tensor([COORDINATE_GAIN if name in COORDINATES else 1.0 for name in columns])
        self.register_buffer("gains", gains, persistent=False)

    def forward(self, nodes: Tensor) -> Tensor:
        return nn.functional.linear(nodes, self.weight * self.gains, self.bias)


class Heads(nn.Module):
    """Multi-head bookkeeping as products with constant matrices, which cost less than transposing or broadcasting."""

    members: Tensor  # (heads, D): 1 where a channel belongs to a head

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.count, depth = config.heads, config.width // config.heads
        self.scale = depth**-0.5
        self.register_buffer("members", torch.eye(self.count).repeat_interleave(depth, dim=1), persistent=False)

    def scores(self, products: Tensor) -> Tensor:
        """Scaled dot products (..., heads), from queries times keys (..., D)."""
        return products @ (self.members.T * self.scale)

    def channel_scores(self, products: Tensor) -> Tensor:
        """`spread` of `scores`, in one operation."""
        return products @ (self.members.T @ self.members * self.scale)

    def spread(self, weights: Tensor) -> Tensor:
        """Each head's weight (..., heads) on each of its channels (..., D)."""
        return weights @ self.members


class SlotSoftmax(nn.Module):
    """Each head's softmax over a tracklet's T slots, of which the empty ones get nothing."""

    slots: Tensor  # (T, T·heads)
    channels: Tensor  # (T·heads, D)

    def __init__(self, heads: Heads) -> None:
        super().__init__()
        self.register_buffer("slots", torch.eye(T).repeat_interleave(heads.count, dim=1), persistent=False)
        self.register_buffer("channels", heads.members.repeat(T, 1), persistent=False)

    def forward(self, scores: Tensor, observed: Tensor) -> tuple[Tensor, Tensor]:
        """Numerators for `scores` (..., T·heads) and each channel's denominator (..., D). `observed` is (..., T)."""
        shares = bounded_exp(scores) * (observed @ self.slots)
        return shares, shares @ self.channels


def bounded_exp(scores: Tensor) -> Tensor:
    """The numerator of a softmax."""
    return scores.clamp(-SCORE_LIMIT, SCORE_LIMIT).exp()


class Residual(nn.Linear):
    """Adds a linear map of some inputs to a base, in one operation. The layer that made the base has the bias."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__(inputs, width, bias=False)

    def add(self, base: Tensor, inputs: Tensor) -> Tensor:
        return torch.addmm(base, inputs, self.weight.T)


class Perceptron(nn.Module):
    """Two layers, whose result is added to a base."""

    def __init__(self, inputs: int, hidden: int, width: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(inputs, hidden)
        self.output = Residual(hidden, width)

    def forward(self, base: Tensor, inputs: Tensor) -> Tensor:
        return self.output.add(base, self.hidden(inputs).relu())


class FeedForward(nn.Module):
    """What follows each attention: the output matrix W^O, a feed-forward layer and normalisation, with residuals."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.output = Residual(width, width)
        self.layers = Perceptron(width, width, width)
        self.norm = nn.LayerNorm(width)

    def forward(self, nodes: Tensor, attended: Tensor) -> Tensor:
        nodes = self.output.add(nodes, attended)
        return self.norm(self.layers(nodes, nodes))
