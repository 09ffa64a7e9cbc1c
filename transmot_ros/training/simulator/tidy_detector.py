"""A detector as robots often have it: one box for each thing in plain view, and a threshold that hides the rest."""

import numpy as np
from numpy.random import Generator

from transmot_ros.formats.sequence import DetectionTable
from transmot_ros.training.simulator.bodies import Thing
from transmot_ros.training.simulator.camera import Camera
from transmot_ros.training.simulator.chance import scale, sigmoid, sometimes, spells, wander
from transmot_ros.training.simulator.detector import Proposals, clutter, join
from transmot_ros.training.simulator.view import View, cut_to, sides


def detect_tidily(rng: Generator, camera: Camera, seen: View, amodal: bool) -> DetectionTable:
    """Detections of `seen`, as for `detect`."""
    times, step = camera.times[seen.frames], np.ptp(camera.times) / max(len(camera.times) - 1, 1) or 1.0
    truth = seen.boxes if amodal else cut_to(seen.boxes, camera.size)
    is_ridden = (seen.things == Thing.SEAT) | (seen.things[seen.occluders] == Thing.SEAT)
    hidden = (1 - seen.unhidden) * ~is_ridden
    classes = seen.things ^ spells(rng, times, step * scale(rng, 0.5, 8), seen.bodies, sometimes(rng, 0.25, 0.02, 0.3))
    boxes = _jitter(rng, seen, times / step, truth, hidden)
    found = Proposals(seen.frames, boxes, _score(rng, seen, times, hidden), classes)
    found = found[(seen.things >= 0) & ~_missed(rng, seen, times, step, hidden)]

    false = clutter(rng, camera, found, sometimes(rng, 0.6, 0.003, 0.08), scale(rng, 0.7, 3))
    if rng.random() < 0.3:  # Some false boxes are of classes that are not there at all.
        false.classes[:] = np.where(rng.random(len(false.classes)) < 0.7, 20 + false.frames // 20 % 5, false.classes)
    found = join(*_twins(rng, found), false)
    threshold = rng.choice([0.05, 0.1, 0.1, 0.1, 0.25, 0.3, 0.4, 0.5])
    if rng.random() < 0.15:
        found, threshold = join(found, _faint_noise(rng, camera, found)), 0.005
    boxes = found.boxes if amodal else cut_to(found.boxes, camera.size)
    rows = np.flatnonzero((found.scores > threshold) & (sides(boxes).min(axis=1) > 1))
    rows = rows[np.argsort(found.frames[rows], kind="stable")]
    return DetectionTable(found.frames[rows], boxes[rows], found.scores[rows], found.classes[rows])


def _jitter(rng: Generator, seen: View, beats: np.ndarray, truth: np.ndarray, hidden: np.ndarray) -> np.ndarray:
    """Errors that grow with the box, or that are the same few pixels on every box. They may last for some frames."""
    extent = np.tile(sides(truth), 2)
    spread = scale(rng, 0.006, 0.06) * extent if rng.random() < 0.6 else np.minimum(scale(rng, 0.4, 4), extent / 5)
    lasting = rng.uniform(0.5, 0.95) * (rng.random() < 0.6)
    error = lasting * wander(rng, beats, scale(rng, 2, 12), 4 * seen.bodies + np.c_[:4]).T
    error += np.sqrt(1 - lasting**2) * rng.standard_normal(error.shape)
    return truth + spread * (1 + sometimes(rng, 0.4, 0.3, 1.5) * hidden[:, None]) * error.clip(-3, 3)


def _score(rng: Generator, seen: View, times: np.ndarray, hidden: np.ndarray) -> np.ndarray:
    """Each class and each thing has a level of its own, and the light may fail for seconds."""
    count = seen.bodies.max(initial=0) + 1
    levels = np.full(max(Thing) + 1, rng.uniform(0.7, 0.98) if rng.random() < 0.8 else rng.uniform(0.4, 0.7))
    levels = np.where(
        rng.random(max(Thing) + 1) < rng.choice([0, 0.5]), rng.uniform(0.36, 0.97, max(Thing) + 1), levels
    )
    scores = levels[seen.things] - sometimes(rng, 0.8, 0.01, 0.14) * np.abs(rng.normal(size=count))[seen.bodies]
    noise = rng.normal(size=len(times)) + rng.uniform(0, 1.5) * wander(rng, times, scale(rng, 0.1, 2), seen.bodies)
    scores += sometimes(rng, 0.8, 0.002, 0.06) * noise
    scores *= 1 - sometimes(rng, 0.5, 0.15, 0.7) * hidden
    if rng.random() < 0.3:
        dusk = sigmoid(scale(rng, 3, 100) * (wander(rng, times, 6, seen.bodies * rng.integers(2)) - 0.2))
        scores *= 1 - dusk * rng.uniform(0.5, 0.88)
    return scores.clip(0.01, 1)


def _missed(rng: Generator, seen: View, times: np.ndarray, step: float, hidden: np.ndarray) -> np.ndarray:
    """Boxes are lost singly, in short runs, for seconds, behind others, and at the frame's edge."""
    missed = rng.random(len(times)) < sometimes(rng, 0.85, 0.005, 0.11)
    missed |= spells(rng, times, step * scale(rng, 2, 10), seen.bodies, sometimes(rng, 0.4, 0.005, 0.06))
    missed |= spells(rng, times, scale(rng, 1, 5), seen.bodies, sometimes(rng, 0.25, 0.05, 0.3))
    behind = (
        sigmoid((hidden - rng.uniform(0.45, 1.0)) * scale(rng, 5, 100)) * (hidden > 0.1) * rng.choice([0, 0.5, 1, 1])
    )
    return missed | (rng.random(len(times)) < behind) | (seen.inside < rng.uniform(0, 0.45))


def _twins(rng: Generator, found: Proposals) -> tuple[Proposals, Proposals]:
    """A detector that cannot choose between two classes gives the same box twice, and shares the score between them."""
    torn = rng.random(len(found.frames)) < sometimes(rng, 0.12, 0.1, 1.5)
    share, both = rng.uniform(0.3, 0.48), found[torn]
    shaken = both.boxes + np.tile(sides(both.boxes), 2) * sometimes(rng, 0.7, 0.002, 0.015) * rng.normal(
        size=both.boxes.shape
    )
    first = Proposals(found.frames, found.boxes, found.scores * (1 - 0.9 * share * torn), found.classes)
    return first, Proposals(both.frames, shaken, 1.1 * share * both.scores, both.classes ^ 1)


def _faint_noise(rng: Generator, camera: Camera, found: Proposals) -> Proposals:
    """Without a threshold, a detector gives faint boxes anywhere, also in an empty room."""
    count = rng.poisson(scale(rng, 0.3, 4) * len(camera.times))
    corners, height = rng.random((count, 2)) * camera.size, camera.size[1] * scale(rng, 0.03, 0.3)
    extent = height * np.exp(rng.normal(0, 0.4, (count, 1))) * (rng.uniform(0.3, 1.5), 1)
    scores, classes = rng.uniform(0.01, scale(rng, 0.04, 0.25), count), np.resize(found.classes, count)
    return Proposals(
        rng.integers(len(camera.times), size=count), np.hstack([corners, corners + extent]), scores, classes
    )
