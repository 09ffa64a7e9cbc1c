"""Declared settings as ROS parameters."""

import difflib
from collections.abc import Callable, Mapping
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.lifecycle import LifecycleNode
from rclpy.parameter import Parameter

from transmot_ros.declaration import Declared, Setting

# difflib's ratio. Chosen by judgement, above its default of 0.6, since a shared file also has other nodes' names.
MISSPELLING_SIMILARITY = 0.75


class ConfigurableNode(LifecycleNode):
    """A node that can tell the values that the user gave from the defaults.

    rclpy lists what the user gave only by declaring all of it, so `take_given` undoes that for the node's own names.
    """

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, automatically_declare_parameters_from_overrides=True, **options)
        self._showing = False

    def declare_parameters(self, namespace: str, parameters: list[tuple], ignore_override: bool = False) -> Any:
        """Skip overrides without a value. ROS reads `name: []` as one, and Jazzy's rclpy would refuse to start."""
        if ignore_override:
            parameters = [declared for declared in parameters if declared[1] is not None]
        return super().declare_parameters(namespace, parameters, ignore_override)

    def take_given(self, declarations: Mapping[str, Setting]) -> dict[str, Any]:
        """The settings that the user gave, not yet checked. Call it before making any publisher or subscription."""
        given = {}
        for name in self.get_parameters_by_prefix(""):
            if name in declarations:
                given[name] = _plain(self.get_parameter(name), declarations[name])
            elif guesses := difflib.get_close_matches(name, declarations, n=1, cutoff=MISSPELLING_SIMILARITY):
                self.get_logger().warning(f"There is no parameter {name}; did you mean {guesses[0]}?")
            elif not name.startswith("qos_overrides."):  # Those are declared again with their topics.
                continue  # It is rclpy's own, such as use_sim_time, or is meant for another node.
            self.undeclare_parameter(name)
        return given

    def declare_settings(self, *groups: Declared) -> None:
        """Declare a parameter for each setting, with the value that is in force."""
        for group in groups:
            for name, declared in group.declarations().items():
                self.declare_parameter(name, getattr(group, name), _descriptor(declared), ignore_override=True)

    def show_settings(self, group: Declared) -> None:
        """Give the parameters the values that are now in force. `on_change` does not take that for the user's wish."""
        changed = [name for name in group.declarations() if self.get_parameter(name).value != getattr(group, name)]
        self._showing = True
        try:
            self.set_parameters([Parameter(name, value=getattr(group, name)) for name in changed])
        finally:
            self._showing = False

    def on_change(self, declarations: Mapping[str, Setting], apply: Callable[[dict[str, Any]], None]) -> None:
        """Pass each request's settings to `apply`, whose ValueError refuses the whole request."""

        def callback(parameters: list[Parameter]) -> SetParametersResult:
            try:
                if not self._showing:
                    apply({p.name: _plain(p, declarations[p.name]) for p in parameters if p.name in declarations})
            except (ValueError, ImportError) as error:
                return SetParametersResult(successful=False, reason=str(error))
            return SetParametersResult(successful=True)

        # Humble has no callback for after a change, so this one both checks and applies.
        self.add_on_set_parameters_callback(callback)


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
