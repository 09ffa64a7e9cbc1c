"""Things that move in the plane of the image, as seen from straight above or against a wall.

Their paths are in pixels and frames, so that at every rate they are both slow and fast for their size.
"""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from transmot_ros.training.simulator.bodies import Bodies, Thing, bodies
from transmot_ros.training.simulator.camera import Camera
from transmot_ros.training.simulator.chance import direction, scale, sigmoid, sometimes, travelled, wander

_KINDS = np.array([Thing.PART, Thing.PERSON, Thing.CAR, Thing.BALL])


def fixtures(rng: Generator, camera: Camera, in_view: float) -> Bodies:
    """A few things of any shape that are parked or drift. Some come late or leave, and some sit on another."""
    count, beats = round(in_view), _beats(camera)[:, None]
    everyone = np.arange(count)
    aspect = np.exp(rng.normal(0, rng.choice([0.5, 0.8, 2.2]), count).clip(-3.7, 3.7))
    side = (
        camera.size[1]
        * scale(rng, 0.05, 0.3)
        * np.exp(rng.normal(0, 0.3, count))
        / np.maximum(aspect, 1 / aspect) ** 0.2
    )
    size = side * (aspect**0.5 + 1j * aspect**-0.5)
    swing = scale(rng, 8, 150)
    reach = np.minimum(side * swing * sometimes(rng, 0.75, 0.005, 0.25), camera.size[1] / 4) * (rng.random(count) < 0.8)
    centres = _anywhere(rng, camera, count, 0.42) + reach * _planar(rng, beats, swing, everyone) / 2
    arrives, leaves = (rng.uniform(0, beats[-1], count) * (rng.random(count) < share) for share in (0.45, 0.15))
    present = (beats >= arrives) & ((beats < leaves) | (leaves <= arrives))
    things = rng.choice(_KINDS[: rng.integers(1, 5)], count)

    ridden = np.flatnonzero(rng.random(count) < sometimes(rng, 0.35, 0.4, 1))
    offset = rng.uniform(0.02, 0.2, len(ridden)) * direction(rng.uniform(0, 2 * np.pi, len(ridden)))
    lower = centres[:, ridden] + offset.real * size[ridden].real + 1j * offset.imag * size[ridden].imag
    other_size = size[ridden].real * rng.uniform(0.85, 1.3, len(ridden)) + 1j * size[ridden].imag * rng.uniform(
        0.7, 1.1, len(ridden)
    )
    things = np.append(things, np.full(len(ridden), Thing.SEAT))
    return _on_wall(
        rng,
        camera,
        things,
        np.hstack([centres, lower]),
        np.append(size, other_size),
        np.hstack([present, present[:, ridden]]),
    )


def roamers(rng: Generator, camera: Camera, in_view: float) -> Bodies:
    """Look-alikes that swim, fly, crawl or drive, alone or as a flock, and that rest and dart."""
    beats = _beats(camera)[:, None]
    side = camera.size[1] * scale(rng, 0.025, 0.2) * min(1, (10 / in_view) ** 0.4)
    pace = side * scale(rng, 0.015, 0.5)
    count = int(np.ceil(in_view * min(1 + pace * beats[-1, 0] / camera.size[0], 6)))
    flock, swing = np.arange(count), scale(rng, 8, 120)
    course = rng.uniform(-np.pi, np.pi) + scale(rng, 0.1, 6) * rng.normal(0, 1, count)
    heading = course + scale(rng, 0.05, 1.5) * wander(rng, beats, swing, flock)
    speed = pace * np.exp(rng.normal(0, 0.5, count) + scale(rng, 0.1, 0.8) * wander(rng, beats, swing / 2, flock))
    speed *= sigmoid(3 * wander(rng, beats, 1.5 * swing, flock) + rng.uniform(-1, 9))
    path = travelled(beats[:, 0], speed * direction(heading))
    path += side * sometimes(rng, 0.5, 0.005, 0.05) * _planar(rng, beats, scale(rng, 2, 10), flock)
    middle = rng.integers(len(beats), size=count)
    centres = path - path[middle, flock] + _anywhere(rng, camera, count, rng.uniform(0.25, 0.5))

    aspect = np.exp(rng.normal(0, 0.5) + rng.normal(0, scale(rng, 0.03, 0.4), count))
    aspect = aspect * np.exp(scale(rng, 0.01, 0.35) * wander(rng, beats, scale(rng, 5, 100), flock))
    sides = side * np.exp(
        rng.normal(0, scale(rng, 0.05, 0.5), count) + scale(rng, 0.01, 0.15) * wander(rng, beats, 80, flock)
    )
    return _on_wall(rng, camera, Thing.BIRD, centres, sides * (aspect**0.5 + 1j * aspect**-0.5))


def belt(rng: Generator, camera: Camera, in_view: float) -> Bodies:
    """A row of parts on a belt that runs in any direction, and may stop and start."""
    beats, course = (
        _beats(camera),
        direction(np.array(rng.choice([rng.uniform(0, 2 * np.pi), rng.integers(4) * np.pi / 2]))),
    )
    length = camera.size[0] * rng.uniform(0.4, 1.3)
    pitch = length / max(in_view, 1.5)
    side = min(pitch / scale(rng, 1.15, 3) * float(np.abs([course.real, course.imag]).max()), camera.size[1] / 4)
    running = sigmoid(4 * wander(rng, beats, 60) + rng.choice([2, 20, 20]))
    progress = travelled(beats, min(pitch, 3 * side) * rng.uniform(0.03, 0.42) * running)
    count = int((progress[-1] + length) / pitch) + 2
    starts = pitch * (np.arange(count) + sometimes(rng, 0.5, 0.01, 0.1) * rng.normal(size=count))
    along = progress[:, None] + length * rng.choice([1, 1, 0]) - starts
    centres = course * (along - length / 2 + 1j * side * sometimes(rng, 0.5, 0.02, 0.4) * rng.normal(size=count))
    size = side * np.exp(sometimes(rng, 0.4, 0.02, 0.2) * rng.normal(size=count)) * (1 + 1j * rng.uniform(0.7, 1.1))
    return _on_wall(rng, camera, Thing.PART, centres, size, (along > 0) & (along < length))


def balls(rng: Generator, camera: Camera, in_view: float) -> Bodies:
    """Small things that fly through, or that bounce and are hit back, by up to many times their size in a frame."""
    beats, (width, height) = _beats(camera)[:, None], camera.size
    side = height * scale(rng, 0.008, 0.07)
    pace = min(side * scale(rng, 0.3, 13), width / 12)
    if rng.random() < 0.55:
        count = int(np.ceil(in_view * rng.uniform(0.4, 1) * (1 + pace * beats[-1, 0] / width)))
        velocity = (
            pace
            * np.exp(rng.normal(0, 0.15, count))
            * direction(np.pi * rng.integers(2, size=count) + rng.normal(0, scale(rng, 0.1, 1.5), count))
        )
        since = beats - rng.uniform(0, beats[-1], count)
        centres = (
            _anywhere(rng, camera, count, 0.35)
            + velocity * since
            + 1j * sometimes(rng, 0.4, 0.003, 0.03) * pace * since**2
        )
        return _on_wall(rng, camera, Thing.BALL, centres, side * (1 + 1j) * np.exp(rng.normal(0, 0.1, count)))

    count, pace = round(in_view), min(pace, 4.5 * side)
    court = width * rng.uniform(0.3, 0.85)
    across = np.empty((len(beats), count))
    for ball in range(count):
        strokes = court / pace / np.exp(rng.uniform(-1, 0.2, 3 + int(1.3 * beats[-1, 0] * pace / court)))
        hits = np.cumsum(strokes) - strokes[0] - strokes[1] * rng.random()
        across[:, ball] = np.interp(beats[:, 0], hits, court * (np.arange(len(hits)) % 2 - 0.5) * rng.choice([-1, 1]))
    flight = scale(rng, 14, 70) * rng.uniform(0.8, 1.25, count)
    phase = (beats / flight + rng.random(count)) % 1
    apex = np.minimum(rng.uniform(0, 0.4 * height, count), pace * flight / 3)
    centres = across + 1j * (height * rng.uniform(0.05, 0.35, count) - 4 * apex * phase * (1 - phase))
    return _on_wall(rng, camera, Thing.BALL, centres * (1 if rng.random() < 0.75 else 0.55j), side * (1 + 1j))


def _beats(camera: Camera) -> np.ndarray:
    """Each frame's time, in usual steps."""
    return camera.times / (np.median(np.diff(camera.times)) if len(camera.times) > 1 else 1.0)


def _anywhere(rng: Generator, camera: Camera, count: int, spread: float) -> np.ndarray:
    return spread * (camera.size[0] * rng.uniform(-1, 1, count) + 1j * camera.size[1] * rng.uniform(-1, 1, count))


def _planar(rng: Generator, beats: np.ndarray, swing: float, owners: np.ndarray) -> np.ndarray:
    return wander(rng, beats, swing, owners) + 1j * wander(rng, beats, swing, owners)


def _on_wall(
    rng: Generator, camera: Camera, things: ArrayLike, centres: np.ndarray, size: ArrayLike, present: ArrayLike = True
) -> Bodies:
    """Thin bodies that face the camera. `centres`, from the image's middle, and `size` are complex pixels."""
    metres, facing = camera.distance / camera.focal.mean(), camera.yaw.mean()
    centres, size = centres * metres, np.multiply(size, metres)
    depth = camera.distance * (1 + 0.01 * rng.random(centres.shape[1]))  # It decides who is in front.
    ground = camera.ground.mean() + (depth - 1j * centres.real) * direction(facing)
    middle = camera.height.mean() - camera.distance * np.tan(camera.pitch.mean())
    lift = middle - centres.imag - size.imag / 2
    return bodies(camera, things, ground, facing, (0.0, size.real, size.imag), lift, present)
