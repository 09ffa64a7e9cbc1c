"""Tracks as a CSV file with a header."""

import csv
from pathlib import Path

import numpy as np

from transmot_ros.formats.rows import FORMULA_START, decimals_for
from transmot_ros.formats.sequence import TrackTable
from transmot_ros.runtime.output import atomic

_BLOCK = 10_000  # rows that are turned into text at a time


def write_tracks(tracks: TrackTable, seconds: np.ndarray, path: Path) -> None:
    """`seconds` has each row's time."""
    assert tracks.classes is not None and tracks.velocities is not None and tracks.detected is not None
    is_3d = tracks.is_3d
    unit = "%.4f" if is_3d else f"%.{decimals_for(tracks.boxes)}f"
    names, codes = np.unique(tracks.classes, return_inverse=True)
    columns = {"frame": ("%d", tracks.frames + 1), "time": ("%.6f", seconds), "id": ("%d", tracks.ids)}
    columns["class"] = "%s", np.array([_as_text(str(name)) for name in names], object)[codes]
    box = ("x", "y", "z", "length", "width", "height", "yaw") if is_3d else ("x1", "y1", "x2", "y2")
    columns |= {name: (unit, values) for name, values in zip(box, tracks.boxes.T, strict=True)}
    if not is_3d and tracks.angles is not None and tracks.angles.any():
        columns["angle"] = "%.4f", tracks.angles
    columns["score"] = "%.4g", tracks.scores
    columns |= {name: (unit, values) for name, values in zip(("vx", "vy", "vz"), tracks.velocities.T, strict=False)}
    columns["detected"] = "%d", tracks.detected
    with atomic(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        for start in range(0, len(tracks.ids), _BLOCK):
            block = slice(start, start + _BLOCK)
            cells = ([form % value for value in values[block].tolist()] for form, values in columns.values())
            writer.writerows(zip(*cells, strict=True))


def _as_text(name: str) -> str:
    """A spreadsheet would run a name that begins with = + - or @, even after a semicolon where that separates cells."""
    name = " ".join("".join(letter if letter.isprintable() else " " for letter in name).split())
    return "" if name == "-1" else FORMULA_START.sub("'", name)
