from dataclasses import replace

import torch

from transmot_ros.model.config import PRESETS
from transmot_ros.model.graph_attention import GraphAttention

CONFIG = replace(PRESETS["paper"], width=16)


def chain_and_loner():
    """Nodes 0 to 4 in a chain, and node 5 apart, as a dense matrix of weights."""
    weights = torch.eye(6)
    for node, overlap in enumerate([0.6, 0.2, 0.4, 0.7]):
        weights[node, node + 1] = weights[node + 1, node] = overlap
    return weights


def run(layer, nodes, weights):
    receivers, senders = weights.nonzero().T
    return layer(nodes, senders, receivers, weights[receivers, senders, None])


def test_edge_lists_give_equation_3_with_missing_edges_masked():
    torch.manual_seed(0)
    layer, nodes, weights = GraphAttention(CONFIG), torch.randn(6, 16), chain_and_loner()
    laplacian = weights / weights.sum(1, keepdim=True)  # scaled, and up to a sign that the linear layer absorbs
    chebyshev = [nodes, laplacian @ nodes, (2 * laplacian @ laplacian - torch.eye(6)) @ nodes]
    query, key, value = (
        part.view(6, 8, 2).transpose(0, 1)
        for part in (layer.query(nodes), layer.key(nodes), layer.value.linear(torch.cat(chebyshev, 1)))
    )
    scores = (query @ key.transpose(1, 2) / 2**0.5 * weights).masked_fill(weights == 0, -torch.inf)
    expected = layer.feed_forward(nodes, (scores.softmax(2) @ value).transpose(0, 1).reshape(6, 16))
    torch.testing.assert_close(run(layer, nodes, weights), expected)


def test_a_box_that_overlaps_nothing_influences_nothing():
    """Eq. 3 as printed would give it a score of 0, and so a share of every softmax."""
    torch.manual_seed(0)
    layer, nodes, weights = GraphAttention(CONFIG), torch.randn(6, 16), chain_and_loner()
    changed = nodes.clone()
    changed[5] += 10
    before, after = run(layer, nodes, weights), run(layer, changed, weights)
    assert torch.equal(before[:5], after[:5])
    assert not torch.allclose(before[5], after[5])
