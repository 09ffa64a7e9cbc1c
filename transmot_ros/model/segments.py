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


def _scatter_rows(values: Tensor, groups: Tensor, zeros: Tensor, reduction: str) -> Tensor:
    inputs = (zeros, groups[:, None], values)
    return torch.onnx.ops.symbolic("ScatterND", inputs, {"reduction": reduction}, dtype=zeros.dtype, shape=zeros.shape)
