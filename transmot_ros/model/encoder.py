"""The spatial-temporal encoder of tracklets (§4.1, fig. 2)."""

from torch import Tensor, nn

from transmot_ros.model.config import ModelConfig
from transmot_ros.model.graph_attention import GraphAttention
from transmot_ros.model.graphs import Graphs, T
from transmot_ros.model.layers import FeedForward, Heads, NodeEmbedding, SlotSoftmax


class TemporalAttention(nn.Module):
    """A transformer encoder layer over each tracklet's own states (§4.1.2)."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.query, self.key, self.value = (nn.Linear(config.width, config.width) for _ in range(3))
        self.heads = Heads(config)
        self.softmax = SlotSoftmax(self.heads)
        self.feed_forward = FeedForward(config.width)

    def forward(self, states: Tensor, observed: Tensor) -> Tensor:
        """`states` is (tracklets·T, D) and `observed` is (tracklets, T)."""
        width, members = states.shape[1], self.heads.members
        # A state has a key and a value for each head, in which the other heads' channels are 0.
        keys, values = (
            nn.functional.linear(
                states, (part.weight * members[:, :, None]).flatten(0, 1), (part.bias * members).flatten()
            ).view(-1, T * self.heads.count, width)
            for part in (self.key, self.value)
        )
        scores = self.query(states).view(-1, T, width) @ keys.mT * self.heads.scale
        shares, totals = self.softmax(scores, observed[:, None])
        return self.feed_forward(states, (shares @ values / totals).view(-1, width))


class Encoder(nn.Module):
    """Attention among neighbours at each moment, then along each tracklet."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.embed = NodeEmbedding(config.columns.states, config.width)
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
