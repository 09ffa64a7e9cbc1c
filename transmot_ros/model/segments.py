"""Reductions over edge lists. Each exports as one ScatterND, which works on whole rows."""

import torch
from torch import Tensor


def segment_sum(values: Tensor, groups: Tensor, zeros: Tensor) -> Tensor:
    """`zeros` (groups, D) with each row of `values` (E, D) added to its group's row."""
    if torch.onnx.is_in_onnx_export():
        return _scatter_rows(values, groups, zeros, "add")
    return zeros.index_add(0, groups, values)


def segment_max(values: Tensor, groups: Tensor, zeros: Tensor) -> Tensor:
    """Like `segment_sum`, for the maximum of values that are not negative."""
    if torch.onnx.is_in_onnx_export():
        return _scatter_rows(values, groups, zeros, "max")
    return zeros.scatter_reduce(0, groups[:, None].expand_as(values), values, "amax")


def zeros_for(nodes: Tensor, width: int) -> Tensor:
    """A row of zeros for each row of `nodes`. As a product it exports as one operation, and otherwise as three."""
    if torch.onnx.is_in_onnx_export():
        return nodes * 0 if width == nodes.shape[1] else nodes @ nodes.new_zeros(nodes.shape[1], width)
    return nodes.new_zeros(nodes.shape[0], width)


def _scatter_rows(values: Tensor, groups: Tensor, zeros: Tensor, reduction: str) -> Tensor:
    inputs = (zeros, groups[:, None], values)
    return torch.onnx.ops.symbolic("ScatterND", inputs, {"reduction": reduction}, dtype=zeros.dtype, shape=zeros.shape)
