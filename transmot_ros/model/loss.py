"""The training objective (§4.3): eq. 4, and the terms that the default preset adds."""

from typing import Any, NamedTuple

from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from transmot_ros.model.graphs import REAL, TO_SINK, TO_SOURCE, Graphs
from transmot_ros.model.network import Prediction

SINK_LAMBDA = 1.0  # ours: the paper gives no value
PRESENCE_WEIGHT = 1.0
TRUST_WEIGHT = 4.0


class Targets(NamedTuple):
    """The truth about each pair."""

    chosen: Any  # (P, 1) 1 for the one right pair in each candidate's row and in each tracklet's column
    presence: Any  # (P, 1) IoU of the pair's box with its object, or 0 without one; negative where nobody cares
    detection_error: Any  # (P, 4) of each side of the detected box, over the object's size
    prediction_error: Any  # (P, 4) and of the predicted box; both are 0 unless the pair is about one object


def paper_loss(said: Prediction, graphs: Graphs, targets: Targets) -> Tensor:
    """Eq. 4: cross-entropy on candidates' rows, and binary cross-entropy on the sink's row.

    As typeset the sink terms lack their minus sign, and would reward the wrong answer.
    """
    sink = graphs.pairs[:, TO_SINK, None]
    exits = binary_cross_entropy_with_logits(said.logits, targets.chosen, reduction="none")
    return _mean(-said.by_row.log(), targets.chosen * (1 - sink)) + SINK_LAMBDA * _mean(exits, sink)


def default_loss(said: Prediction, graphs: Graphs, targets: Targets) -> Tensor:
    """Cross-entropy along both rows and columns, plus presence and trust where a pair is likely to be chosen."""
    real, source, sink = (graphs.pairs[:, kind, None] for kind in (REAL, TO_SOURCE, TO_SINK))
    rows = _mean(-said.by_row.log(), targets.chosen * (1 - sink))
    columns = _mean(-said.by_column.log(), targets.chosen * (1 - source))

    likely = (said.by_row * (source + real / 2) + said.by_column * (sink + real / 2)).detach()
    presence = binary_cross_entropy_with_logits(said.presence, targets.presence.clamp(min=0), reduction="none")
    error = said.trust * targets.detection_error + (1 - said.trust) * targets.prediction_error
    return (
        rows
        + columns
        + PRESENCE_WEIGHT * _mean(presence, likely * (targets.presence >= 0))
        + TRUST_WEIGHT * _mean(error.abs().mean(dim=1, keepdim=True), likely)
    )


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)
