"""The camera: its lens, its path and its clock.

The world is in metres. A place on the ground is a complex number, and streets run along the real axis.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from transmot_ros.training.simulator.chance import direction, scale, sigmoid, sometimes, spells, travelled, wander

MOUNTS = ("still", "panning", "shaking", "walking", "driving", "jolting", "ptz")
SIZES = ((1920, 1080), (1920, 1080), (1280, 720), (1280, 720), (640, 480), (848, 480), (1242, 375))


@dataclass(frozen=True)
class Camera:
    """A pinhole camera in each frame."""

    mount: str
    size: tuple[int, int]  # pixels
    distance: float  # to the middle of the action
    times: np.ndarray  # (frames,) seconds
    focal: np.ndarray  # (frames,) pixels
    ground: np.ndarray  # (frames,) complex
    height: np.ndarray  # (frames,)
    yaw: np.ndarray  # (frames,) radians from the real axis
    pitch: np.ndarray  # (frames,) radians downward
    roll: np.ndarray  # (frames,)

    def rotation(self) -> np.ndarray:
        """(frames, 3, 3): the image's right, down and forward directions, as rows of real, imaginary and up."""
        zero = np.zeros_like(self.yaw)
        level = np.array([np.cos(self.yaw), np.sin(self.yaw), zero])
        right, up = np.array([level[1], -level[0], zero]), np.array([zero, zero, zero + 1])
        forward = level * np.cos(self.pitch) - up * np.sin(self.pitch)
        down = -level * np.sin(self.pitch) - up * np.cos(self.pitch)
        cos, sin = np.cos(self.roll), np.sin(self.roll)
        return np.array([right * cos + down * sin, down * cos - right * sin, forward]).transpose(2, 0, 1)

    def spots(self, rng: Generator, count: int, spread: float = 0.7) -> tuple[np.ndarray, np.ndarray]:
        """Random frames, and a place in view in each, up to exp(`spread`) times nearer or further than the action."""
        frames = rng.integers(len(self.times), size=count)
        ahead = self.distance * np.exp(spread * rng.triangular(-1, 0.3, 1, count))
        aside = rng.uniform(-0.55, 0.55, count) * self.size[0] / self.focal[frames]
        return frames, self.ground[frames] + ahead * (1 + 1j * aside) * direction(self.yaw[frames])


def clock(rng: Generator, seconds: float, rate: float, steady: bool) -> tuple[np.ndarray, np.ndarray]:
    """When each frame was taken, and the stamp that it was given."""
    times = np.arange(max(1, round(seconds * rate))) / rate
    if steady:
        return times, times
    kept = ~spells(rng, times, scale(rng, 0.5, 4) / rate, 0, sometimes(rng, 0.3, 0.02, 0.3))
    kept[0] = True
    times = times[kept]
    uneven, late = (rng.uniform(0, sometimes(rng, 0.25, 0.05, 0.45), len(times)) / rate for _ in range(2))
    if rate >= 5 and rng.random() < 0.06:  # The frames wait in a queue, and are stamped as they arrive.
        places = np.arange(len(times))
        groups = places // rng.integers(2, 5) if rng.random() < 0.6 else np.cumsum(rng.random(len(times)) < 0.7)
        first, last = groups.searchsorted(groups), groups.searchsorted(groups, "right") - 1
        return times, times[last] + (places - first) * min(scale(rng, 1e-4, 3e-3), 0.05 / rate)
    return times + uneven, times + uneven + late


def film(rng: Generator, times: np.ndarray, mount: str, subject: float, share: float, raised: float) -> Camera:
    """A camera in whose frame a typical `subject`, in metres, fills `share` of the height.

    `raised` is the probability that a camera which does not travel looks down from above.
    """
    size = SIZES[rng.integers(len(SIZES))]
    focal = size[0] / 2 / np.tan(np.radians(rng.uniform(38, 95)) / 2)
    distance = max(focal * subject / (share * size[1]), 1.5 * subject)
    height, yaw = rng.uniform(0.6, 2.0), rng.uniform(-np.pi, np.pi)
    speed = np.zeros(len(times))
    turn, shake = 0.0, sometimes(rng, 0.15, 0.0002, 0.001)  # radians

    if mount == "walking":
        speed = scale(rng, 0.5, 1.8) * sigmoid(3 * wander(rng, times, 5) + 4)
        yaw, turn, shake = rng.normal(0, 0.2), scale(rng, 0.04, 0.5), scale(rng, 0.001, 0.012)
    elif mount == "driving":
        speed = scale(rng, 3, 16) * sigmoid(1.5 * wander(rng, times, 7) + 2)
        yaw, turn, shake = rng.normal(0, 0.04), scale(rng, 0.02, 0.45), scale(rng, 0.0005, 0.005)
        height += 1.0
    else:
        if rng.random() < raised:
            tilt = scale(rng, 0.1, 0.8)
            height, distance = height + distance * np.sin(tilt), distance * np.cos(tilt)
        if mount == "panning":
            turn = scale(rng, 0.05, 0.5) * size[0] / focal / 2
        elif mount == "shaking":
            turn, shake = scale(rng, 0.005, 0.05), scale(rng, 0.002, 0.015)

    # Cubing gives spells of holding still, with sharp turns between them.
    sweep = wander(rng, times, scale(rng, 2, 6))
    yaws = yaw + turn * (np.tanh(sweep**3 / 2) * 2 if rng.random() < 0.5 else sweep)
    tremor = shake * (wander(rng, times, 0.6, np.c_[:3]) + 0.4 * wander(rng, times, scale(rng, 0.07, 0.25), np.c_[:3]))
    tremor *= np.exp(0.5 * wander(rng, times, 2))
    aim = np.arctan2(height - subject / 2, distance) + rng.uniform(-0.15, 0.1) * size[1] / focal
    zoom = sometimes(rng, 0.4 * (mount in ("panning", "shaking")), 0.03, 0.25) * wander(rng, times, scale(rng, 1.5, 5))
    bob = (mount == "walking") * sometimes(rng, 0.6, 0.005, 0.03) * np.sin(2 * np.pi * rng.uniform(1.6, 2.1) * times)
    if mount == "jolting":  # on legs, or over rough ground
        tremor[:2] += rng.normal(size=(2, len(times))) * scale(rng, 0.004, 0.05) * size[1] / focal
    elif mount == "ptz":
        pan, tilt, zoom = _presets(rng, times) * np.c_[[0.12 * size[0] / focal, 0.05 * size[1] / focal, 0.2]]
        yaws, aim = yaws + pan, aim + tilt
    course = direction(yaws) if mount == "walking" else 1 + 0j  # a car keeps to its street
    return Camera(
        mount=mount,
        size=size,
        distance=distance,
        times=times,
        focal=focal * np.exp(zoom),
        ground=travelled(times, speed * course),
        height=height + bob,
        yaw=yaws + tremor[0],
        pitch=aim + tremor[1] + 0.04 * turn * wander(rng, times, 2),
        roll=rng.normal(0, 0.015) + tremor[2],
    )


def _presets(rng: Generator, times: np.ndarray) -> np.ndarray:
    """(3, frames) of unit spread: a camera that rests, and every few seconds moves quickly to another view."""
    rest = scale(rng, 1.5, 5)
    views, turn = rng.normal(size=(3, int(times[-1] / rest) + 3)), times / rest + rng.random()
    done = np.minimum(turn % 1 * rest / scale(rng, 0.3, 1.2), 1)
    return views[:, turn.astype(int)] * (1 - done) + views[:, turn.astype(int) + 1] * done
