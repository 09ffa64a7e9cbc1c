from dataclasses import replace

import numpy as np
import pytest
import torch

from transmot_ros.geometry.rectangle import RECTANGLE
from transmot_ros.model.config import PRESETS
from transmot_ros.model.graphs import COORDINATES, SINK_WEIGHT, VIRTUAL, VISUAL, T
from transmot_ros.model.network import TransMOT
from transmot_ros.tracking.graphs.schema import with_columns
from transmot_ros.training.samples import collate


@pytest.fixture(params=PRESETS)
def network(request):
    torch.manual_seed(0)
    return TransMOT(with_columns(replace(PRESETS[request.param], width=32), RECTANGLE)).requires_grad_(False)


@pytest.fixture
def samples(network, samples_for):
    return samples_for(network.config)


def test_the_paper_preset_at_full_size_gives_a_distribution_for_each_candidate(samples_for):
    config = with_columns(PRESETS["paper"], RECTANGLE)
    graphs = samples_for(config)[-1].graphs
    assert (config.width, config.heads, T) == (1024, 8, 5)
    with torch.no_grad():
        match = TransMOT(config)(*map(torch.from_numpy, graphs)).match.numpy()
    matrix = np.zeros((len(graphs.candidates), len(graphs.states) // T))
    matrix[graphs.rows, graphs.columns] = match.ravel()
    np.testing.assert_allclose(matrix.sum(axis=1), 1, rtol=1e-5)
    assert (matrix[:-1, -1] > 0).all(), "every candidate may come from the source"
    assert (matrix[-1, :-1] > 0).all(), "every tracklet may go to the sink"


def test_the_sink_is_joined_to_every_candidate_at_one_half(samples):
    graphs = samples[-1].graphs
    sink = len(graphs.candidates) - 1
    weights = np.zeros((sink + 1, sink + 1))
    weights[graphs.candidate_receivers, graphs.candidate_senders] = graphs.candidate_weights[:, 0]
    assert graphs.candidates[:, VIRTUAL].tolist() == [0] * sink + [1]
    assert weights[sink, :sink].tolist() == weights[:sink, sink].tolist() == [SINK_WEIGHT] * sink == [0.5] * sink


def test_cross_attention_reads_each_observed_state_and_no_empty_slot(network, samples):
    graphs = collate(samples[:6]).graphs
    before = network(*graphs).match
    empty = graphs.observed.view(-1, 1) == 0
    assert empty.any()
    torch.testing.assert_close(network(*graphs._replace(states=graphs.states + 5 * empty)).match, before)
    for slot in range(3):
        states = graphs.states.clone()
        states[slot::T] += 1
        assert not torch.allclose(network(*graphs._replace(states=states)).match, before)


def test_frames_in_a_batch_do_not_see_each_other(network, samples):
    apart = torch.cat([network(*collate([sample]).graphs).match for sample in samples[:5]])
    torch.testing.assert_close(network(*collate(samples[:5]).graphs).match, apart)


def test_only_the_paper_preset_reads_coordinates_and_embeddings_and_it_reads_nothing_else():
    paper, default = (with_columns(PRESETS[name], RECTANGLE).columns for name in ("paper", "default"))
    assert paper.states == paper.candidates == ("is_virtual", *COORDINATES, *VISUAL)
    assert (paper.pairs, paper.histories) == (("is_real", "to_source", "to_sink"), ())
    assert set(default.states + default.candidates) & set(paper.states) == {"is_virtual"}
