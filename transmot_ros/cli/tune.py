"""`transmot tune`."""

from pathlib import Path
from typing import Annotated

import typer
import yaml

from transmot_ros.cli.console import progress
from transmot_ros.cli.settings import ParamsOption, SetOption, tracker_settings


def tune(
    suite: Annotated[Path, typer.Argument(help="A labelled sequence folder, or a folder of them.")],
    out: Annotated[Path, typer.Option(help="The parameter file to write, for the node or for --params.")],
    trials: Annotated[int, typer.Option(min=1, help="Runs over the suite.")] = 30,
    images: Annotated[bool, typer.Option(help="Use the frames of sequences that have them.")] = True,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    assignments: SetOption = None,
    params: ParamsOption = None,
) -> None:
    """Search thresholds for the best HOTA on your sequences. The file always holds the best so far."""
    from transmot_ros.formats.motchallenge import find_sequences, read_sequence
    from transmot_ros.runtime.output import atomic
    from transmot_ros.tracking.tracker import Tracker
    from transmot_ros.training.tuning import search

    if out.exists():
        raise FileExistsError(f"{out} exists: remove it, or name another file")
    given = tracker_settings(assignments, params)
    for name in given.keys() & {"weights", "encoder"}:
        if Path(given[name]).is_file():
            given[name] = str(Path(given[name]).resolve())  # The node may run in another folder.
    sequences = [read_sequence(path) for path in find_sequences(suite)]
    best = -1.0
    with progress() as bars:
        attempts = search(Tracker(**given), sequences, trials, seed, images)
        for number, (thresholds, scores) in enumerate(bars.track(attempts, total=trials, description="Trials"), 1):
            if scores.hota > best:
                best = scores.hota
                print(f"trial {number}: {scores}", flush=True)
                with atomic(out) as draft:
                    draft.write_text(yaml.safe_dump({"/**": {"ros__parameters": given | thresholds}}))
    print(f"wrote {out}")
