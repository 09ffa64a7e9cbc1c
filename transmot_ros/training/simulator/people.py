"""How people move: walking, in crowds and dancing."""

import numpy as np
from numpy.random import Generator

from transmot_ros.training.simulator.bodies import Bodies, Thing, bodies
from transmot_ros.training.simulator.camera import Camera
from transmot_ros.training.simulator.chance import direction, scale, sigmoid, sometimes, travelled, wander


def walkers(rng: Generator, camera: Camera, in_view: float) -> Bodies:
    """About `in_view` people, alone or in company, who stand, stroll, run or cycle in a street or a square."""
    times = camera.times[:, None]
    pace = 1.3 if rng.random() < 0.85 else rng.uniform(2, 4)  # a playing field
    turnover = (0.6 * pace * np.ptp(times) + np.ptp(camera.ground.real)) / camera.distance + np.ptp(camera.yaw)
    count = int(np.ceil(in_view * (1 + 0.6 * turnover)))
    party = np.cumsum(rng.random(count) > rng.uniform(0.1, 0.55), dtype=int)
    party = party - party[0]
    parties, everyone = np.arange(party[-1] + 1), np.arange(count)
    many = len(parties)

    cycling = rng.random(many) < sometimes(rng, 0.3, 0.03, 0.2)
    standing = ~cycling & (rng.random(many) < rng.uniform(0, 0.4))
    cruise = pace * np.exp(rng.normal(0, 0.2, many)) * np.where(cycling, 3.0, ~standing)
    speed = cruise.astype(np.float32) * sigmoid(3 * wander(rng, times, 4 / pace, parties) + rng.uniform(3, 9))
    astray = rng.random(many) < rng.choice([0.1, 0.3, 1.0])
    course = np.where(astray, rng.uniform(-np.pi, np.pi, many), np.pi * rng.integers(2, size=many))
    restless = scale(rng, 0.05, 0.4) * pace * np.exp(rng.normal(0, 0.7, many)) / (1 + 2 * cycling)
    heading = course + restless * wander(rng, times, 4 / pace, parties)
    path = travelled(camera.times, speed * direction(heading))
    frames, spots = camera.spots(rng, many, rng.uniform(0.5, 1.1))
    path += spots - path[frames, parties]

    place = everyone - np.searchsorted(party, party)  # within the party: three abreast, then the next rank
    beside = (0.65j * (place % 3) - 0.9 * (place // 3) + rng.normal(0, 0.25, count)) * direction(course[party])
    drift = (0.02 + 0.13 * ~standing[party]) * direction(rng.uniform(0, np.pi, count))
    ground = path[:, party] + beside + drift * wander(rng, times, 2.0, everyone)

    stature = rng.normal(1.7, 0.09, count) * np.where(rng.random(count) < 0.07, rng.uniform(0.55, 0.85, count), 1)
    cadence = np.pi * rng.normal(1.85, 0.15, count)
    step = np.sin((cadence * times + rng.uniform(0, np.pi, count)).astype(np.float32)) ** 2
    stride = step * np.minimum(speed[:, party], 1.6) * rng.uniform(0.02, 0.3)
    cycling = cycling[party]
    length = np.where(cycling, 1.7, rng.uniform(0.3, 0.48, count) + stride)
    gesture = np.exp(scale(rng, 0.02, 0.1) * pace * wander(rng, times, 0.7, everyone))
    width = stature * rng.uniform(0.24, 0.31) * np.exp(rng.normal(0, 0.1, count)) * gesture

    # A door opens before, or closes after, the moment at which each party is known to be in view.
    doors = rng.exponential(scale(rng, 15, 200), (2, many))
    since = times - camera.times[frames]
    present = ((since > -doors[0] - 1) & (since < doors[1] + 1)) | standing
    things = np.where(cycling, Thing.CYCLIST, Thing.PERSON)
    extent = (length, width, stature - 0.08 * stride)
    return bodies(camera, things, ground, heading[:, party], extent, present=present[:, party])


def dancers(rng: Generator, camera: Camera, in_view: float) -> Bodies:
    """A troupe that keeps changing places, and that reaches, crouches and jumps, partly in unison."""
    times, count = camera.times[:, None], int(np.ceil(in_view))
    everyone = np.arange(count)
    tempo, unison, energy = scale(rng, 0.14, 0.42), rng.uniform(0.1, 0.9), scale(rng, 0.7, 1.8)
    mirrored = rng.choice([1, -1], count, p=[0.8, 0.2])

    def move(swing: float, sign: np.ndarray | int = 1) -> np.ndarray:
        shared = sign * wander(rng, times, swing)
        return np.sqrt(unison) * shared + np.sqrt(1 - unison) * wander(rng, times, swing, everyone)

    stage = _formations(rng, camera, count)
    stage += energy * (0.045j * move(1.3 * tempo, mirrored) + 0.15j * move(1.8, mirrored) + 0.15 * move(1.5))
    lively = energy * np.exp(0.5 * move(3.0))
    both = move(tempo)
    left, right = (0.75 * sigmoid(1.3 * lively * (0.6 * both + 0.8 * move(tempo)) - 2.2) for _ in range(2))
    crouch = sigmoid(2.5 * move(2.5) + 1.3 * move(1.5 * tempo) - rng.uniform(3, 7))
    arms_up = sigmoid(3 * lively * move(tempo) - 4.5)
    height = rng.normal(1.68, 0.06, count) * (1 - 0.62 * crouch + 0.22 * arms_up + 0.025 * lively * move(tempo))
    jump = 0.3 * np.maximum(lively * move(tempo) - 1.8, 0).clip(0, 2)
    facing = float(np.median(camera.yaw))
    ground = camera.ground + camera.distance * direction(np.array(facing))
    ground = ground[:, None] + (stage + 0.5j * (left - right)) * direction(np.array(facing))
    width = rng.uniform(0.38, 0.5) + left + right + rng.uniform(0.1, 0.8, count) * crouch**2
    return bodies(camera, Thing.PERSON, ground, facing, (0.3, width, height), jump + 0.015 * np.abs(move(tempo)))


def _formations(rng: Generator, camera: Camera, count: int) -> np.ndarray:
    """(frames, dancers) places on a stage whose real axis points away from the camera."""
    bar = scale(rng, 1.8, 8)  # seconds from one formation to the next
    bars = int(camera.times[-1] / bar) + 3
    breadth = min(0.8 * camera.distance * camera.size[0] / camera.focal.mean(), count * rng.uniform(0.7, 1.4) + 1)
    ranks = rng.integers(1, 4, (bars, 1)) + count // 10
    slots = np.arange(count)
    across = (slots + 0.5) / count - 0.5
    wedge = rng.normal(0, 2, (bars, 1)) * (np.abs(across) - 0.25)
    deep = (slots % ranks - (ranks - 1) / 2) * rng.uniform(0.8, 1.4) + wedge + rng.normal(0, 0.2, (bars, count))
    aside = breadth * (across * rng.uniform(0.45, 1.1, (bars, 1)) + rng.normal(0, 0.06, (bars, 1)))
    shapes = deep.clip(-0.45 * camera.distance, None) + 1j * aside

    # Neighbours swap more often than dancers from opposite wings.
    shuffle = rng.normal(0, 1, (bars, count)) * rng.exponential(scale(rng, 0.8, 3), (bars, 1))
    order = slots
    for index in range(bars):
        order = np.argsort(np.argsort(order + shuffle[index]))
        shapes[index] = shapes[index, order]

    progress = camera.times[:, None] / bar + rng.uniform(0, 0.7) + rng.uniform(0, 0.3, count)
    current = progress.astype(int)
    start, end = shapes[current, slots], shapes[current + 1, slots]
    duration = np.minimum((0.7 + np.abs(end - start) / rng.uniform(1.0, 2.2)) / bar, 1)
    done = np.minimum((progress - current) / duration, 1)
    done = done**2 * (3 - 2 * done)
    # Everyone keeps to the same hand, so two who swap pass each other rather than collide.
    return start + (end - start) * (done + 0.7j * done * (1 - done) / np.maximum(np.abs(end - start) / 2, 1))
