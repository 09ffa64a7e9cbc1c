"""An ONNX graph as the text of one function."""

from collections import Counter
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
import onnx

from transmot_ros.runtime.compiler.operations import OPERATIONS, require
from transmot_ros.runtime.compiler.tensors import Program, Tensor, UnsupportedError


class Translation(NamedTuple):
    text: str
    constants: np.ndarray
    inputs: int
    output_shapes: list[tuple[int, ...]]  # without the first axis, which is as long as the last input's


def translate(graph: onnx.GraphProto, columns: int) -> Translation:
    """`columns` is how many of each row in a block the processor's registers can sum at once."""
    if unknown := {node.op_type for node in graph.node} - OPERATIONS.keys():
        raise UnsupportedError(", ".join(sorted(unknown)))
    are_indices = [each.type.tensor_type.elem_type == onnx.TensorProto.INT64 for each in graph.input]
    program = Program([8 if each else 4 for each in are_indices], columns)
    values: dict[str, Any] = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
    for source, each in enumerate(graph.input):
        given, pointer = Tensor(source, Fraction(1), _shape(each), list), program.argument(2 * source, "ptr")
        values[each.name] = program.in_memory(given, pointer, "i64" if are_indices[source] else "float")

    _run_nodes(graph, program, values)
    for place, each in enumerate(graph.output, len(graph.input)):
        result = values[each.name]
        require(result.shape == _shape(each))
        program.write(result, program.in_memory(given.like(result.shape, list), program.argument(2 * place, "ptr")))
    return Translation(
        program.text(), np.concatenate(program.constants), len(graph.input), [*map(_shape, graph.output)]
    )


def _run_nodes(graph: onnx.GraphProto, program: Program, values: dict[str, Any]) -> None:
    """A tensor with several readers is stored, and its memory is free again after the last of them."""
    readers = Counter([*(name for node in graph.node for name in node.input), *(each.name for each in graph.output)])
    for node in graph.node:
        attributes = {each.name: _attribute(each) for each in node.attribute}
        result = OPERATIONS[node.op_type](program, *(values[name] for name in node.input), **attributes)
        for name in node.input:
            readers[name] -= 1
            if not readers[name]:
                del values[name]
        if isinstance(result, Tensor) and readers[node.output[0]] > 1:
            result = program.stored(result)
        values[node.output[0]] = result


def _shape(declared: onnx.ValueInfoProto) -> tuple[int, ...]:
    return tuple(axis.dim_value for axis in declared.type.tensor_type.shape.dim[1:])


def _attribute(attribute: onnx.AttributeProto) -> Any:
    value = onnx.helper.get_attribute_value(attribute)
    return onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value
