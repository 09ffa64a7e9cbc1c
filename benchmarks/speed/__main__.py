"""python -m benchmarks.speed [SECTION ...]: prints Markdown tables of time and memory. Run it on an idle machine."""

import argparse
import os
import platform
import sys
import time
from pathlib import Path

from benchmarks.speed import sections
from benchmarks.speed.processes import cost

USUAL = ("startup", "boxes", "images", "features", "commands", "training", "node")
COMPILE = "from transmot_ros.formats.rehearsal import rehearse; rehearse()"


def absolute(text: str) -> Path:
    """Links are not followed, since a virtual environment's Python is one."""
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return Path(text).absolute()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(USUAL)} (the default), or gpu")
    parser.add_argument("--device", choices=("cpu", "cuda", "auto"), default="cpu", help="for every section but gpu")
    parser.add_argument(
        "--data", type=absolute, help="a folder with mot17/, mot17-video/ and kitti-3d/; by default, simulation"
    )
    parser.add_argument("--peers", type=absolute, help="the script that makes the other trackers")
    parser.add_argument("--peer-3d", type=absolute, help="the script that runs AB3DMOT on a KITTI folder")
    parser.add_argument("--peers-python", type=absolute, default=sys.executable, help="the Python that has them")
    parser.add_argument("--paper-weights", type=absolute, help="for gpu: from `transmot train --preset paper`")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="for boxes: draw time against crowd size")
    options = parser.parse_args()
    if unknown := set(options.sections) - {*USUAL, "gpu"}:
        parser.error(f"there is no section {min(unknown)!r}")

    start = time.perf_counter()
    print(f"{os.cpu_count()} {platform.machine()} cores, Python {platform.python_version()}.")
    try:
        cost(COMPILE)  # so that no figure includes compiling the kernels
        for name in options.sections or USUAL:
            getattr(sections, name)(options)
    except RuntimeError as error:
        sys.exit(str(error))
    print(f"\nThis run took {time.perf_counter() - start:.0f} s.")


if __name__ == "__main__":
    main()
