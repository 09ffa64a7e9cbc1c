"""Declared settings as ROS parameters."""

import difflib
from collections.abc import Callable, Mapping
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.exceptions import ParameterException
from rclpy.node import Node
from rclpy.parameter import Parameter

from transmot_ros.declaration import Setting


def declare(node: Node, declarations: Mapping[str, Setting]) -> dict[str, Any]:
    """Declare a parameter for each setting, and return their values at start-up."""
    for name in node._parameter_overrides.keys() - declarations.keys():  # rclpy drops these without a word
        for guess in difflib.get_close_matches(name, declarations, n=1, cutoff=0.75):
            node.get_logger().warning(f"There is no parameter {name}; did you mean {guess}?")
    try:
        return {
            name: _plain(node.declare_parameter(name, declared.default, _descriptor(declared)), declared)
            for name, declared in declarations.items()
        }
    except ParameterException as error:
        raise ValueError(" ".join(map(str, error.args))) from error


def on_change(node: Node, declarations: Mapping[str, Setting], apply: Callable[[dict[str, Any]], None]) -> None:
    """Pass each request's settings to `apply`, whose ValueError refuses the whole request."""

    def callback(parameters: list[Parameter]) -> SetParametersResult:
        try:
            apply({p.name: _plain(p, declarations[p.name]) for p in parameters if p.name in declarations})
        except (ValueError, ImportError) as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    # Humble has no callback for after a change, so this one both checks and applies.
    node.add_on_set_parameters_callback(callback)


def _descriptor(declared: Setting) -> ParameterDescriptor:
    # Dynamic typing lets `tau_M 1` and `classes [0, 2]` through; the declaration checks what arrives.
    descriptor = ParameterDescriptor(description=declared.description, read_only=not declared.live, dynamic_typing=True)
    if declared.choices:
        descriptor.additional_constraints = f"One of: {', '.join(declared.choices)}"
    if declared.limits and isinstance(declared.default, int):
        low, high = map(int, declared.limits)
        descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
    elif declared.limits:
        descriptor.floating_point_range = [
            FloatingPointRange(from_value=float(declared.limits[0]), to_value=float(declared.limits[1]))
        ]
    return descriptor


def _plain(parameter: Parameter, declared: Setting) -> Any:
    """The value, with a list or a number as text where text is wanted: YAML reads `[person, car]` and `0` as those."""
    kind, value = parameter.type_, parameter.value
    if isinstance(declared.default, str):
        if kind in (Parameter.Type.STRING_ARRAY, Parameter.Type.INTEGER_ARRAY) or value == []:
            return ",".join(map(str, value))
        if kind == Parameter.Type.INTEGER:
            return str(value)
    return value
