"""`transmot eval`."""

import json
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Annotated

import typer

from transmot_ros.cli.console import progress


def evaluate(
    suite: Annotated[Path, typer.Argument(help="A labelled sequence folder, or a folder of them.")],
    results: Annotated[Path, typer.Argument(help="A folder with <sequence>.txt for each, or one sequence's file.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of the table.")] = False,
    switches: Annotated[bool, typer.Option("--switches", help="Also list each identity switch.")] = False,
) -> None:
    """Score results against labels with TrackEval: HOTA, MOTA, IDF1 and identity switches."""
    from transmot_ros.formats import motchallenge, rows, scoring

    folders = motchallenge.find_sequences(suite)
    names = [motchallenge.sequence_name(folder) for folder in folders]
    if len(set(names)) < len(names):
        raise ValueError(
            f"{suite} holds several sequences called {max(names, key=names.count)}: name one of its folders"
        )
    if results.is_file() and len(folders) > 1:
        raise ValueError(f"{results} is one file, and {suite} holds {len(folders)} sequences")
    evaluations, listed = {}, []
    with progress() as bars:
        for name, folder in zip(names, bars.track(folders, description="Scoring"), strict=True):
            labels, scenery, length = motchallenge.read_truth(folder)
            tracks = rows.read_tracks(results if results.is_file() else results / f"{name}.txt", length)
            evaluations[name] = scoring.evaluate(tracks, labels, scenery)
            listed += [(name, switch) for switch in scoring.switches(tracks, labels, scenery)] if switches else []
    scores = {name: scoring.combine([evaluation]) for name, evaluation in evaluations.items()}
    combined = scoring.combine(list(evaluations.values()))
    if as_json:
        found = {"switches": [{"sequence": name, **switch._asdict()} for name, switch in listed]} if switches else {}
        each = {name: asdict(score) for name, score in scores.items()}
        print(json.dumps({"sequences": each, "combined": asdict(combined), **found}))
        return
    table = [*scores.items(), ("Combined", combined)]
    width = max(len(name) for name, _ in table)
    print(f"{'Sequence':{width}}" + "".join(f"{h:>9}" for h in ("HOTA", "DetA", "AssA", "MOTA", "IDF1", "Switches")))
    for name, row in table:
        print(f"{name:{width}}" + "".join(f"{share:9.2f}" for share in astuple(row)[:-1]) + f"{row.switches:9}")
    if switches:
        print(f"\n{'Sequence':{width}}" + "".join(f"{h:>9}" for h in ("Frame", "Label", "Old id", "New id")))
        for name, switch in listed:
            print(f"{name:{width}}" + "".join(f"{number:9}" for number in switch))
