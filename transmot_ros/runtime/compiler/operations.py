"""The ONNX operations that can be compiled, by their names there. Each takes the program, its inputs and attributes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np

from transmot_ros.runtime.compiler.code import type_of, vector, whole, width_of
from transmot_ros.runtime.compiler.tensors import Program, Tensor, UnsupportedError

Operand = Tensor | np.ndarray
ROUNDER = 1.5 * 2**23  # Bound: adding this to a float32 rounds it to a whole number, which is then its lowest bits.
MAX_EXPONENT = 87.0  # Bound: exp of this is the most that float32 holds, and its inverse the least.
EXP_TERMS = 7  # Bound: of the series, for an error of float32's own within half of log 2.
LOG_2 = 0.693359375, math.log(2) - 0.693359375  # The first part's multiples are exact.


def require(condition: object) -> None:
    if not condition:
        raise UnsupportedError("an operation is used in a way that is not compiled")


def elementwise(program: Program, function: Callable[..., str], *operands: Operand) -> Tensor:
    """`function` of the operands' rows. Constants, and axes of length 1, are broadcast."""
    widest = max((each for each in operands if isinstance(each, Tensor)), key=lambda each: math.prod(each.shape))
    readers = [_broadcast(program, operand, widest) for operand in operands]
    return widest.like(widest.shape, lambda numbers: list(map(function, *(read(numbers) for read in readers))))


def _broadcast(program: Program, operand: Operand, widest: Tensor) -> Callable[[Sequence[str]], list[str]]:
    width = widest.width
    if isinstance(operand, np.ndarray):
        if operand.size == 1:
            return lambda numbers: [program.splat(float(operand.item()), width)] * len(numbers)
        require(operand.shape == (width,))
        pointer = program.constant(operand)
        return lambda numbers: [program.load(vector(width), pointer)] * len(numbers)
    if operand.shape == widest.shape:
        return operand.rows
    require(operand.rows_each in (1, widest.rows_each) and operand.width in (1, width))
    stored, repeats = program.stored(operand), whole(widest.rows_each // operand.rows_each)

    def read(numbers: Sequence[str]) -> list[str]:
        rows = stored.rows([program.apply("udiv", number, repeats) for number in numbers])
        return rows if stored.width == width else [program.splat(row, width) for row in rows]

    return read


def _clip(program: Program, row: str, low: str, high: str) -> str:
    return program.pick("olt", program.pick("ogt", row, low), high)


def _exp(program: Program, row: str) -> str:
    """A power of two times a short series."""
    splat, integers = partial(program.splat, width=width_of(row)), vector(width_of(row), "i32")
    row = _clip(program, row, splat(-MAX_EXPONENT), splat(MAX_EXPONENT))
    rounded = program.call("fmuladd", row, splat(1 / math.log(2)), splat(ROUNDER + 127))
    power = program.apply("fsub", rounded, splat(ROUNDER + 127))
    for part in LOG_2:
        row = program.call("fmuladd", power, splat(-part), row)
    series = splat(1 / math.factorial(EXP_TERMS - 1))
    for term in reversed(range(EXP_TERMS - 1)):
        series = program.call("fmuladd", series, row, splat(1 / math.factorial(term)))
    bits = program.emit(integers, f"bitcast {rounded} to {integers}")
    bits = program.emit(integers, f"shl {bits}, <{', '.join(['i32 23'] * width_of(row))}>")
    return program.apply("fmul", series, program.emit(type_of(row), f"bitcast {bits} to {type_of(row)}"))


def _sigmoid(program: Program, row: str) -> str:
    one = program.splat(1.0, width_of(row))
    return program.apply(
        "fdiv", one, program.apply("fadd", one, _exp(program, program.emit(type_of(row), f"fneg {row}")))
    )


def layer_normalization(
    program: Program, *operands: Operand, axis: int = -1, epsilon: float = 1e-5, **_: Any
) -> Tensor:
    require(axis == -1)

    def mean(row: str) -> str:
        total = program.call("vector.reduce.fadd", "float -0.0", row, returns="float")
        return program.apply("fmul", program.splat(total, 1), program.splat(1 / width_of(row), 1))

    def normalise(row: str, scale: str, bias: str) -> str:
        row = program.apply("fsub", row, program.splat(mean(row), width_of(row)))
        variance = program.apply("fadd", mean(program.apply("fmul", row, row)), program.splat(epsilon, 1))
        factor = program.apply("fdiv", program.splat(1.0, 1), program.call("sqrt", variance))
        return program.call("fmuladd", program.apply("fmul", row, program.splat(factor, width_of(row))), scale, bias)

    return elementwise(program, normalise, *operands)


def matmul(program: Program, left: Tensor, right: Operand) -> Tensor:
    """`right` is a constant matrix, or has one for each step along the first axis."""
    depth, width = right.shape[-2:]
    require(depth == left.width and len(right.shape) == 2)
    shape = (*left.shape[:-1], width)
    if isinstance(right, np.ndarray) and not right.any():
        return left.like(shape, lambda numbers: [program.splat(0.0, width)] * len(numbers))
    left = program.stored(left)
    matrices = program.constant(right) if isinstance(right, np.ndarray) else program.stored(right)

    def matrix_for(number: str) -> str:
        if isinstance(matrices, str):
            return matrices
        return program.matrix(matrices, program.apply("udiv", number, whole(left.rows_each)))

    def rows(numbers: Sequence[str]) -> list[str]:
        assert left.address
        starts, weights = list(map(left.address, numbers)), list(map(matrix_for, numbers))

        def add_term(first: int, term: str, *sums: str) -> list[str]:
            offset = program.apply("add", program.apply("mul", term, whole(width)), whole(first))
            loaded = {each: program.load(type_of(sums[0]), program.at(each, offset)) for each in dict.fromkeys(weights)}
            factors = (
                program.splat(program.load("float", program.at(start, term)), width_of(sums[0])) for start in starts
            )
            return [
                program.call("fmuladd", *each)
                for each in zip(factors, map(loaded.__getitem__, weights), sums, strict=True)
            ]

        parts = []
        for first in range(0, width, program.columns):
            zeros = [program.splat(0.0, min(program.columns, width - first))] * len(numbers)
            parts.append(program.loop(whole(depth), 1, partial(add_term, first), *zeros))
        return [reduce(program.join, row) for row in zip(*parts, strict=True)]

    return left.like(shape, rows)


def gemm(program: Program, left: Tensor, right: np.ndarray, base: Operand | None = None, **attributes: float) -> Tensor:
    require(attributes.get("alpha", 1) == attributes.get("beta", 1) == 1 and not attributes.get("transA"))
    product = matmul(program, left, right.T if attributes.get("transB") else right)
    return product if base is None else elementwise(program, partial(program.apply, "fadd"), product, base)


def gather(program: Program, values: Tensor, indices: Tensor, axis: int = 0) -> Tensor:
    require(axis == 0 and not indices.shape)
    values, each = program.stored(values), whole(values.rows_each)

    def row_of(step: str, number: str) -> str:
        return program.apply("add", program.apply("mul", step, each), program.apply("urem", number, each))

    def rows(numbers: Sequence[str]) -> list[str]:
        steps = indices.rows([program.apply("udiv", number, each) for number in numbers])
        return values.rows(list(map(row_of, steps, numbers)))

    return indices.like(values.shape, rows)


def scatter(program: Program, base: Tensor, indices: Tensor, values: Tensor, reduction: bytes = b"") -> Tensor:
    require(
        reduction in (b"add", b"max")
        and indices.shape == (1,)
        and len(values.shape) == 1
        and base.shape == values.shape
    )
    result = program.write(base, program.allocated(base))
    combine = partial(program.apply, "fadd") if reduction == b"add" else partial(program.pick, "ogt")

    def take_in(number: str) -> None:
        assert result.address
        address = result.address(indices.rows([number])[0])
        program.store(combine(values.rows([number])[0], program.load(vector(base.width), address)), address)

    program.loop(program.count(values), 1, take_in)
    return result


def concat(program: Program, *parts: Tensor, axis: int) -> Tensor:
    require(axis == 1 and all(isinstance(part, Tensor) and len(part.shape) == 1 for part in parts))
    result, column = program.allocated(parts[0].like((sum(part.width for part in parts),), list)), 0
    for part in parts:
        program.write(part, result, column)
        column += part.width
    return result


def reshape(program: Program, tensor: Tensor, shape: Sequence[int], **_: int) -> Tensor:
    require(isinstance(shape, np.ndarray | tuple) and shape[0] == -1 and min(shape[1:]) > 0)
    reshaped = replace(tensor, shape=tuple(map(int, shape[1:])))
    if reshaped.width == tensor.width:
        return reshaped
    tensor = program.stored(tensor)
    return program.in_memory(reshaped, tensor.pointer, owner=tensor)


def unsqueeze(program: Program, tensor: Tensor, axes: np.ndarray) -> Tensor:
    require(axes.tolist() == [1])
    return reshape(program, tensor, (-1, 1, *tensor.shape))


def transpose(program: Program, tensor: Tensor, perm: list[int]) -> Tensor:
    require(perm == [0, 2, 1])
    tensor, (height, width) = program.stored(tensor), tensor.shape

    def row(number: str) -> str:
        first = program.matrix(tensor, program.apply("udiv", number, whole(width)))
        top, result = program.at(first, program.apply("urem", number, whole(width))), f"{vector(height)} poison"
        for place in range(height):
            value = program.load("float", program.at(top, whole(place * width)))
            result = program.emit(vector(height), f"insertelement {result}, {value}, i32 {place}")
        return result

    return tensor.like((width, height), lambda numbers: list(map(row, numbers)))


def reduce_sum(program: Program, tensor: Tensor, axes: np.ndarray, keepdims: int = 1, **_: int) -> Tensor:
    require(axes.tolist() == [1] and len(tensor.shape) == 2 and not keepdims)

    def row(number: str) -> str:
        first = program.apply("mul", number, whole(tensor.rows_each))
        terms = tensor.rows([program.apply("add", first, whole(term)) for term in range(tensor.rows_each)])
        return reduce(partial(program.apply, "fadd"), terms)

    return tensor.like(tensor.shape[1:], lambda numbers: list(map(row, numbers)))


def slice_(program: Program, tensor: Tensor, *limits: np.ndarray) -> Tensor:
    start, end, axis, step = (limit.item() for limit in limits)
    require(axis == len(tensor.shape) == 1)
    places = range(tensor.width)[start:end:step]
    return tensor.like(
        (len(places),), lambda numbers: [program.shuffle(row, row, places) for row in tensor.rows(numbers)]
    )


def constant_of_shape(program: Program, shape: np.ndarray, value: Any = 0.0) -> np.ndarray:
    require(isinstance(shape, np.ndarray))
    return np.broadcast_to(np.ravel(value)[0], shape)


def _mapping(function: Callable[..., str]) -> Callable[..., Tensor]:
    return lambda program, *operands: elementwise(program, partial(function, program), *operands)


OPERATIONS: dict[str, Callable[..., Operand]] = {
    "Add": _mapping(lambda program, *rows: program.apply("fadd", *rows)),
    "Sub": _mapping(lambda program, *rows: program.apply("fsub", *rows)),
    "Mul": _mapping(lambda program, *rows: program.apply("fmul", *rows)),
    "Div": _mapping(lambda program, *rows: program.apply("fdiv", *rows)),
    "Sqrt": _mapping(lambda program, row: program.call("sqrt", row)),
    "Relu": _mapping(lambda program, row: program.pick("ogt", row, program.splat(0.0, width_of(row)))),
    "Clip": _mapping(_clip),
    "Exp": _mapping(_exp),
    "Sigmoid": _mapping(_sigmoid),
    "LayerNormalization": layer_normalization,
    "MatMul": matmul,
    "Gemm": gemm,
    "Gather": gather,
    "ScatterND": scatter,
    "Concat": concat,
    "Reshape": reshape,
    "Unsqueeze": unsqueeze,
    "Transpose": transpose,
    "ReduceSum": reduce_sum,
    "Slice": slice_,
    "ConstantOfShape": constant_of_shape,
}
