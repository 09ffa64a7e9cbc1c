"""Scenes in space, as a lidar or a stereo camera meets them: traffic, crowds, robots, and things on shelves.

Lengths are metres, and places on the ground are complex numbers.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import cdist

from transmot_ros.training.simulator.chance import scale, sigmoid, sometimes, travelled, wander

# Length, width and height. A detector mistakes a class for the one that differs in the last bit.
SIZES = np.array(
    [
        (0.75, 0.65, 1.72),  # person
        (1.75, 0.65, 1.72),  # cyclist
        (4.1, 1.7, 1.55),  # car
        (5.2, 1.95, 2.15),  # van
        (8.0, 2.5, 3.2),  # truck
        (11.5, 2.6, 3.2),  # bus
    ]
)
PERSON, CYCLIST, CAR, VAN, TRUCK, BUS = range(6)
OTHER = 6  # and the classes after it
LANE = 3.3


class Movers(NamedTuple):
    """N bodies over F frames."""

    ground: np.ndarray  # (F, N) complex
    lift: np.ndarray  # (F, N) of the underside
    heading: np.ndarray  # (F, N)
    sizes: np.ndarray  # (N, 3)
    classes: np.ndarray  # (N,)


class World(NamedTuple):
    movers: Movers
    ground: np.ndarray  # (F,) the sensor's place
    heading: np.ndarray  # (F,)
    reach: float  # the distance at which it loses things
    unit: float  # a usual object's size


def street(rng: Generator, times: np.ndarray) -> World:
    """A road that bends, with lanes both ways, parked cars, a crossing, and people beside it."""
    reach, limit, bend = scale(rng, 35, 80), scale(rng, 3, 28), sometimes(rng, 0.7, 0.002, 0.05)
    flow = travelled(times, limit * sigmoid(2 * wander(rng, times, 6) + rng.uniform(-1, 4)))
    own = flow * (rng.random() < 0.8)
    marks = np.arange(-reach - 50, own[-1] + reach + 50, 0.5)
    courses = 0.5 * np.cumsum(bend * wander(rng, marks - marks[0], 40).astype(float)) + rng.uniform(0, 7)
    road, density = 0.5 * np.cumsum(np.exp(1j * courses)), scale(rng, 0.15, 1.2)

    def beside(movers: Movers) -> Movers:
        """From distances along the road and to its left."""
        along, course = movers.ground.real, np.interp(movers.ground.real, marks, courses)
        beyond = along - along.clip(marks[0], marks[-1])
        ground = np.interp(along, marks, road) + (beyond + 1j * movers.ground.imag) * np.exp(1j * course)
        return movers._replace(ground=ground, heading=movers.heading + course)

    def lane(left: float, progress: np.ndarray, gap: float) -> Movers:
        return beside(_queue(rng, times, left, progress, own, reach, gap / density))

    hand, oncoming = rng.choice([-1, 1]), rng.integers(3)
    groups = [lane(0, flow, 25), lane(-hand * LANE, flow * rng.uniform(0.6, 1.3), 30)][: rng.integers(1, 3)]
    groups += [lane(hand * LANE * (k + 1.2), -limit * rng.uniform(0.5, 1.2) * times, 35) for k in range(oncoming)]
    groups += [lane(hand * LANE * k, 0 * times, scale(rng, 1, 12)) for k in (-2, oncoming + 1.2) if rng.random() < 0.55]
    if rng.random() < 0.4:
        crossing = _queue(rng, times, 0, scale(rng, 2, 12) * times, 0 * times, reach, 20 / density)
        ground = crossing.ground * 1j + rng.uniform(10, own[-1] + 30)
        groups.append(beside(crossing._replace(ground=ground, heading=crossing.heading + np.pi / 2)))
    count = rng.poisson(sometimes(rng, 0.7, 2, 30))
    spots = rng.uniform(-10, own[-1] + reach * 0.7, count) + 1j * rng.choice([-1, 1], count) * rng.uniform(3, 12, count)
    groups.append(beside(_people(rng, times, spots)))
    sensor = beside(Movers(own + 0j, own, 0 * own, own, own))
    return World(_apart(groups, sensor.ground), sensor.ground, sensor.heading, reach, 2.0)


def square(rng: Generator, times: np.ndarray) -> World:
    """People around a robot that stands or drives among them."""
    reach, count = scale(rng, 8, 45), int(scale(rng, 1, 60))
    ground, heading = _robot(rng, times, 1.5)
    spots = ground[rng.integers(len(times), size=count)] + _scatter(rng, count, reach * scale(rng, 0.2, 0.6))
    return World(_apart([_people(rng, times, spots)], ground), ground, heading, reach, 1.0)


def yard(rng: Generator, times: np.ndarray) -> World:
    """Things of any size, from cups to containers: some stand, also in rows and stacks, and some roam or fly."""
    unit, count, kinds = scale(rng, 0.06, 4), int(scale(rng, 1, 25)), rng.integers(1, 5)
    classes, spread = rng.integers(kinds, size=count), unit * np.sqrt(count) * scale(rng, 1.2, 5)
    sizes = unit * np.exp(
        rng.normal(0, 0.45, (kinds, 3))[classes] + rng.normal(0, sometimes(rng, 0.6, 0.02, 0.2), (count, 3))
    )
    spots, lift, rows = _scatter(rng, count, spread), np.zeros((len(times), count)), np.arange(count)
    speeds = unit * scale(rng, 0.3, 7) * rng.uniform(0.4, 1.3, count) * (rng.random(count) < rng.choice([0, 0.5, 1, 1]))
    ground, heading = _roam(rng, times, spots, speeds, scale(rng, 0.05, 1.2), rng.uniform(0, 7, count))
    if rng.random() < 0.3:  # on a belt or on shelves
        levels, pitch = rng.integers(1, 4), sizes.max(axis=0) * rng.uniform(1.15, 2.2)
        course = np.exp(1j * rng.uniform(0, 7))
        ground = course * (
            (rows // levels - count / levels / 2) * pitch[0]
            + 2j * pitch[1]
            + speeds.mean() / 2 * (times - times.mean())[:, None]
        )
        heading, lift = np.angle(course) + 0 * lift, lift + rows % levels * pitch[2]
    elif rng.random() < 0.2:
        lift = 2 * unit * (3 + wander(rng, times[:, None], scale(rng, 1.5, 6), rows))
    if rng.random() < 0.3:  # Not everything faces the way that it goes.
        heading = rng.uniform(0, 7, count) + sometimes(rng, 0.5, 0.1, 1.5) * rng.normal(size=count) * times[:, None]
    sensor, facing = _robot(rng, times, unit * 2)
    sensor = sensor - spread * np.exp(1j * facing[0])
    movers = _apart([Movers(ground, lift, heading, sizes, OTHER + classes)], sensor)
    return World(movers, sensor, facing, (spread + 4 * unit) * scale(rng, 2, 6), unit)


WORLDS: dict[Callable[[Generator, np.ndarray], World], float] = {street: 0.5, square: 0.22, yard: 0.28}


def _queue(
    rng: Generator, times: np.ndarray, left: float, progress: np.ndarray, own: np.ndarray, reach: float, gap: float
) -> Movers:
    """Vehicles in a lane along x, about `gap` apart, that cover all that the sensor at `own` will see."""
    start, end = (own - progress).min() - reach, (own - progress).max() + reach
    count, is_moving = int((end - start) / (gap + 5)) + 1, bool(np.ptp(progress) > 0)
    classes = rng.choice([CAR, VAN, TRUCK, BUS], count, p=[0.8, 0.11, 0.06, 0.03])
    sizes, each, moments = SIZES[classes] * np.exp(rng.normal(0, 0.07, (count, 3))), np.arange(count), times[:, None]
    skew = 0 if is_moving else rng.choice([0, 0, 0.8, np.pi / 2])  # parking bays
    lengths = sizes[:, 0] if not skew else sizes[:, 1] / np.sin(skew)
    along = start + np.cumsum((lengths + np.roll(lengths, 1)) / 2 + 0.6 + rng.exponential(gap, count))
    along = along + progress[:, None] + is_moving * min(0.1 * gap, 5) * wander(rng, moments, 6, each)
    change = is_moving * LANE * rng.choice([0, 1, -1, 4], count, p=[0.84, 0.06, 0.06, 0.04])
    changed = sigmoid(1.3 * (moments - rng.uniform(0, times[-1], count)))
    aside = left + rng.normal(0, 0.3, count) + change * changed + 0.15 * is_moving * wander(rng, moments, 4, each)
    backwards = progress[-1] < 0
    heading = skew + np.pi * backwards + (-1) ** backwards * np.arctan(0.2 * change * changed * (1 - changed))
    return Movers(along + 1j * aside, 0 * along, heading, sizes, classes)


def _people(rng: Generator, times: np.ndarray, spots: np.ndarray) -> Movers:
    """Walkers and cyclists. Many walk beside another."""
    count = len(spots)
    classes = (rng.random(count) < rng.choice([0, 0.15])).astype(int)
    speeds = np.where(classes == CYCLIST, 4.5, 1.3) * rng.uniform(0.5, 1.4, count) * (rng.random(count) < 0.85)
    courses = np.pi * rng.integers(2, size=count) + rng.normal(0, rng.choice([0.15, 2]), count)
    ground, heading = _roam(rng, times, spots, speeds, scale(rng, 0.03, 0.7), courses)
    for follower in np.flatnonzero(rng.random(count) < rng.uniform(0, 0.6)):
        if follower and classes[follower - 1] == classes[follower]:
            aside = 1j * rng.uniform(0.65, 1.1) + rng.normal(0, 0.25) + 0.2 * wander(rng, times, 3)
            heading[:, follower] = heading[:, follower - 1]
            ground[:, follower] = ground[:, follower - 1] + aside * np.exp(1j * heading[:, follower])
    sizes = SIZES[classes] * np.exp(rng.normal(0, (0.14, 0.1, 0.06), (count, 3)))
    return Movers(ground, np.zeros(ground.shape), heading, sizes, classes)


def _roam(
    rng: Generator, times: np.ndarray, spots: np.ndarray, speeds: np.ndarray, turning: float, courses: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Places and headings of bodies that turn, stop and start, and are at `spots` halfway through."""
    each, moments = np.arange(len(spots)), times[:, None]
    pace = speeds * sigmoid(3 * wander(rng, moments, scale(rng, 2, 10), each) + rng.uniform(1, 7))
    heading = courses + travelled(times, turning * (pace > 0) * wander(rng, moments, scale(rng, 0.7, 4), each))
    ground = travelled(times, pace * np.exp(1j * heading))
    return ground - ground[len(times) // 2] + spots, heading


def _robot(rng: Generator, times: np.ndarray, top_speed: float) -> tuple[np.ndarray, np.ndarray]:
    speed = np.array([top_speed * sometimes(rng, 0.6, 0.2, 1)])
    ground, heading = _roam(rng, times, np.zeros(1), speed, scale(rng, 0.03, 0.6), rng.uniform(0, 7, 1))
    return ground[:, 0], heading[:, 0]


def _scatter(rng: Generator, count: int, spread: float) -> np.ndarray:
    return spread * (rng.normal(size=count) + 1j * rng.normal(size=count))


def _apart(groups: list[Movers], sensor: np.ndarray) -> Movers:
    """The groups as one, in which bodies that would pass through each other, or through the sensor, give way."""
    movers = Movers(*(np.concatenate(part, axis=-(index < 3)) for index, part in enumerate(zip(*groups, strict=True))))
    ground, radii, heights = movers.ground.astype(complex), movers.sizes[:, :2].min(axis=1) / 2, movers.sizes[:, 2]
    gaps = ground[:, :, None] - ground[:, None]
    is_level = cdist(movers.lift[:1].T, movers.lift[:1].T) < heights.min(initial=1)
    distances, room = np.abs(gaps) + 1e-9, (radii[:, None] + radii) * is_level
    ground += (gaps / distances * np.maximum(room - distances / 1.5, 0)).sum(axis=2) / 2
    kept = (np.abs(ground - sensor[:, None]) > 2 * radii).mean(axis=0) > 0.9
    return Movers(
        ground[:, kept], movers.lift[:, kept], movers.heading[:, kept], movers.sizes[kept], movers.classes[kept]
    )
