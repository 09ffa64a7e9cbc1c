"""What is in the world: upright cuboids that move, turn and change shape."""

from dataclasses import dataclass, fields
from enum import IntEnum

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from transmot_ros.training.simulator.camera import Camera
from transmot_ros.training.simulator.chance import sometimes


class Thing(IntEnum):
    """What a body is. The detector confuses the classes that differ in their last bit."""

    DECOY = -2  # nothing to track, though the detector is tempted
    OBSTACLE = -1
    PERSON = 0
    CYCLIST = 1
    CAR = 2
    TRUCK = 3
    BALL = 4
    BIRD = 5
    PART = 6
    SEAT = 8  # what another thing sits on, like a wheelchair, so that both show in one place


@dataclass(frozen=True)
class Bodies:
    """Every array is (frames, bodies), in metres and radians."""

    things: np.ndarray
    ground: np.ndarray  # complex
    lift: np.ndarray  # of the underside
    heading: np.ndarray
    length: np.ndarray  # along the heading
    width: np.ndarray
    height: np.ndarray
    present: np.ndarray  # False before a body steps out of a door, and after it steps into one


def bodies(
    camera: Camera,
    things: ArrayLike,
    ground: np.ndarray,
    heading: ArrayLike,
    extent: tuple[ArrayLike, ArrayLike, ArrayLike],
    lift: ArrayLike = 0.0,
    present: ArrayLike = True,
) -> Bodies:
    """`Bodies` from values that broadcast, with `extent` as length, width and height."""
    shape = (len(camera.times), ground.shape[-1])
    return Bodies(*(np.broadcast_to(values, shape) for values in (things, ground, lift, heading, *extent, present)))


def together(*groups: Bodies) -> Bodies:
    """Several groups of bodies as one."""
    return Bodies(*(np.hstack([getattr(group, field.name) for group in groups]) for field in fields(Bodies)))


def scenery(rng: Generator, camera: Camera, subject: float, cluttered: float) -> Bodies:
    """Things that stand still: with probability `cluttered` posts, walls and counters to hide behind, and decoys."""
    views = 1 + (np.ptp(camera.ground.real) / camera.distance + np.ptp(camera.yaw))
    count = rng.poisson(sometimes(rng, cluttered, 1, 5) * views)
    tall = rng.random(count) < 0.6
    width = np.where(tall, 0.2, 0.8) * np.exp(rng.uniform(0, 1.6, count))
    height = np.where(tall, rng.uniform(2.2, 4, count), rng.uniform(0.7, 1.5, count))
    obstacles = bodies(camera, Thing.OBSTACLE, camera.spots(rng, count)[1], 0.0, (width, width.clip(0, 1), height))

    count = rng.poisson(sometimes(rng, 0.85, 0.5, 8) * views)
    height = subject * np.exp(rng.normal(-0.2, 0.3, count))
    width = height * np.exp(rng.normal(-1.0, 0.4, count))
    lift = rng.exponential(0.3, count)
    decoys = bodies(camera, Thing.DECOY, camera.spots(rng, count, 1.0)[1], 0.0, (width, width, height), lift)
    return together(obstacles, decoys)
