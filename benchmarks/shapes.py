"""Identity switches with and without angles and depths, on generated scenes, beside ByteTrack's.

    pip install --no-deps trackers==2.6.1
    python -m benchmarks.shapes

Without ByteTrack, its column is left out.
"""

from collections.abc import Callable, Iterator
from importlib.util import find_spec
from typing import Annotated, Any, NamedTuple

import numpy as np
import typer

from benchmarks.scenarios import running, streams
from transmot_ros import Tracker


class Seen(NamedTuple):
    """One frame's detections, in a random order."""

    stamp: float
    things: np.ndarray  # -1 where boxes lie so on top of each other that either answer is right
    bounds: np.ndarray  # upright
    extras: dict[str, Any]  # the arguments of `update` that use angles or depths


Scene = list[Seen]


def long_objects(rng: np.random.Generator) -> Scene:
    """Boats, pens or planks side by side, at a slant. They slide past each other as the whole row drifts and turns."""
    count, rate, length = rng.integers(3, 9), rng.choice([5, 10, 15, 30]), rng.uniform(120, 300)
    width, times = length / rng.uniform(6, 14), np.arange(0, 8, 1 / rate)[:, None]
    angles = rng.uniform(0.5, 1.1) * rng.choice([-1, 1]) + 0.25 * np.sin(times * rng.uniform(0.2, 0.8))
    along = length * rng.uniform(0.1, 0.5) * np.sin(times * rng.uniform(0.5, 2, count) + rng.uniform(0, 7, count))
    centres = (along + 1j * width * rng.uniform(1.1, 1.6) * np.arange(count)) * np.exp(1j * angles)
    centres += 500 + 350j + times * complex(*rng.normal(0, 15, 2))
    scene = []
    for stamp, places, angle in zip(times[:, 0], centres, angles, strict=True):
        things = rng.permutation(np.flatnonzero(rng.random(count) > 0.08))
        noise = rng.normal(size=(5, len(things)))
        at = places[things] + (0.02 * length * noise[0] + 0.06j * width * noise[1]) * np.exp(1j * angle)
        sizes, turns = np.c_[length * (1 + 0.03 * noise[2]), width * (1 + 0.06 * noise[3])], angle + 0.015 * noise[4]
        reach = np.abs(np.cos(turns))[:, None] * sizes + np.abs(np.sin(turns))[:, None] * sizes[:, ::-1]
        is_swapped = rng.random(len(things)) < 0.2
        sizes[is_swapped], turns = sizes[is_swapped, ::-1], turns + np.pi / 2 * is_swapped
        scene.append(Seen(stamp, things, _around(at, reach), {"boxes": _around(at, sizes), "angles": turns}))
    return scene


def meeting(rng: np.random.Generator, spoil: Callable[..., np.ndarray] = lambda rng, depths: depths) -> Scene:
    """Two people at different depths who meet in the image, perhaps pause, and turn back or walk on."""
    rate, pause, faults = rng.choice([10, 15, 30]), rng.choice([0, 0, 0.3, 1.0]), rng.spawn(1)[0]
    times, depths = np.arange(0, 5 + pause, 1 / rate), np.array([1, rng.uniform(1.3, 2.2)]) * rng.uniform(2, 3.5)
    way = np.minimum(times - 2.5, 0) + rng.choice([-1, -1, 1]) * np.maximum(times - 2.5 - pause, 0)
    # The one behind is often taller, or on a step, so that perspective does not tell them apart.
    heights = 750 / depths[0] * (depths[0] / depths) ** rng.choice([0, 0.2, 1])
    sizes, speeds, is_hidden = np.c_[0.38 * heights, heights], rng.uniform(60, 160, 2) * (1, -1), rng.random() < 0.5
    scene = []
    for stamp, across in zip(times, 640 + way[:, None] * speeds, strict=True):
        apart = abs(across[0] - across[1]) / sizes[0, 0]
        things = rng.permutation(1 if is_hidden and apart < 0.3 else 2)
        boxes = _around(across[things] + 360j, sizes[things]) + rng.normal(0, 1.5, (len(things), 4))
        measured = depths[things * (apart > 0.2 or rng.random() < 0.5)] * rng.normal(1, 0.02, len(things))
        scene.append(
            Seen(stamp, np.where(apart > 0.3, things, -1), boxes, {"boxes": boxes, "depths": spoil(faults, measured)})
        )
    return scene


SPOILED: dict[str, Callable[..., np.ndarray]] = {
    "half of the depths missing": lambda rng, depths: np.where(rng.random(len(depths)) < 0.5, np.nan, depths),
    "a fifth of them the wall's": lambda rng, depths: np.where(rng.random(len(depths)) < 0.2, 9.0, depths),
    "all of them random": lambda rng, depths: rng.uniform(1, 10, len(depths)),
    "all of them the same": lambda rng, depths: np.full(len(depths), 3.0),
    "in a random order": lambda rng, depths: rng.permutation(depths),
}


def switches(scene: Scene, tracker: Tracker, informed: bool) -> int:
    """How often a thing's detection is given to another track than its last one was."""
    tracker.reset()
    taken = []
    for stamp, things, bounds, extras in scene:
        tracks = tracker.update(**(extras if informed else {"boxes": bounds}), scores=[0.9] * len(things), stamp=stamp)
        matched = tracks.detection_index >= 0
        taken += zip(things[tracks.detection_index[matched]], tracks.ids[matched], strict=True)
    return _changes(taken)


def bytetrack_switches(scene: Scene) -> int:
    frames = [streams.Frame(s.stamp, s.bounds, np.full(len(s.things), 0.9), *[s.things] * 3) for s in scene]
    reports = running.bytetrack(streams.Stream(frames, 1 / scene[1].stamp))
    taken = []
    for seen, report in zip(scene, reports, strict=True):  # It reports the detections' own boxes.
        taken += [
            (seen.things[np.abs(seen.bounds - box).sum(1).argmin()], track)
            for track, box in zip(*vars(report).values(), strict=True)
        ]
    return _changes(taken)


def _changes(taken: list[tuple[int, int]]) -> int:
    things, ids = np.array(sorted(taken, key=lambda pair: pair[0])).reshape(-1, 2).T
    return int(((np.diff(things) == 0) & (np.diff(ids) != 0) & (things[1:] >= 0)).sum())


def _around(centres: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    points = np.c_[centres.real, centres.imag]
    return np.hstack([points - sizes / 2, points + sizes / 2])


def _kinds(count: int) -> Iterator[tuple[str, list[Scene]]]:
    yield "Long objects side by side", [long_objects(np.random.default_rng(seed)) for seed in range(count)]
    yield "People who meet", [meeting(np.random.default_rng(seed)) for seed in range(count)]
    for name, spoil in SPOILED.items():
        yield f"The same, {name}", [meeting(np.random.default_rng(seed), spoil) for seed in range(count)]


def main(weights: str = "default", scenes: Annotated[int, typer.Option(min=1)] = 100) -> None:
    tracker, has_peer = Tracker(weights=weights, device="cpu"), bool(find_spec("trackers"))
    print(
        "| Scenes | With angles or depths | Without |"
        + " ByteTrack |" * has_peer
        + "\n|---"
        + "|--:" * (2 + has_peer)
        + "|"
    )
    for name, made in _kinds(scenes):
        counts = [sum(switches(scene, tracker, informed) for scene in made) for informed in (True, False)]
        counts += [sum(map(bytetrack_switches, made))] if has_peer else []
        print(f"| {name} | {' | '.join(map(str, counts))} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
