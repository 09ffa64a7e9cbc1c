"""The spatial-temporal encoder of tracklets (§4.1, fig. 2)."""

from torch import Tensor, nn

from transmot_ros.model.config import ModelConfig
from transmot_ros.model.graph_attention import GraphAttention
from transmot_ros.model.graphs import STATE_COLUMNS, Graphs, T
from transmot_ros.model.layers import FeedForward, NodeEmbedding


class TemporalAttention(nn.Module):
    """A transformer encoder layer over each tracklet's own states (§4.1.2)."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.shape = (-1, T, config.heads, config.width // config.heads)
        self.query, self.key, self.value = (nn.Linear(config.width, config.width) for _ in range(3))
        self.feed_forward = FeedForward(config.width)

    def forward(self, states: Tensor, observed: Tensor) -> Tensor:
        """`states` is (tracklets·T, D) and `observed` is (tracklets, T, 1)."""
        query, key, value = (
            part(states).view(self.shape).transpose(1, 2) for part in (self.query, self.key, self.value)
        )
        scores = query @ key.transpose(2, 3) * self.shape[3] ** -0.5 + observed.log().view(-1, 1, 1, T)
        attended = scores.softmax(dim=3) @ value
        return self.feed_forward(states, attended.transpose(1, 2).reshape(-1, states.shape[1]))


class Encoder(nn.Module):
    """Attention among neighbours at each moment, then along each tracklet."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.embed = NodeEmbedding(STATE_COLUMNS, config)
        self.spatial = GraphAttention(config) if config.spatial else None
        self.temporal = TemporalAttention(config) if config.temporal else None

    def forward(self, graphs: Graphs) -> Tensor:
        """Encoded states, ((N+1)·T, D)."""
        states = self.embed(graphs.states)
        if self.spatial:
            states = self.spatial(states, graphs.state_senders, graphs.state_receivers, graphs.state_weights)
        if self.temporal:
            states = self.temporal(states, graphs.observed)
        return states
