"""The training objective (§4.3): eq. 4, and the terms that the default preset adds."""

from typing import Any, NamedTuple

from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from transmot_ros.model.graphs import REAL, TO_SINK, TO_SOURCE, Graphs
from transmot_ros.model.network import Prediction

SINK_LAMBDA = 1.0  # Estimate: the paper gives no value.
IOU_WEIGHT = 1.0  # Estimate: it is a cross-entropy, like the terms beside it.
BOX_WEIGHT = 4.0  # Estimate: errors of a few hundredths of a box need this to count beside those.


class Targets(NamedTuple):
    """The truth about each pair."""

    chosen: Any  # (P, 1) 1 for the one right pair in each candidate's row and in each tracklet's column
    iou: Any  # (P, 1) IoU of the pair's box with its object, or 0 without one; negative where nobody cares
    detection_error: Any  # (P, numbers) of each number of the detected box, over the object's size
    prediction_error: Any  # (P, numbers) and of the predicted box; both are 0 unless the pair is about one object
    weight: Any  # (P, 1) how much the pair counts


def paper_loss(output: Prediction, graphs: Graphs, targets: Targets) -> Tensor:
    """Eq. 4: cross-entropy on candidates' rows, and binary cross-entropy on the sink's row.

    As typeset the sink terms lack their minus sign, and would reward the wrong answer.
    """
    sink = graphs.pairs[:, TO_SINK, None]
    exits = binary_cross_entropy_with_logits(output.logits, targets.chosen, reduction="none")
    rows = _mean(-output.by_row.log(), targets.weight * targets.chosen * (1 - sink))
    return rows + SINK_LAMBDA * _mean(exits, targets.weight * sink)


def default_loss(output: Prediction, graphs: Graphs, targets: Targets) -> Tensor:
    """Cross-entropy along both rows and columns, plus the IoU and the box where a pair is likely to be chosen."""
    real, source, sink = (graphs.pairs[:, kind, None] * targets.weight for kind in (REAL, TO_SOURCE, TO_SINK))
    rows = _mean(-output.by_row.log(), targets.chosen * (real + source))
    columns = _mean(-output.by_column.log(), targets.chosen * (real + sink))

    likely = (output.by_row * (source + real / 2) + output.by_column * (sink + real / 2)).detach()
    iou = binary_cross_entropy_with_logits(output.iou_logits, targets.iou.clamp(min=0), reduction="none")
    error = output.box_gain * targets.detection_error + (1 - output.box_gain) * targets.prediction_error
    return (
        rows
        + columns
        + IOU_WEIGHT * _mean(iou, likely * (targets.iou >= 0))
        + BOX_WEIGHT * _mean(error.abs().mean(dim=1, keepdim=True), likely)
    )


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)
