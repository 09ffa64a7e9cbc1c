"""`transmot eval`."""

import json
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Annotated, Any

import typer

from transmot_ros.cli.console import progress, warn


def evaluate(
    suite: Annotated[Path, typer.Argument(help="A labelled sequence folder, a folder of them, or a KITTI folder.")],
    results: Annotated[
        Path, typer.Argument(help="A folder with <sequence>.txt or .csv for each, or one sequence's file.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of the table.")] = False,
    switches: Annotated[bool, typer.Option("--switches", help="Also list each identity switch.")] = False,
) -> None:
    """Score results against labels with TrackEval: HOTA, MOTA, IDF1 and identity switches."""
    from transmot_ros.formats.suites import score_suite

    with progress() as bars:
        report = score_suite(suite, results, switches, lambda items: bars.track(items, description="Scoring"))
    for kind in report.untracked:
        warn(
            f"no track has the class {kind}, so it scores 0: the detector misses it, or calls it something else.",
            results,
        )
    if as_json:
        found: dict[str, Any] = {"sequences": {name: asdict(score) for name, score in report.sequences.items()}}
        found |= {"combined": asdict(report.combined)} if report.combined else {}
        found |= {"classes": {name: asdict(score) for name, score in report.classes.items()}} if report.classes else {}
        if switches:
            found["switches"] = [{"sequence": name, **switch._asdict()} for name, switch in report.switches]
        print(json.dumps(found))
        return
    table = [*report.sequences.items(), *([("Combined", report.combined)] if report.combined else [])]
    table += [(f"Class {name}", score) for name, score in report.classes.items()]
    width = max(len("Sequence"), *(len(name) for name, _ in table))
    print(f"{'Sequence':{width}}" + "".join(f"{h:>9}" for h in ("HOTA", "DetA", "AssA", "MOTA", "IDF1", "Switches")))
    for name, row in table:
        print(f"{name:{width}}" + "".join(f"{share:9.2f}" for share in astuple(row)[:-1]) + f"{row.switches:9}")
    if switches:
        print(f"\n{'Sequence':{width}}" + "".join(f"{h:>9}" for h in ("Frame", "Label", "Old id", "New id")))
        for name, switch in report.switches:
            print(f"{name:{width}}" + "".join(f"{number:9}" for number in switch))
