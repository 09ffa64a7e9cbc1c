"""The kinds of stream. Each draws its numbers from the generator, within what boxes alone can solve."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any
from zlib import crc32

import numpy as np
from numpy.random import Generator

from benchmarks.scenarios import motion
from benchmarks.scenarios.motion import between, only, path, places, straight, sway, viewed
from benchmarks.scenarios.streams import IMAGE, Stream, Thing, detect

Kind = Callable[[Generator], Stream]
KINDS: dict[str, Kind] = {}


def build(name: str, seed: int) -> Stream:
    return KINDS[name](np.random.default_rng([crc32(name.encode()), seed]))


def kind(make: Kind) -> Kind:
    KINDS[make.__name__] = make
    return make


def _clock(rng: Generator, rates: tuple[float, ...] = (10, 15, 30, 30), frames: int = 300) -> np.ndarray:
    return np.arange(rng.integers(frames // 2, frames * 4 // 3)) / rng.choice(rates)


def _detect(rng: Generator, times: np.ndarray, things: list[Thing], **changes: Any) -> Stream:
    """A good detector, unless `changes` say otherwise."""
    usual = {"noise": rng.uniform(0.5, 2), "score_noise": rng.uniform(0, 0.03), "misses": rng.uniform(0, 0.05)}
    options: dict[str, Any] = usual | changes
    return detect(rng, times, things, **options)


def _sure(rng: Generator) -> float:
    return rng.uniform(0.78, 0.96)


def _person(rng: Generator) -> np.ndarray:
    return rng.uniform(110, 200) * np.array([rng.uniform(0.33, 0.45), 1])


def _loiterers(rng: Generator, times: np.ndarray, count: int, reach: float = 70, period: float = 6) -> list[Thing]:
    """People who stay in view, and never meet."""
    return [
        Thing(path(place + sway(rng, times, (reach, reach / 4), period), _person(rng)), _sure(rng))
        for place in places(rng, count)
    ]


def _walkers(rng: Generator, times: np.ndarray, count: int, stopping: float = 0.0) -> list[Thing]:
    """People who cross the floor either way, each at a distance of their own. The first starts in view."""
    things = []
    for number, feet in enumerate(rng.permutation(np.arange(380, 700, 55))[:count]):
        height, heading = (feet - 150) * rng.uniform(0.42, 0.5), rng.choice([-1, 1])
        walked = motion.stop_and_go(rng, times) if rng.random() < stopping else times
        speed = height * rng.uniform(0.5, 1.0)  # A person walks at up to their own height a second.
        inside = rng.uniform(100, 500) if number == 0 else rng.uniform(-0.4 * speed * times[-1], 400)
        start = (IMAGE[0] / 2 + heading * (inside - IMAGE[0] / 2), feet - height / 2)
        boxes = straight(walked, start, (heading * speed, 0), (0.4 * height, height))
        stride = np.sin(2 * np.pi * (1.8 * walked + rng.random()))[:, None] * [-1, 0.3, 1, 0]
        things.append(Thing(boxes + 0.02 * height * stride, _sure(rng)))
    return things


@kind
def clean_scores(rng: Generator) -> Stream:
    """A detector that publishes only what it is sure of. Those who come later score less than a parked thing."""
    times, top = _clock(rng), rng.uniform(0.8, 0.97)
    parked = Thing(straight(times, (rng.uniform(200, 1000), 120), size=(160, 110)), top)
    walkers = [replace(thing, score=top - rng.uniform(0.01, 0.2)) for thing in _walkers(rng, times, rng.integers(1, 4))]
    late = [replace(thing, boxes=only(times > times[-1] / 8, thing.boxes)) for thing in walkers]
    return _detect(rng, times, [parked, *late], score_noise=rng.uniform(0, 0.01), threshold=0.5)


@kind
def class_scores(rng: Generator) -> Stream:
    """Each class has a level of its own."""
    times, levels = _clock(rng), [_sure(rng), rng.uniform(0.4, 0.6), rng.uniform(0.55, 0.8)]
    things = _loiterers(rng, times, rng.integers(2, 6))
    things = [replace(thing, score=levels[row % 3], label=row % 3) for row, thing in enumerate(things)]
    return _detect(rng, times, things, threshold=0.3)


@kind
def constant_scores(rng: Generator) -> Stream:
    """Scores that say nothing, but for one stray value."""
    times = _clock(rng)
    first, *others = _walkers(rng, times, rng.integers(1, 5))
    level = rng.choice([0, 0.5, 1, 1])
    scores = np.full(len(times), level)
    scores[rng.integers(5, 30)] = rng.choice([level, 0.01, 1])
    things = [replace(first, score=scores), *(replace(thing, score=level) for thing in others)]
    return _detect(rng, times, things, score_noise=0)


@kind
def fading_scores(rng: Generator) -> Stream:
    """The light on one thing, or on all, fails for a long while and comes back."""
    times = _clock(rng, (5, 10, 30))
    things = _loiterers(rng, times, rng.integers(1, 5), reach=rng.choice([0, 50]))
    dusk = np.interp(times / times[-1], [0.15, 0.3, 0.75, 0.9], [0, 1, 1, 0])
    for row in range(rng.choice([1, len(things)])):
        things[row] = replace(things[row], score=things[row].score * (1 - dusk) + rng.uniform(0.15, 0.4) * dusk)
    return _detect(rng, times, things, threshold=0.1)


@kind
def false_boxes(rng: Generator) -> Stream:
    """Boxes on nothing, for a frame or two. Most are doubtful, and a few are not."""
    times = _clock(rng)
    things = _walkers(rng, times, rng.integers(1, 4))
    for first in rng.integers(0, len(times), rng.integers(5, 20)):
        boxes = straight(times, rng.random(2) * IMAGE, size=rng.uniform(30, 180, 2))
        shown = between(np.arange(len(times)), first, first + rng.choice([1, 1, 2]))
        things.append(Thing(only(shown, boxes), 0.25 + 0.55 * rng.random() ** 2, real=False))
    return _detect(rng, times, things)


@kind
def parked_gaps(rng: Generator) -> Stream:
    """Parked things, each unseen once for up to 20 s."""
    times, things = motion.clock(40, rng.choice([5, 10])), []
    for place in places(rng, rng.integers(1, 5)):
        start = rng.uniform(4, 14)
        gap = between(times, start, start + rng.uniform(2, 20))
        things.append(Thing(straight(times, place, size=rng.uniform((90, 70), (240, 150))), _sure(rng), hidden=gap))
    return _detect(rng, times, things)


@kind
def walkers(rng: Generator) -> Stream:
    """People enter, stop, hide each other as they cross, and leave."""
    times = _clock(rng)
    return _detect(rng, times, _walkers(rng, times, rng.integers(3, 7), stopping=0.4), occlusion=True)


@kind
def followed_person(rng: Generator) -> Stream:
    """Someone so near that the image cuts them, while others pass behind."""
    times = _clock(rng)
    height = rng.uniform(650, 950) * np.exp(sway(rng, times, [0.45], 7))
    centres = np.array([640, 430]) + sway(rng, times, (520, 0), 6) + sway(rng, times, (12, 12), 0.6)
    leader = Thing(path(centres, height * (0.38, 1) + sway(rng, times, (30, 0), 1)), _sure(rng))
    passers = _walkers(rng, times, rng.integers(0, 3))
    return _detect(rng, times, [leader, *passers], noise=rng.uniform(2, 5), occlusion=True)


@kind
def thin_and_flat(rng: Generator) -> Stream:
    """Poles or planks, which drift as the robot moves."""
    times, upright = _clock(rng), rng.random() < 0.6
    drift = sway(rng, times, (rng.uniform(0, 120), 10), 8)
    sizes = rng.uniform((6, 150), (20, 260), (6, 2))[:, :: 1 if upright else -1]
    spots = zip(places(rng, rng.integers(1, 5)), sizes, strict=False)
    return _detect(rng, times, [Thing(path(place + drift, size), _sure(rng)) for place, size in spots])


@kind
def belt(rng: Generator) -> Stream:
    """Identical parts in any direction. A step is well under half the pitch, or the direction would be a guess."""
    times, side, angle = _clock(rng, (15, 30, 60), 200), rng.uniform(35, 75), rng.uniform(0, 2 * np.pi)
    pitch = side * rng.uniform(1.25, 2) / max(abs(np.cos(angle)), abs(np.sin(angle)))
    parts = motion.belt(times, side, pitch, pitch * rng.uniform(0.05, 0.33) / times[1], angle, min(6 * pitch, 640))
    score = _sure(rng)
    return _detect(rng, times, [Thing(boxes, score) for boxes in parts], misses=rng.uniform(0, 0.03))


@kind
def bouncing_ball(rng: Generator) -> Stream:
    """A rally, with or without the players."""
    times, slowest = _clock(rng, (30, 60)), rng.uniform(250, 600)
    ball = Thing(motion.rally(rng, times, rng.uniform(10, 40), (slowest, 2.3 * slowest)), _sure(rng), label=1)
    players = [Thing(path(np.add((x, 480), sway(rng, times, (25, 10), 2)), (90, 260)), _sure(rng)) for x in (80, 1200)]
    return _detect(rng, times, [ball, *players[: rng.choice([0, 2])]])


@kind
def tiny_and_fast(rng: Generator) -> Stream:
    """One small thing after another flies through, by several times its size in a frame."""
    times, things = _clock(rng, (30, 60), 200), []
    side, step, first = rng.uniform(6, 16), rng.uniform(20, 70), 0.0
    while first < len(times):
        heading = rng.choice([-1, 1])
        start, velocity = (
            (640 - 640 * heading, rng.uniform(200, 520)),
            (heading * step, rng.uniform(-0.15, 0.15) * step),
        )
        things.append(Thing(straight(np.arange(len(times)) - first, start, velocity, (side, side)), _sure(rng)))
        first += IMAGE[0] / step + rng.uniform(10, 40)
    return _detect(rng, times, things)


@kind
def shaking_camera(rng: Generator) -> Stream:
    """A camera on legs or rough ground."""
    times, reach = _clock(rng, (15, 30)), rng.uniform(15, 60)
    shift = sway(rng, times, (reach, reach), rng.uniform(0.15, 0.5)) + rng.normal(0, reach / 6, (len(times), 2))
    things = _loiterers(rng, times, rng.integers(2, 7), reach=40)
    scale = rng.uniform(0.4, 1)
    return _detect(
        rng, times, [replace(thing, boxes=viewed(viewed(thing.boxes, zoom=scale), shift)) for thing in things]
    )


@kind
def pan_and_zoom(rng: Generator) -> Stream:
    """A camera that rests, and every few seconds moves quickly to another view."""
    times = _clock(rng, (5, 10, 15, 30))
    starts = np.arange(1, times[-1], rng.uniform(2, 4))
    knots = np.column_stack([starts, starts + rng.uniform(0.4, 1, len(starts))]).ravel()
    views = rng.uniform((-220, -50, 0.55), (220, 50, 1.15), (len(starts) + 1, 3)).repeat(2, axis=0)[1:-1]
    x, y, zoom = (np.interp(times, knots, values) for values in views.T)
    things = _loiterers(rng, times, rng.integers(2, 6), reach=40)
    shift = np.column_stack([x, y])
    return _detect(rng, times, [replace(thing, boxes=viewed(thing.boxes, shift, zoom)) for thing in things])


@kind
def turning_robot(rng: Generator) -> Stream:
    """A robot turns on the spot, in fits and starts, among people who stand around it."""
    times, focal, count, things = _clock(rng), rng.uniform(600, 900), rng.integers(7, 14), []
    yaw = rng.choice([-1, 1]) * rng.uniform(0.3, 1.2) * motion.stop_and_go(rng, times)
    for bearing in 2 * np.pi * (np.arange(count) + rng.uniform(0, 0.6, count)) / count:
        angle = ((bearing - yaw + np.pi) % (2 * np.pi) - np.pi).clip(-1.3, 1.3)  # Beyond that, it is out of view.
        centres = np.column_stack([640 + focal * np.tan(angle), 360 + rng.uniform(10, 60) / np.cos(angle)])
        things.append(Thing(path(centres, _person(rng) / np.cos(angle)[:, None] ** [2, 1]), _sure(rng)))
    return _detect(rng, times, things)


@kind
def low_rate(rng: Generator) -> Stream:
    """From 0.1 to 2 Hz, with things that are still or move by a part of their width in a frame."""
    times = np.arange(rng.integers(100, 150)) / (0.1 * 20 ** rng.random())
    things = _loiterers(rng, times, rng.integers(1, 7), rng.choice([0, 90, 90]), times[1] * rng.uniform(15, 50))
    return _detect(rng, times, things)


@kind
def high_rate(rng: Generator) -> Stream:
    """From 60 to 120 Hz, where noise is larger than motion, and a short occlusion lasts many frames."""
    times = _clock(rng, (60, 90, 120), 450)
    return _detect(rng, times, _walkers(rng, times, rng.integers(2, 6)), occlusion=True)


@kind
def bunched_stamps(rng: Generator) -> Stream:
    """Frames that are stamped as they arrive, in twos to fours."""
    times = _clock(rng)
    stamps = motion.bunched(times, rng.integers(2, 5), rng.uniform(0.0001, 0.002))
    return _detect(rng, times, _walkers(rng, times, rng.integers(2, 6)), stamps=stamps, occlusion=True)


@kind
def jittered_stamps(rng: Generator) -> Stream:
    """Stamps that are late by up to a frame. Frames are dropped, singly and in one stall."""
    times = _clock(rng, frames=400)
    period, stall = times[1], rng.uniform(0.2, 0.7) * times[-1]
    times = times[
        (rng.random(len(times)) > rng.uniform(0, 0.3)) & ~between(times, stall, stall + rng.uniform(0.2, 0.8))
    ]
    stamps = times + period * rng.uniform(0.3, 0.98) * rng.random(len(times))
    return _detect(rng, times, _walkers(rng, times, rng.integers(2, 6)), stamps=stamps, occlusion=True)


@kind
def class_flicker(rng: Generator) -> Stream:
    """The detector often names the wrong class, and for some things changes its mind for good."""
    times, things = _clock(rng), []
    for thing in _walkers(rng, times, rng.integers(1, 5)):
        changed = times > rng.uniform(0.2, 2) * times[-1]
        things.append(replace(thing, label=(changed ^ (rng.random(len(times)) < rng.uniform(0.05, 0.35))).astype(int)))
    return _detect(rng, times, things)


@kind
def overlapping_classes(rng: Generator) -> Stream:
    """A rider and what they ride: two confident boxes that move as one."""
    times, things = _clock(rng), []
    for rider in _loiterers(rng, times, rng.integers(1, 4), reach=110):
        size = np.tile(rider.boxes[0, 2:] - rider.boxes[0, :2], 2)
        ridden = rider.boxes + size * rng.uniform(0.05, 0.3) * np.array([-0.4, 1, 0.4, 0.2])
        things += [rider, Thing(ridden, _sure(rng), label=1)]
    return _detect(rng, times, things)
