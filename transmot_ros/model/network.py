"""TransMOT: encoder, decoder and the assignment output (§4.2)."""

from typing import NamedTuple

from torch import Tensor, nn

from transmot_ros.model.config import ModelConfig
from transmot_ros.model.decoder import Decoder
from transmot_ros.model.encoder import Encoder
from transmot_ros.model.graphs import Graphs, PairScores
from transmot_ros.model.layers import bounded_exp
from transmot_ros.model.segments import segment_sum, zeros_for


class Prediction(NamedTuple):
    """The output layers' values for each pair."""

    logits: Tensor  # (P, 1)
    by_row: Tensor  # (P, 1) softmax over a candidate's tracklets and the source: the paper's assignment matrix
    by_column: Tensor  # (P, 1) softmax over a tracklet's candidates and the sink
    iou_logits: Tensor  # (P, 1) of `PairScores.predicted_iou`
    box_gain: Tensor  # (P, numbers)


class TransMOT(nn.Module):
    """The one definition of the network, for training, CUDA and the CPU's export."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        self.encoder = Encoder(config)
        self.decoder = Decoder(config)
        self.match = nn.Linear(config.width, 1)
        # Stored weights know the heads for `predicted_iou` and `box_gain` by these names.
        self.presence = nn.Linear(config.width, 1)
        self.trust = nn.Linear(config.width, len(config.columns.box))

    def predict(self, graphs: Graphs) -> Prediction:
        pairs = self.decoder(self.encoder(graphs), graphs)
        logits = self.match(pairs)
        shares = bounded_exp(logits)
        by_row, by_column = (
            shares / segment_sum(shares, groups, zeros_for(nodes, 1)).index_select(0, groups)
            for groups, nodes in ((graphs.rows, graphs.candidates), (graphs.columns, graphs.observed))
        )
        return Prediction(logits, by_row, by_column, self.presence(pairs), self.trust(pairs).sigmoid())

    def forward(self, *arrays: Tensor) -> PairScores:
        """The scores for `Graphs(*arrays)`. Engines pass plain arrays."""
        output = self.predict(Graphs(*arrays))
        match = output.by_row if self.config.paper_objective else (output.by_row * output.by_column).sqrt()
        return PairScores(match, output.iou_logits.sigmoid(), output.box_gain)
