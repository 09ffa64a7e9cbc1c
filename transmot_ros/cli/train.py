"""`transmot train`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
import yaml

from transmot_ros.cli.console import progress
from transmot_ros.model.config import KIND, PRESETS, ModelConfig

FRESH_RATE = 4e-3  # Estimate: the learning rate at width 32.
FINE_TUNING_RATE = 1e-3  # Estimate: low enough to keep what the weights know.


def train(
    out: Annotated[Path, typer.Option(help="The weights file to write, NAME.safetensors. Its export goes beside it.")],
    suites: Annotated[
        list[Path] | None, typer.Argument(help="Folders of labelled sequences; none trains on simulation alone.")
    ] = None,
    start: Annotated[str | None, typer.Option("--from", help="Fine-tune these weights: a name or a file.")] = None,
    preset: Annotated[str, typer.Option(help=f"Without --from, the network: {' or '.join(PRESETS)}.")] = "default",
    model: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Change the preset, as in width=64.")
    ] = None,
    three_d: Annotated[bool, typer.Option("--3d", help="Train for Tracker3D, on simulated scenes.")] = False,
    depth_only: Annotated[
        bool, typer.Option("--depth-only", help="Teach --from to read depths, and change nothing else.")
    ] = False,
    simulated: Annotated[float, typer.Option(min=0, max=1, help="The share of clips that are simulated.")] = 0.4,
    images: Annotated[bool, typer.Option(help="Learn from the frames of sequences that have them.")] = True,
    rounds: Annotated[int, typer.Option(min=1, help="Each runs the tracker, then learns from those runs.")] = 6,
    samples: Annotated[int, typer.Option(min=1, help="Frames to learn from in each round.")] = 12_000,
    batch: Annotated[int, typer.Option(min=1, help="Frames in each step of the optimiser.")] = 48,
    learning_rate: Annotated[float | None, typer.Option(min=0, help="By default, lower for fine-tuning.")] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    licence: Annotated[str | None, typer.Option(help="Recorded in the file. By default, that of --from.")] = None,
    device: Annotated[str, typer.Option(help="auto, cpu or cuda.")] = "auto",
    jobs: Annotated[int, typer.Option(min=1, help="Processes that run the tracker.")] = 1,
) -> None:
    """Learn weights from labelled MOTChallenge folders. An interrupted run resumes when you repeat the command."""
    from transmot_ros.geometry.cuboid import CUBOID
    from transmot_ros.geometry.rectangle import RECTANGLE
    from transmot_ros.runtime.devices import resolve_device
    from transmot_ros.runtime.weights import open_weights
    from transmot_ros.tracking.graphs.schema import DEPTH_COLUMNS, geometry_of, with_columns
    from transmot_ros.tracking.settings import Settings
    from transmot_ros.training.trainer import Plan, Trainer

    if out.suffix != ".safetensors":
        raise ValueError(f"--out must end in .safetensors, not {out.name}")
    if start and (model or preset != "default"):
        raise ValueError("--from keeps that file's network, so it takes neither --preset nor --model")
    origin = open_weights(start, KIND) if start else None
    geometry = CUBOID if three_d else RECTANGLE
    config = ModelConfig.of(origin) if origin else with_columns(_configure(preset, model or []), geometry)
    if (three_d or geometry_of(config) == CUBOID) and (suites or depth_only or geometry_of(config) != CUBOID):
        raise ValueError("3D weights learn from simulated scenes and from other 3D weights alone")
    if depth_only:
        if not (origin and config.relative_inputs):
            raise ValueError("--depth-only needs --from, with weights of the default preset")
        pairs = tuple(dict.fromkeys(config.columns.pairs + DEPTH_COLUMNS))
        config = replace(config, columns=config.columns._replace(pairs=pairs))
    settings = Settings(device=device)
    licence = licence or (origin.licence if origin else "unstated")
    plan = Plan(
        config=config,
        suites=tuple(str(suite.resolve()) for suite in suites or []),
        simulated_share=simulated,
        encoder=settings.encoder_for(licence) if images else None,
        start=start,
        rounds=rounds,
        samples=samples,
        learning_rate=learning_rate or (FINE_TUNING_RATE if start else FRESH_RATE) * (32 / config.width) ** 0.5,
        seed=seed,
        batch=batch,
        depth_only=depth_only,
    )
    trainer = Trainer(plan, out, licence, resolve_device(settings.device), jobs)
    with progress() as bars:
        task = bars.add_task("Rounds", total=rounds, completed=trainer.rounds_done)
        for loss in trainer.run(lambda share: bars.advance(task, share)):
            print(f"round {trainer.rounds_done} of {rounds}: loss {loss:.4f}", flush=True)
    print(f"wrote {out}; use it with --set weights={out}")


def _configure(preset: str, assignments: list[str]) -> ModelConfig:
    if preset not in PRESETS:
        raise ValueError(f"--preset must be one of {', '.join(PRESETS)}, not {preset!r}")
    config = PRESETS[preset]
    for name, _, text in (assignment.partition("=") for assignment in assignments):
        kind = type(vars(config).get(name))
        value: Any = yaml.safe_load(text) if text.isalnum() else None
        if kind not in (int, bool) or type(value) is not kind:
            fields = ", ".join(field for field, usual in vars(config).items() if isinstance(usual, int))
            raise ValueError(f"--model takes {fields}, each with a whole number or true or false; not {name}={text}")
        config = ModelConfig(**vars(config) | {name: value})
    if not config.heads or not config.width or config.width % config.heads:
        raise ValueError(f"width ({config.width}) must be a multiple of heads ({config.heads})")
    return config
