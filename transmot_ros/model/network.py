"""TransMOT: encoder, decoder and the assignment output (§4.2)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from transmot_ros.model.config import ModelConfig
from transmot_ros.model.decoder import Decoder
from transmot_ros.model.encoder import Encoder
from transmot_ros.model.graphs import (
    CANDIDATE_COLUMNS,
    HISTORY_COLUMNS,
    PAIR_COLUMNS,
    STATE_COLUMNS,
    Graphs,
    T,
    Verdict,
)
from transmot_ros.model.layers import bounded_exp
from transmot_ros.model.segments import segment_sum


class Prediction(NamedTuple):
    """The output layers' values for each pair."""

    logits: Tensor  # (P, 1)
    by_row: Tensor  # (P, 1) softmax over a candidate's tracklets and the source: the paper's assignment matrix
    by_column: Tensor  # (P, 1) softmax over a tracklet's candidates and the sink
    presence: Tensor  # (P, 1) logit
    trust: Tensor  # (P, 4)


class TransMOT(nn.Module):
    """The one definition of the network, for training, CUDA and the CPU's export."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        self.encoder = Encoder(config)
        self.decoder = Decoder(config)
        self.match = nn.Linear(config.width, 1)
        self.presence = nn.Linear(config.width, 1)
        self.trust = nn.Linear(config.width, 4)

    def predict(self, graphs: Graphs) -> Prediction:
        pairs = self.decoder(self.encoder(graphs), graphs)
        logits = self.match(pairs)
        shares = bounded_exp(logits)
        by_row, by_column = (
            shares / segment_sum(shares, groups, shares.new_zeros(nodes.shape[0], 1)).index_select(0, groups)
            for groups, nodes in ((graphs.rows, graphs.candidates), (graphs.columns, graphs.observed))
        )
        return Prediction(logits, by_row, by_column, self.presence(pairs), self.trust(pairs).sigmoid())

    def forward(self, *arrays: Tensor) -> Verdict:
        """The verdict on `Graphs(*arrays)`. Engines pass plain arrays."""
        said = self.predict(Graphs(*arrays))
        match = said.by_row if self.config.paper_objective else (said.by_row * said.by_column).sqrt()
        return Verdict(match, said.presence.sigmoid(), said.trust)


def example_graphs(config: ModelConfig) -> Graphs:
    """Tensors of the right shapes for an export to trace. Lengths differ, so that none is taken for another."""
    tracklets, candidates, pairs = 3, 4, 7

    def edges(count: int) -> tuple[Tensor, Tensor, Tensor]:
        return torch.arange(count), torch.arange(count), torch.ones(count, 1)

    return Graphs(
        torch.zeros(tracklets * T, STATE_COLUMNS + config.paper_columns),
        torch.ones(tracklets, T),
        *edges(tracklets * T - 1),
        torch.zeros(candidates, CANDIDATE_COLUMNS + config.paper_columns),
        *edges(candidates - 2),
        torch.arange(pairs) % candidates,
        torch.arange(pairs) % tracklets,
        torch.zeros(pairs, PAIR_COLUMNS),
        torch.zeros(pairs, T * HISTORY_COLUMNS),
    )
