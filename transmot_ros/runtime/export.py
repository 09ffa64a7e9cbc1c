"""Writing a weights file and, beside it, the export that the CPU runs."""

import copy
import json
import logging
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnx
import torch
from onnxscript import opset18
from safetensors.torch import save
from torch import nn

from transmot_ros.runtime.weights import DIGEST_KEY, FORMAT_VERSION, HEADER_KEY, Weights


def save_weights(network: nn.Module, weights: Weights, kind: str, example: Sequence[torch.Tensor]) -> None:
    """Write `weights.path` and `weights.export`.

    `example` holds arguments for `network`. The first axis of each may have any length later; here it must exceed 1.
    """
    network = copy.deepcopy(network).cpu().eval()
    header = {"format_version": FORMAT_VERSION, "kind": kind, "config": weights.config, "licence": weights.licence}
    tensors = {name: tensor.contiguous() for name, tensor in network.state_dict().items()}
    model = _to_onnx(network, tuple(tensor.cpu() for tensor in example))

    weights.path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=weights.path.parent) as folder:
        draft = Weights(Path(folder) / weights.path.name, weights.config, weights.licence)
        draft.path.write_bytes(save(tensors, {HEADER_KEY: json.dumps(header)}))
        onnx.helper.set_model_props(model, {DIGEST_KEY: draft.digest()})
        onnx.save(model, draft.export)
        draft.export.replace(weights.export)
        draft.path.replace(weights.path)


def _to_onnx(network: nn.Module, example: tuple[torch.Tensor, ...]) -> onnx.ModelProto:
    shapes = torch.export.ShapesCollection()
    for tensor in example:
        shapes[tensor] = {0: torch.export.Dim.DYNAMIC}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program: Any = torch.onnx.export(
            network,
            example,
            dynamic_shapes=shapes.dynamic_shapes(network, example),
            custom_translation_table={torch.ops.aten.index_select.default: _gather},
            opset_version=18,
            verbose=False,
        )
    model = program.model_proto
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        del part.metadata_props[:]  # stack traces, with the paths of the exporting machine
    return model


def _gather(values: Any, dim: int, index: Any) -> Any:
    """`index_select` without the reshaping that torch adds: each operation costs time, however little it does."""
    return opset18.Gather(values, index, axis=dim)
