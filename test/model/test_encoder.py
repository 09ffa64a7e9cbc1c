from dataclasses import replace

import torch
from torch.nn.functional import scaled_dot_product_attention

from transmot_ros.model.config import PRESETS
from transmot_ros.model.encoder import TemporalAttention
from transmot_ros.model.graphs import T


def test_temporal_attention_is_multi_head_attention_with_empty_slots_masked():
    torch.manual_seed(0)
    layer, states = TemporalAttention(replace(PRESETS["paper"], width=16)), torch.randn(3 * T, 16)
    observed = torch.arange(T) < torch.tensor([[1], [3], [T]])
    parts = (part(states).view(3, T, 8, 2).transpose(1, 2) for part in (layer.query, layer.key, layer.value))
    attended = scaled_dot_product_attention(*parts, observed[:, None, None]).transpose(1, 2).reshape(3 * T, 16)
    torch.testing.assert_close(layer(states, observed.float()), layer.feed_forward(states, attended))
