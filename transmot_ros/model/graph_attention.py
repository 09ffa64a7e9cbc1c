"""The spatial graph transformer layer (§4.1.1, eq. 3)."""

import torch
from torch import Tensor, nn

from transmot_ros.model.config import ModelConfig
from transmot_ros.model.layers import FeedForward, Heads, bounded_exp
from transmot_ros.model.segments import segment_sum, zeros_for


class ChebConv(nn.Module):
    """Chebyshev graph convolution on the random-walk Laplacian, whose scale does not depend on a node's degree."""

    def __init__(self, width: int, hops: int) -> None:
        super().__init__()
        self.hops = hops
        self.linear = nn.Linear((hops + 1) * width, width)

    def forward(self, nodes: Tensor, senders: Tensor, receivers: Tensor, weights: Tensor, zeros: Tensor) -> Tensor:
        """`weights` is (E, D): each edge's weight on every channel. `zeros` is shaped like `nodes`."""
        degrees = segment_sum(weights, receivers, zeros)
        terms = [nodes]
        for hop in range(self.hops):
            # The Laplacian, scaled to [-1, 1], is minus this mean. The linear layer absorbs the sign.
            mean = segment_sum(weights * terms[-1].index_select(0, senders), receivers, zeros) / degrees
            terms.append(2 * mean - terms[-2] if hop else mean)
        return self.linear(torch.cat(terms, dim=1))


class GraphAttention(nn.Module):
    """Attention along edges only: scores are multiplied by the edge's weight, and values come from a convolution."""

    ones: Tensor

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.query = nn.Linear(config.width, config.width)
        self.key = nn.Linear(config.width, config.width)
        self.value = ChebConv(config.width, config.hops)
        self.heads = Heads(config)
        self.feed_forward = FeedForward(config.width)
        self.register_buffer("ones", torch.ones(1, config.width), persistent=False)

    def forward(self, nodes: Tensor, senders: Tensor, receivers: Tensor, weights: Tensor) -> Tensor:
        """`nodes` is (K, D); `senders` and `receivers` are (E,) and `weights` is (E, 1)."""
        weights = weights @ self.ones  # on every channel, which is quicker than to broadcast at each use
        products = self.query(nodes).index_select(0, receivers) * self.key(nodes).index_select(0, senders)
        shares, zeros = bounded_exp(self.heads.channel_scores(products * weights)), zeros_for(nodes, nodes.shape[1])
        values = self.value(nodes, senders, receivers, weights, zeros).index_select(0, senders)
        attended = segment_sum(shares * values, receivers, zeros) / segment_sum(shares, receivers, zeros)
        return self.feed_forward(nodes, attended)
