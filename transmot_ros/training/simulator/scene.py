"""A scene from a seed: a camera, a world, what the one sees of the other, and a detector."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from transmot_ros.formats.sequence import LabelTable, Sequence
from transmot_ros.training.simulator.bodies import Bodies, scenery, together
from transmot_ros.training.simulator.calibration import recalibrate
from transmot_ros.training.simulator.camera import MOUNTS, Camera, clock, film
from transmot_ros.training.simulator.chance import scale
from transmot_ros.training.simulator.detector import detect
from transmot_ros.training.simulator.flat import balls, belt, fixtures, roamers
from transmot_ros.training.simulator.people import dancers, walkers
from transmot_ros.training.simulator.things import small_fast, vehicles
from transmot_ros.training.simulator.tidy_detector import detect_tidily
from transmot_ros.training.simulator.view import View, cut_to, view

RATES = (2, 3, 5, 5, 7.5, 10, 10, 10, 15, 15, 20, 20, 25, 30, 30, 30, 30, 60, 120)


@dataclass(frozen=True)
class Kind:
    """A family of scenes, and the ranges that its members are drawn from."""

    populate: Callable[[Generator, Camera, float], Bodies]
    frequency: float  # among all scenes
    in_view: tuple[float, float]  # objects
    subject: float  # a typical object's height, metres
    share: tuple[float, float]  # of the frame's height that it fills
    mounts: tuple[float, ...]  # the probability of each of `MOUNTS`
    raised: float  # the probability of a view from above
    cluttered: float  # of obstacles
    amodal: float  # of boxes that reach past the frame's edge
    slowest: float  # Hz
    fastest: float = 60
    tidy: float = 0  # the probability of a tidy detector,
    old: float = 0  # and otherwise of an old one,
    specialists: float = 0.55  # and otherwise of one that was trained on crowds


_FLAT: dict[str, Any] = {"subject": 1.0, "share": (0.1, 0.1), "raised": 0.0, "cluttered": 0.0, "amodal": 0.3}
# The frequencies and ranges were set beside summary statistics of real training sequences, and what robots meet.
KINDS = {
    "walkers": Kind(walkers, 0.17, (2, 25), 1.7, (0.1, 0.55), (0.3, 0.13, 0.1, 0.35, 0.12, 0, 0), 0.4, 0.6, 0.5, 2),
    "crowd": Kind(walkers, 0.08, (25, 80), 1.7, (0.07, 0.2), (0.6, 0.12, 0.13, 0.15, 0, 0, 0), 0.85, 0.4, 0.5, 2),
    "dancers": Kind(
        dancers, 0.25, (3, 20), 1.7, (0.2, 0.55), (0.45, 0.25, 0.3, 0, 0, 0, 0), 0.3, 0, 0.1, 5, specialists=0.8
    ),
    "vehicles": Kind(vehicles, 0.11, (3, 20), 1.5, (0.06, 0.16), (0.2, 0.04, 0.04, 0.04, 0.68, 0, 0), 0.7, 0.4, 0, 5),
    "small_fast": Kind(small_fast, 0.02, (1, 12), 0.25, (0.015, 0.05), (0.6, 0.2, 0.2, 0, 0, 0, 0), 0.3, 0.2, 0.3, 10),
    "street": Kind(
        walkers, 0.06, (3, 16), 1.7, (0.2, 0.8), (0.25, 0.05, 0.05, 0.6, 0.05, 0, 0), 0.2, 0.4, 0.4, 7, 30, old=1
    ),
    "few_people": Kind(
        walkers, 0.07, (1, 6), 1.7, (0.15, 1.1), (0.35, 0.2, 0.05, 0.2, 0, 0.1, 0.1), 0.2, 0.3, 0.2, 2, 120, tidy=0.9
    ),
    "few_vehicles": Kind(
        vehicles, 0.03, (1, 12), 1.5, (0.06, 0.2), (0.2, 0.04, 0.04, 0.04, 0.68, 0, 0), 0.7, 0.2, 0, 5, tidy=1
    ),
    "fixtures": Kind(
        fixtures, 0.08, (1, 7), mounts=(0.5, 0.12, 0.1, 0, 0, 0.14, 0.14), slowest=2, fastest=120, tidy=1, **_FLAT
    ),
    "roamers": Kind(
        roamers, 0.055, (2, 45), mounts=(0.55, 0.25, 0.15, 0, 0, 0.02, 0.03), slowest=10, tidy=0.85, **_FLAT
    ),
    "belt": Kind(belt, 0.025, (2, 16), mounts=(0.9, 0, 0.1, 0, 0, 0, 0), slowest=5, tidy=1, **_FLAT),
    "balls": Kind(balls, 0.05, (1, 3), mounts=(0.8, 0.1, 0.1, 0, 0, 0, 0), slowest=15, fastest=120, tidy=1, **_FLAT),
}


@dataclass(frozen=True, kw_only=True)
class Scene(Sequence):
    """A simulated sequence, with what `render` needs to draw it."""

    camera: Camera = field(repr=False)
    view: View = field(repr=False)


def simulate(
    seed: int,
    kind: str | None = None,
    *,
    seconds: float = 10.0,
    rate: float | None = None,
    mount: str | None = None,
    calibration: str | None = None,
) -> Scene:
    """A labelled scene. The seed chooses whichever of `kind`, `rate` and `mount` is not given, and all the rest.

    A given `rate` is kept exactly; one that is drawn may come with jitter and dropped frames.
    Hidden objects stay labelled, with a visibility near 0. Scores are recalibrated only on request.
    """
    _check("kind", kind, KINDS)
    _check("mount", mount, MOUNTS)
    if not (0 < seconds < np.inf and (rate is None or 0 < rate < np.inf)):
        raise ValueError(f"seconds and rate must be positive, not {seconds} and {rate}")
    kind = kind or str(np.random.default_rng(seed).choice(list(KINDS), p=[each.frequency for each in KINDS.values()]))
    family = KINDS[kind]
    # A stream for each part, so that a change to the detector, say, leaves the world as it was.
    streams = np.random.SeedSequence([seed, list(KINDS).index(kind)]).spawn(5)
    choices, timing, lens, staging, detector = map(np.random.default_rng, streams)
    amodal = choices.random() < family.amodal
    mount = mount or str(choices.choice(MOUNTS, p=family.mounts))
    steady, rate = (
        rate is not None,
        rate or timing.choice([hertz for hertz in RATES if family.slowest <= hertz <= family.fastest]),
    )

    times, stamps = clock(timing, seconds, rate, steady)
    camera = film(lens, times, mount, family.subject, scale(lens, *family.share), family.raised)
    actors = family.populate(staging, camera, scale(staging, *family.in_view))
    seen = view(camera, together(actors, scenery(staging, camera, family.subject, family.cluttered)))
    if choices.random() < family.tidy:
        detections = detect_tidily(detector, camera, seen, amodal)
    else:
        detections = detect(detector, camera, seen, amodal, family.specialists, old=choices.random() < family.old)
    if calibration is not None:
        detections = replace(detections, scores=recalibrate(detections.scores, detector, calibration))
    labels = _labels(seen, seen.boxes if amodal else cut_to(seen.boxes, camera.size))
    return Scene(f"{kind}-{mount}-{seed}", stamps, camera.size, detections, labels, camera=camera, view=seen)


def demo_scene() -> Scene:
    """Ten seconds of people crossing a square, from a camera that pans gently: 1280×720 at 30 Hz."""
    return replace(simulate(6, "walkers", rate=30, mount="panning"), name="square")


def _check(name: str, value: str | None, allowed: Collection[str]) -> None:
    if value is not None and value not in allowed:
        raise ValueError(f"{name} must be one of {', '.join(allowed)}, not {value!r}")


def _labels(seen: View, boxes: np.ndarray) -> LabelTable:
    """As on real footage, an object is scored only from the first time that it shows to the last."""
    real = seen.things >= 0
    frames, visibility = seen.frames[real], (seen.unhidden * seen.inside)[real]
    members, ids = np.unique(seen.bodies[real], return_inverse=True)
    shows = seen.unhidden[real] > 0.15
    first, last = np.full(len(members), np.inf), np.full(len(members), -np.inf)
    first[ids[shows][::-1]], last[ids[shows]] = frames[shows][::-1], frames[shows]
    return LabelTable(frames, boxes[real], ids + 1, (first[ids] <= frames) & (frames <= last[ids]), visibility)
