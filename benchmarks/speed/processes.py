"""Running and weighing the processes that are measured."""

import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]

# The child reports its own peak: the figure that a parent gets from the kernel starts at the parent's size.
_REPORT = "import atexit, benchmarks.speed.processes as p; atexit.register(lambda: print('\\n', p.peak_megabytes()))\n"


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def run(*command: object) -> str:
    """The output of a command, run from the repository's root."""
    done = subprocess.run(list(map(str, command)), cwd=ROOT, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{Path(str(command[0])).name} failed:\n{done.stderr[-2000:]}")
    return done.stdout


def cost(code: str, *arguments: object) -> Cost:
    """What Python `code` takes in a new process, from launch to exit."""
    start = time.perf_counter()
    output, megabytes = run(sys.executable, "-c", _REPORT + code, *arguments).rstrip().rsplit("\n", 1)
    return Cost(time.perf_counter() - start, float(megabytes), output)


def command_cost(*arguments: object) -> Cost:
    """What a `transmot` command takes."""
    return cost("from transmot_ros.cli import main; main()", *arguments)


def peak_megabytes() -> float:
    """This process's peak resident memory."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
