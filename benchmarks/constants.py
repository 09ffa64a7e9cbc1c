"""What one constant is worth: HOTA with other values of it, from a changed copy of the package.

python -m benchmarks.constants tracking/graphs/gate.py MAX_MARGIN DATA/val/mot17 DATA/val/kitti --value 1.5 --value 6
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

ROOT = Path(__file__).parents[1]


def with_value(source: str, name: str, value: str) -> str:
    changed, count = re.subn(rf"(?m)^{re.escape(name)} = .*$", lambda _: f"{name} = {value}", source)
    if count != 1:
        raise typer.BadParameter(f"the file does not set {name} on one line of its own")
    return changed


def main(
    file: Annotated[Path, typer.Argument(help="Under transmot_ros/.")],
    name: str,
    suites: list[Path],
    values: Annotated[list[str], typer.Option("--value", help="Repeat for more.")],
) -> None:
    source = (ROOT / "transmot_ros" / file).read_text(encoding="utf-8")
    variants = {"as shipped": source} | {f"= {value}": with_value(source, name, value) for value in values}
    for title, text in variants.items():
        with tempfile.TemporaryDirectory() as folder:
            for package in ("transmot_ros", "benchmarks"):
                shutil.copytree(ROOT / package, Path(folder, package))
            Path(folder, "transmot_ros", file).write_text(text, encoding="utf-8")
            print(f"\n{name} {title}", flush=True)
            command = [sys.executable, "-m", "benchmarks.accuracy", *(str(suite.resolve()) for suite in suites)]
            subprocess.run(command, cwd=folder, env=os.environ | {"NUMBA_CACHE_DIR": folder}, check=True)


if __name__ == "__main__":
    typer.run(main)
