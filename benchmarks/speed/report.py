"""Markdown tables, and the plot of time against crowd size."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.speed.trial import OURS, Timing


def table(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print each row as it comes. Fractions get three significant digits."""
    print(f"\n### {title}\n\n| {' | '.join(headings)} |\n|---|{'--:|' * (len(headings) - 1)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")
    return f"{value:,}" if isinstance(value, int) else str(value)


def median_and_p99(median: float, p99: float) -> str:
    return f"{_cell(median)} ({_cell(p99)})"


def our_table(title: str, timings: list[Timing]) -> None:
    headings = "Work", "Frames", "Boxes", "Median", "Mean", "p99", "First", "Stages 1/2/3, %", "Occluded", "Peak MB"
    rows = []
    for t in timings:
        stages = " / ".join(f"{100 * share:.0f}" for share in t.stages or [])
        times = t.median, t.mean, t.p99, t.first
        rows.append((t.workload, t.frames, round(t.objects), *times, stages, t.occluded, t.megabytes))
    table(f"{title}, ms a frame", headings, rows)


def peer_table(title: str, timings: list[Timing]) -> None:
    """A column for each tracker, and how many times faster ours is than the fastest of the others."""
    trackers = list(dict.fromkeys(timing.tracker for timing in timings))
    rows = []
    for workload in dict.fromkeys(timing.workload for timing in timings):
        row = {timing.tracker: timing for timing in timings if timing.workload == workload}
        cells = {name: median_and_p99(timing.median, timing.p99) for name, timing in row.items()}
        fastest = min((timing.median for name, timing in row.items() if name != OURS), default=None)
        lead = f"{fastest / row[OURS].median:.1f}×" if fastest else "–"
        rows.append((workload, *(cells.get(name, "–") for name in trackers), lead))
    table(f"{title} beside peers: median (p99), ms a frame", ("Work", *trackers, "Lead"), rows)


def plot(timings: list[Timing], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4.4), layout="constrained")
    axes = figure.add_subplot(xscale="log", yscale="log", xlabel="Objects in a frame", ylabel="Median ms a frame")
    for tracker in dict.fromkeys(timing.tracker for timing in timings):
        points = sorted((timing.objects, timing.median) for timing in timings if timing.tracker == tracker)
        style = {"color": "black", "linewidth": 2.5} if tracker == OURS else {"linewidth": 1.2}
        axes.plot(*zip(*points, strict=True), "o-", markersize=4, label=tracker, **style)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,g}")
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=120)
