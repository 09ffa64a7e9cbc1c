"""`transmot parameters`, which also writes docs/parameters.md."""

import json

from transmot_ros.declaration import Declared, Setting
from transmot_ros.node.settings import NodeSettings
from transmot_ros.stream.settings import StreamSettings
from transmot_ros.tracking.settings import Settings

_INTRODUCTION = """# Parameters

Every setting has one name everywhere. A value out of range is refused with the reason. Settings marked † are read at
start-up; the others can change on a running tracker, from the next frame on and without losing tracks.

| Where | At start-up | While running |
|---|---|---|
| Node | a parameter file, or `--ros-args -p tau_M:=0.8` | `ros2 param set /transmot_tracker tau_M 0.8` |
| Command line | `--set tau_M=0.8`, or `--params FILE` | |
| Python | `Tracker(tau_M=0.8)` | `tracker.configure(tau_M=0.8)` |

This page is the output of `transmot parameters`, which reads the declarations in the source."""

_GROUPS: list[tuple[str, str, type[Declared]]] = [
    ("Tracker", "For the node, the command line and Python.", Settings),
    ("Detections and images", "For the node and `transmot track`.", StreamSettings),
    ("Node", "For the node alone.", NodeSettings),
]


def parameters() -> None:
    """List every setting with its default, range and meaning, as Markdown."""
    print(_INTRODUCTION)
    for title, scope, group in _GROUPS:
        print(f"\n## {title}\n\n{scope}\n\n| Name | Default | Range | Meaning |\n|---|---|---|---|")
        for name, declared in group.declarations().items():
            label = f"`{name}`" if declared.live else f"`{name}` †"
            cells = label, f"`{json.dumps(declared.default)}`", _range(declared), declared.description
            print("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")


def _range(declared: Setting) -> str:
    if declared.limits:
        return " to ".join(f"{limit:,.10g}" for limit in declared.limits)
    return ", ".join(f"`{choice}`" for choice in declared.choices or ())
