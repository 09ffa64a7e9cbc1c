"""The `transmot` command. Each subcommand imports what is heavy only when it runs."""

import signal
import sys

import typer

from transmot_ros.cli.bag import bag
from transmot_ros.cli.compile import compile_kernels
from transmot_ros.cli.console import USER_ERRORS, report
from transmot_ros.cli.evaluate import evaluate
from transmot_ros.cli.parameters import parameters
from transmot_ros.cli.replay import replay
from transmot_ros.cli.track import track
from transmot_ros.cli.train import train
from transmot_ros.cli.train_encoder import train_encoder
from transmot_ros.cli.tune import tune

app = typer.Typer(
    help="TransMOT multi-object tracking for recordings and ROS 2.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(track)
app.command("eval")(evaluate)
app.command("train-encoder")(train_encoder)
app.command()(train)
app.command()(tune)
app.command()(bag)
app.command()(replay)
app.command()(parameters)
app.command("compile")(compile_kernels)


def main(arguments: list[str] | None = None) -> None:
    """Run a subcommand. What the user can put right comes out as one line, with no traceback."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as for Ctrl-C
    try:
        app(arguments, prog_name="transmot")
    except USER_ERRORS as error:
        report(error)
        sys.exit(1)
