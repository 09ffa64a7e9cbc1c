"""The graph decoder (§4.2, fig. 3), computed for the listed pairs of candidate and tracklet."""

import torch
from torch import Tensor, nn

from transmot_ros.model.config import ModelConfig
from transmot_ros.model.graph_attention import GraphAttention
from transmot_ros.model.graphs import REAL, Graphs, T
from transmot_ros.model.layers import FeedForward, Heads, NodeEmbedding, Perceptron, Residual, SlotSoftmax
from transmot_ros.model.segments import segment_max, zeros_for


class PairGeometry(nn.Module):
    """Where the candidate lies relative to the tracklet, added to both sides of the cross attention."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        width, columns = config.width, config.columns
        self.to_query = Perceptron(len(columns.pairs) + T * len(columns.histories), 2 * width, width)
        self.to_memory = Residual(len(columns.histories), width)

    def forward(self, queries: Tensor, memory: Tensor, graphs: Graphs) -> tuple[Tensor, Tensor]:
        geometry = torch.cat([graphs.pairs, graphs.histories], dim=1)
        histories = graphs.histories.view(-1, self.to_memory.in_features)
        return self.to_query(queries, geometry), self.to_memory.add(memory, histories).relu()


class CrossAttention(nn.Module):
    """Each pair's candidate attends over the T states of its tracklet."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.query = nn.Linear(config.width, config.width)
        self.key, self.value = (nn.Linear(config.width, config.width, bias=False) for _ in range(2))
        self.heads = Heads(config)
        self.softmax = SlotSoftmax(self.heads)
        self.feed_forward = FeedForward(config.width)

    def forward(self, queries: Tensor, memory: Tensor, observed: Tensor) -> Tensor:
        """`queries` is (P, D), `memory` is (P·T, D) and `observed` is (P, T)."""
        keys, values = (part(memory).view(-1, T, queries.shape[1]) for part in (self.key, self.value))
        shares, totals = self.softmax(self.heads.scores(self.query(queries)[:, None] * keys).flatten(1), observed)
        attended = self.heads.spread(shares.view(-1, T, self.heads.count)) * values
        return self.feed_forward(queries, attended.sum(dim=1) / totals)


class RowColumnPooling(nn.Module):
    """Max pooling over the assignment matrix, so that each pair sees its strongest competitors."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.claim = nn.Linear(width, width)
        self.weigh = Perceptron(3 * width, 2 * width, width)

    def forward(self, pairs: Tensor, graphs: Graphs) -> Tensor:
        claims = self.claim(pairs).relu() * graphs.pairs[:, REAL : REAL + 1]
        strongest = [
            segment_max(claims, groups, zeros_for(nodes, claims.shape[1])).index_select(0, groups)
            for groups, nodes in ((graphs.rows, graphs.candidates), (graphs.columns, graphs.observed))
        ]
        return self.weigh(pairs, torch.cat([pairs, *strongest], dim=1))


class Decoder(nn.Module):
    """Graph attention among candidates, then cross attention from each candidate to each of its tracklets."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.embed = NodeEmbedding(config.columns.candidates, config.width)
        self.spatial = GraphAttention(config) if config.spatial else None
        self.geometry = PairGeometry(config) if config.relative_inputs else None
        self.cross = CrossAttention(config)
        self.rivals = nn.ModuleList(RowColumnPooling(config.width) for _ in range(config.rival_rounds))

    def forward(self, states: Tensor, graphs: Graphs) -> Tensor:
        """Decoded pairs (P, D), from the encoder's states."""
        nodes, width = self.embed(graphs.candidates), states.shape[1]
        if self.spatial:
            nodes = self.spatial(nodes, graphs.candidate_senders, graphs.candidate_receivers, graphs.candidate_weights)
        queries = nodes.index_select(0, graphs.rows)
        memory = states.view(-1, T, width).index_select(0, graphs.columns).view(-1, width)
        if self.geometry:
            queries, memory = self.geometry(queries, memory, graphs)
        pairs = self.cross(queries, memory, graphs.observed.index_select(0, graphs.columns))
        for pooling in self.rivals:
            pairs = pooling(pairs, graphs)
        return pairs
