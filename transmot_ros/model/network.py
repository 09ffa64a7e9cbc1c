"""TransMOT: encoder, decoder and the assignment output (§4.2)."""

from typing import NamedTuple

from torch import Tensor, nn

from transmot_ros.model.config import ModelConfig
from transmot_ros.model.decoder import Decoder
from transmot_ros.model.encoder import Encoder
from transmot_ros.model.graphs import Graphs, Verdict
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
