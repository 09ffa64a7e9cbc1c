import math

import pytest
import torch

from transmot_ros.model.graphs import REAL, TO_SINK, TO_SOURCE, Graphs
from transmot_ros.model.loss import Targets, paper_loss
from transmot_ros.model.network import Prediction


def toy_loss(match, exits):
    """One candidate that continues tracklet 0, while tracklet 1 leaves. `exits` are the two sink logits."""
    pairs = torch.eye(3)[[REAL, TO_SOURCE, TO_SINK, TO_SINK]]
    graphs = Graphs(*[None] * len(Graphs._fields))._replace(pairs=pairs)
    logits, by_row = torch.tensor([[0.0, 0.0, *exits], [match, 1 - match, 0.5, 0.5]])[:, :, None]
    targets = Targets(torch.tensor([[1.0], [0.0], [0.0], [1.0]]), None, None, None, torch.ones(4, 1))
    return paper_loss(Prediction(logits, by_row, None, None, None), graphs, targets).item()


def test_equation_4_on_a_toy_case():
    expected = -math.log(0.8) + (math.log(1 + math.exp(-1)) + math.log(1 + math.exp(-2))) / 2
    assert toy_loss(0.8, (-1.0, 2.0)) == pytest.approx(expected)


def test_the_sink_terms_reward_the_right_answer():
    """With the signs as typeset, the order would be the reverse."""
    assert 0 < toy_loss(0.8, (-5.0, 5.0)) < toy_loss(0.8, (0.0, 0.0)) < toy_loss(0.8, (5.0, -5.0))
