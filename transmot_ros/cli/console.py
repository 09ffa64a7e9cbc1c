"""What the subcommands tell the user besides their results: errors and progress, on standard error."""

import sys

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

USER_ERRORS = (ValueError, OSError, RuntimeError, ModuleNotFoundError)
_EXTRA_OF = {"trackeval": "eval", "torch": "train", "onnx": "train", "onnxscript": "train", "optuna": "train"}


def explain(error: Exception) -> str:
    """The error as one line."""
    if isinstance(error, ModuleNotFoundError) and (package := str(error.name).partition(".")[0]) in _EXTRA_OF:
        # No pip command is suggested, because a plain one would replace the NumPy that ROS's OpenCV was built for.
        return f"this needs {package}, from the '{_EXTRA_OF[package]}' extra; docs/install.md says how to add it"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return " ".join((str(error) if isinstance(error, USER_ERRORS) else repr(error)).split())


def report(error: Exception, subject: str = "") -> None:
    print(": ".join(filter(None, ["error", subject, explain(error)])), file=sys.stderr)


def warn(text: str, subject: object) -> None:
    print(f"warning: {subject}: {text}", file=sys.stderr)


def progress() -> Progress:
    """Progress bars that show only on a terminal, and vanish when done."""
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    return Progress(
        *columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty(), disable=not console.is_terminal
    )
