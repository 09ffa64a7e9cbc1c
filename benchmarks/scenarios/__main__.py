"""Coverage, identity switches and delay on each kind of stream, beside ByteTrack's, and the worst streams.

    pip install --no-deps trackers==2.6.1  # with its dependencies, it would replace NumPy and OpenCV
    python -m benchmarks.scenarios --kind belt --kind walkers --seeds 50

To see the id on each thing (columns) in each frame (rows) of one stream:

    from benchmarks.scenarios import kinds, running, scoring
    stream = kinds.build("belt", 3); print(scoring.identities(stream, running.track(stream)))
"""

from importlib.util import find_spec
from typing import Annotated

import typer

from benchmarks.scenarios.kinds import KINDS, build
from benchmarks.scenarios.running import bytetrack, track
from benchmarks.scenarios.scoring import Counts, count
from transmot_ros.cli.settings import SetOption, tracker_settings

WORST = 12  # streams listed
SWITCH_COST = 0.05  # the coverage that one switch is worth, only to put the worst streams in order
COLUMNS = ["Coverage %", "Switches", "Handovers", "False tracks", "Delay, frames", "Worse in"]


def heading(title: str) -> str:
    return f"| {title} | {' | '.join(COLUMNS)} |\n|{'---|' * (len(COLUMNS) + 1)}"


def row(name: str, ours: Counts, theirs: Counts) -> str:
    def cells(counts: Counts) -> list[object]:
        coverage, delay = f"{100 * counts.coverage:.1f}", f"{counts.delay:.1f}"
        return [coverage, counts.switches, counts.handovers, counts.false_tracks, delay]

    pairs = [f"{mine} / {other}" for mine, other in zip(cells(ours), cells(theirs), strict=True)]
    worse = {"**coverage**": ours.covered < theirs.covered, "**switches**": ours.switches > theirs.switches}
    return f"| {name} | {' | '.join(pairs)} | {', '.join(what for what in worse if worse[what])} |"


def fault(counts: Counts) -> float:
    return 1 - counts.coverage + SWITCH_COST * counts.switches


def main(
    weights: Annotated[str | None, typer.Option(help="A name or a file.")] = None,
    assignments: SetOption = None,
    kind: Annotated[list[str] | None, typer.Option(help=f"Repeat for more: {', '.join(KINDS)}.")] = None,
    seeds: Annotated[int, typer.Option(min=1, help="Streams of each kind.")] = 12,
    first_seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    if unknown := set(kind or []) - KINDS.keys():
        raise typer.BadParameter(f"no kind is called {', '.join(sorted(unknown))}")
    if not find_spec("trackers"):
        raise SystemExit("ByteTrack is missing: pip install --no-deps trackers==2.6.1")
    settings = tracker_settings(assignments, None) | ({"weights": weights} if weights else {})

    def total(results: list[tuple[str, Counts, Counts]]) -> tuple[Counts, Counts]:
        return sum((ours for _, ours, _ in results), Counts()), sum((theirs for _, _, theirs in results), Counts())

    print(f"Each cell is ours / ByteTrack's, over {seeds} streams of a kind.\n\n{heading('Kind')}")
    results = []
    for name in kind or KINDS:
        for seed in range(first_seed, first_seed + seeds):
            stream = build(name, seed)
            ours, theirs = count(stream, track(stream, **settings)), count(stream, bytetrack(stream))
            results.append((f'`build("{name}", {seed})`', ours, theirs))
        print(row(name, *total(results[-seeds:])), flush=True)
    print(row("All", *total(results)))

    # The second list shows faults that both trackers have, which the first would hide.
    behind = sorted(results, key=lambda result: fault(result[2]) - fault(result[1]))
    behind = [result for result in behind if fault(result[1]) > fault(result[2])]
    worst = sorted(results, key=lambda result: -fault(result[1]))
    for title, listed in ("Furthest behind ByteTrack", behind), ("Worst", worst):
        print(f"\n{heading(title)}", *(row(*result) for result in listed[:WORST]), sep="\n")


if __name__ == "__main__":
    typer.run(main)
