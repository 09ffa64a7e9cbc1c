"""`--set` and `--params`, read by the settings' own declarations."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
import yaml

from transmot_ros.declaration import Setting
from transmot_ros.tracking.settings import Settings

SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Change a setting; repeat for more.", show_default=False),
]
ParamsOption = Annotated[
    Path | None, typer.Option("--params", metavar="FILE", help="The node's parameter file. --set overrides it.")
]


def tracker_settings(assignments: list[str] | None, params: Path | None) -> dict[str, Any]:
    """The settings that the user changed, checked, as keywords for `Tracker`."""
    declarations = Settings.declarations()
    changes = _read_params(params) if params else {}
    for assignment in assignments or []:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise ValueError(f"--set takes NAME=VALUE, not {assignment!r}")
        changes[name] = _parse(text, declarations.get(name))
    Settings().changed(changes)
    return changes


def _parse(text: str, declared: Setting | None) -> Any:
    """`text` in the setting's type if it can be; otherwise as it is, for the declaration to refuse."""
    kind = type(declared.default) if declared else str
    try:
        return {"true": True, "false": False}[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError):
        return text


def _read_params(path: Path) -> dict[str, Any]:
    return {name: value for section in _sections(yaml.safe_load(path.read_bytes())) for name, value in section.items()}


def _sections(tree: Any) -> Iterator[dict[str, Any]]:
    for key, branch in tree.items():
        yield from [branch] if key == "ros__parameters" else _sections(branch)
