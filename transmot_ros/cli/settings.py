"""`--set` and `--params`, read by the settings' own declarations."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
import yaml

from transmot_ros.cli.console import warn
from transmot_ros.declaration import Declared, Setting
from transmot_ros.node.settings import NODE_NAME, NodeSettings
from transmot_ros.stream.settings import StreamSettings
from transmot_ros.tracking.settings import Settings

SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Change a setting; repeat for more.", show_default=False),
]
ParamsOption = Annotated[
    Path | None, typer.Option("--params", metavar="FILE", help="The node's parameter file. --set overrides it.")
]


def tracker_settings(assignments: list[str] | None, params: Path | None) -> dict[str, Any]:
    """Only the settings that the user gave, checked, as keywords for `Tracker`."""
    return _changes(assignments or [], params, Settings())


def pipeline_settings(assignments: list[str] | None, params: Path | None) -> dict[str, Any]:
    """The same for `Pipeline`, which also has class filters and box coordinates."""
    return _changes(assignments or [], params, Settings(), StreamSettings())


def _changes(assignments: list[str], params: Path | None, *groups: Declared) -> dict[str, Any]:
    declarations = {name: declared for group in groups for name, declared in group.declarations().items()}
    texts = _read_params(params) if params else {}
    if unused := sorted(texts.keys() - declarations.keys() - NodeSettings.declarations().keys()):
        warn(f"not used here: {', '.join(unused)}", params)
    texts = {name: text for name, text in texts.items() if name in declarations}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise ValueError(f"--set takes NAME=VALUE, not {assignment!r}")
        name = name.removesuffix(":")  # as ROS writes it: NAME:=VALUE
        if name not in declarations:
            groups[0].changed({name: text})  # This raises an error that suggests the nearest name.
        texts[name] = text
    return {name: declarations[name].checked(name, _parse(text, declarations[name])) for name, text in texts.items()}


def _parse(text: Any, declared: Setting) -> Any:
    """`text` in the setting's type if it can be; otherwise as it is, for the declaration to refuse."""
    kind = type(declared.default)
    if kind is str and isinstance(text, list) and all(isinstance(item, str) for item in text):
        return ",".join(text)  # The node reads `classes: [person, car]` like this too.
    if not isinstance(text, str):
        return text
    try:
        return {"true": True, "false": False}[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError):
        return text


def _read_params(path: Path) -> dict[str, Any]:
    """The tracker's parameters as text: those under wildcards and its own name, or else the only node's."""
    try:
        sections = dict(_sections(yaml.load(path.read_bytes(), yaml.BaseLoader), ""))
    except yaml.YAMLError as error:
        raise ValueError(f"{path}: {error}") from None
    shared = [node for node in sections if node.endswith("*")]
    named = [node for node in sections if node not in shared]
    own = [node for node in named if node.endswith(f"/{NODE_NAME}")] or named
    if len(own) > 1:
        raise ValueError(f"{path} does not single out the tracker among {', '.join(own)}")
    if not sections:
        raise ValueError(f"{path} is not a ROS parameter file: it has no ros__parameters")
    chosen = [parameters for node, parameters in sections.items() if node in shared + own]
    return {name: text for parameters in chosen for name, text in parameters.items()}


def _sections(tree: Any, node: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for key, branch in tree.items() if isinstance(tree, dict) else ():
        if key == "ros__parameters":
            yield node, branch if isinstance(branch, dict) else {}
        else:
            yield from _sections(branch, f"{node}/{key.strip('/')}")
