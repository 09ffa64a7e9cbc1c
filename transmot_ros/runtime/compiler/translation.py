"""An ONNX graph as machine code."""

from collections import Counter
from fractions import Fraction
from typing import Any

import numpy as np
import onnx

from transmot_ros.runtime.compiler.operations import OPERATIONS
from transmot_ros.runtime.compiler.tensors import Program, Tensor, UnsupportedError


def translate(graph: onnx.GraphProto, columns: int) -> tuple[str, np.ndarray, list[tuple[int, ...]]]:
    """The function's text, its constants, and the shape of each output without its first axis."""
    if unknown := {node.op_type for node in graph.node} - OPERATIONS.keys():
        raise UnsupportedError(", ".join(sorted(unknown)))
    program = Program(len(graph.input), columns)
    values: dict[str, Any] = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
    shapes = [
        tuple(axis.dim_value for axis in each.type.tensor_type.shape.dim[1:]) for each in (*graph.input, *graph.output)
    ]
    for source, (given, shape) in enumerate(zip(graph.input, shapes, strict=False)):
        kind = "i64" if given.type.tensor_type.elem_type == onnx.TensorProto.INT64 else "float"
        values[given.name] = program.in_memory(
            Tensor(source, Fraction(1), shape, list), program.argument(2 * source, "ptr"), kind
        )

    readers = Counter([*(name for node in graph.node for name in node.input), *(each.name for each in graph.output)])
    for node in graph.node:
        attributes = {each.name: _attribute(each) for each in node.attribute}
        result = OPERATIONS[node.op_type](program, *(values[name] for name in node.input), **attributes)
        for name in node.input:
            readers[name] -= 1
            if not readers[name]:
                del values[name]  # which frees its memory for a later tensor
        if isinstance(result, Tensor) and readers[node.output[0]] > 1:
            result = program.stored(result)
        values[node.output[0]] = result
    last = len(graph.input) - 1
    for place, each in enumerate(graph.output, last + 1):
        room = Tensor(last, Fraction(1), shapes[last], list).like(shapes[place], list)
        program.write(values[each.name], program.in_memory(room, program.argument(2 * place, "ptr")))
    return program.text(), np.concatenate(program.constants), shapes[last + 1 :]


def _attribute(attribute: onnx.AttributeProto) -> Any:
    value = onnx.helper.get_attribute_value(attribute)
    return onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value
