import numpy as np

from transmot_ros.formats.sequence import DetectionTable, LabelTable
from transmot_ros.geometry.rectangle import RECTANGLE
from transmot_ros.model.config import ModelConfig
from transmot_ros.model.graphs import TO_SINK, TO_SOURCE
from transmot_ros.tracking.graphs.schema import with_columns
from transmot_ros.training import samples
from transmot_ros.training.clips import Clip
from transmot_ros.training.simulator import simulate

CONFIG = with_columns(ModelConfig(), RECTANGLE)


def test_each_row_and_column_has_exactly_one_right_answer():
    clip = Clip.of(simulate(5, "crowd", seconds=3, rate=10))
    run = samples.run_clip(clip, CONFIG, None, np.random.default_rng(0))
    assert run
    for graphs, targets in run:
        for groups, nodes in ((graphs.rows, graphs.candidates), (graphs.columns, graphs.observed)):
            assert (np.bincount(groups, targets.chosen[:, 0], len(nodes))[:-1] == 1).all()


def test_both_the_hidden_and_the_departed_go_to_the_sink_but_only_the_hidden_is_present(monkeypatch):
    monkeypatch.setattr(samples, "KEPT_SHARE", 1)
    places = np.array([[0.0, 0, 40, 100], [200, 0, 240, 100], [900, 0, 940, 100]])
    seen, there = np.array([0, 1, 2]), np.array([0, 1, 0, 2])  # in frame 1, 0 is hidden, 1 has left and 2 is new
    clip = Clip(
        np.array([0.0, 0.1]),
        DetectionTable(np.array([0, 0, 1]), places[seen], np.ones(3), np.zeros(3, int)),
        LabelTable(np.array([0, 0, 1, 1]), places[there], there, np.ones(4, bool), np.ones(4)),
    )
    graphs, targets = samples.run_clip(clip, CONFIG, None, np.random.default_rng(0))[1]
    sink, source = graphs.pairs[:, TO_SINK] == 1, graphs.pairs[:, TO_SOURCE] == 1
    assert targets.chosen[sink | source, 0].tolist() == [1, 1, 1]
    np.testing.assert_allclose(targets.iou[sink, 0], [1, 0], atol=1e-6)
    np.testing.assert_allclose(targets.iou[source, 0], [1])
