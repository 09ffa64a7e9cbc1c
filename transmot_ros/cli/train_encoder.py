"""`transmot train-encoder`."""

from pathlib import Path
from typing import Annotated

import typer

from transmot_ros.cli.console import progress


def train_encoder(
    out: Annotated[Path, typer.Option(help="The .safetensors file to write; its .onnx export goes beside it.")],
    suites: Annotated[
        list[Path] | None, typer.Argument(help="Labelled sequences with frames. With none, drawn figures alone.")
    ] = None,
    leave_out: Annotated[list[str] | None, typer.Option(help="A sequence not to train on, by name.")] = None,
    steps: Annotated[int, typer.Option(min=1, help="Batches to train on.")] = 10_000,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    licence: Annotated[str, typer.Option(help="Recorded in the file.")] = "unstated",
) -> None:
    """Train the appearance encoder. Run the same command again to resume."""
    from transmot_ros.formats import motchallenge
    from transmot_ros.training.appearance.footage import Footage
    from transmot_ros.training.appearance.trainer import train

    if out.suffix != ".safetensors":
        raise ValueError(f"--out must end in .safetensors, not {out.name}")
    folders = [folder for suite in suites or [] for folder in motchallenge.find_sequences(suite)]
    if unknown := set(leave_out or []) - set(map(motchallenge.sequence_name, folders)):
        raise ValueError(f"there is no sequence {', '.join(sorted(unknown))} to leave out")
    folders = [folder for folder in folders if motchallenge.sequence_name(folder) not in (leave_out or [])]
    with progress() as bars:
        footage = [Footage.cut(motchallenge.read_sequence(path)) for path in bars.track(folders, description="Cutting")]
        filmed = sum(len(clip.subjects) for clip in footage)
        if folders and not filmed:
            raise ValueError("no labelled object is large and visible for long enough to train on")
        task = bars.add_task("Training", total=steps)
        for done, loss in train(footage, out, steps=steps, seed=seed, licence=licence):
            bars.update(task, completed=done, description=f"Training, loss {loss:.2f}")
    print(f"wrote {out}, trained on {filmed} filmed identities and on drawn ones")
