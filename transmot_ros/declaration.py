"""How a setting is declared. Keyword arguments, ROS parameters, `--set` and the docs all read this declaration."""

import dataclasses
import difflib
import numbers
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

Group = TypeVar("Group", bound="Declared")


@dataclass(frozen=True)
class Setting:
    """One setting. Its type is that of its default: bool, int, float or str."""

    default: Any
    description: str
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] | None = None
    live: bool = True  # whether it may change on a running tracker

    def checked(self, name: str, value: Any) -> Any:
        """`value` in this setting's type, or a ValueError that says what is allowed."""
        kind = type(self.default)
        accepted, wanted = _KINDS[kind]
        if not isinstance(value, accepted) or (isinstance(value, bool) and kind is not bool):
            raise ValueError(f"{name} must be {wanted}, not {value!r}")
        if self.limits and not self.limits[0] <= value <= self.limits[1]:
            raise ValueError(f"{name} must be between {self.limits[0]:g} and {self.limits[1]:g}, not {value}")
        if self.choices and value not in self.choices:
            raise ValueError(f"{name} must be one of {', '.join(self.choices)}, not {value!r}")
        return kind(value)


_KINDS: dict[type, tuple[Any, str]] = {
    bool: (bool, "true or false"),
    int: (numbers.Integral, "a whole number"),
    float: (numbers.Real, "a number"),
    str: ((str, os.PathLike), "text"),
}


def setting(default: Any, description: str, **rules: Any) -> Any:
    """A field of a `Declared` dataclass; `rules` are `Setting`'s other fields."""
    return dataclasses.field(default=default, metadata={"setting": Setting(default, description, **rules)})


@dataclass(frozen=True)
class Declared:
    """A group of settings, checked whenever one is made."""

    def __post_init__(self) -> None:
        for name, declared in self.declarations().items():
            object.__setattr__(self, name, declared.checked(name, getattr(self, name)))

    @classmethod
    def declarations(cls) -> dict[str, Setting]:
        """Every setting of the group, by name."""
        return {field.name: field.metadata["setting"] for field in dataclasses.fields(cls)}

    def changed(self: Group, changes: Mapping[str, Any], *, running: bool = False) -> Group:
        """A copy with `changes`, or a ValueError. With `running`, settings that are not live cannot change."""
        declarations = self.declarations()
        for name, value in changes.items():
            if name not in declarations:
                guesses = difflib.get_close_matches(name, declarations, n=1)
                raise ValueError(f"there is no setting {name!r}" + "".join(f"; did you mean {g}?" for g in guesses))
            if running and not declarations[name].live and value != getattr(self, name):
                raise ValueError(f"{name} can only be set at start-up")
        return dataclasses.replace(self, **changes)
