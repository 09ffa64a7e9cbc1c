"""A detector of boxes in space, and the labelled sequence that it makes of a world.

How well a thing is detected follows one number, its quality, which falls with distance and in others' shadows. False
boxes are of poor quality, and many of them stay: a post passes for a walker as long as it is in view.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from transmot_ros.formats.sequence import DetectionTable, LabelTable, Sequence
from transmot_ros.training.simulator.camera import clock
from transmot_ros.training.simulator.chance import scale, sigmoid, sometimes, spells, wander
from transmot_ros.training.simulator.spatial import WORLDS, Movers, World

RATES = (2, 2, 4, 5, 10, 10, 10, 10, 10, 10, 15, 20, 20, 30)
MAX_FRAMES = 150  # Budget: long enough for an occlusion.
TIDY = 0.25  # Estimate: the share of detectors that see all that is in plain view, and little else.
UNSCORED = 0.08  # Estimate: of those that give no scores,
FLAT = 0.04  # Estimate: and of those that give no thickness, as when a camera's boxes are put at a depth.


class Sighted(NamedTuple):
    """A row for each body in each frame in which it is within the sensor's field."""

    frames: np.ndarray
    bodies: np.ndarray
    boxes: np.ndarray  # (rows, 7) in the world
    classes: np.ndarray
    nearness: np.ndarray  # 0 at the end of its reach, and rising by 1 as the distance falls by e
    shadowed: np.ndarray  # the share of it behind others
    bearings: np.ndarray  # in the world


def simulate_3d(seed: int) -> Sequence:
    """A labelled scene of cuboids: in the world's frame, as a pose would put them, or else in the sensor's."""
    rng = np.random.default_rng([seed, 3])
    rate = rng.choice(RATES)
    times, stamps = clock(rng, min(MAX_FRAMES / rate, 20), rate, steady=False)
    world = list(WORLDS)[rng.choice(len(WORLDS), p=list(WORLDS.values()))](rng, times)
    field, is_tidy = rng.choice([rng.uniform(0.5, 1.0), np.pi]), rng.random() < TIDY
    real = _sight(world, world.movers, field)
    decoys = _sight(
        world, _decoys(rng, world, sometimes(rng, 0.3, 0.02, 0.2) if is_tidy else scale(rng, 0.15, 2.5)), field
    )
    found = _detect(rng, times, real, decoys, is_tidy)

    frame = _frame_of_reference(rng, times, world)
    detections = DetectionTable(found.frames, _moved(found.boxes, found.frames, *frame), found.scores, found.classes)
    is_scored = real.nearness > 0.15  # As in real labels, nobody cares about the furthest.
    labels = LabelTable(real.frames, _moved(real.boxes, real.frames, *frame), real.bodies, is_scored, 1 - real.shadowed)
    if rng.random() < FLAT:
        detections.boxes[:, 3] = labels.boxes[:, 3] = world.unit / 100
    return Sequence(f"space-{seed}", stamps, None, detections, labels)


def _sight(world: World, movers: Movers, field: float) -> Sighted:
    rays = movers.ground - world.ground[:, None]
    distances, bearings = np.abs(rays) + 1e-6, np.angle(rays)
    reach = world.reach * (movers.sizes.prod(axis=1) ** (1 / 3) / world.unit).clip(max=1.3) ** 0.5
    is_seen = (distances < reach) & (np.abs(np.angle(rays * np.exp(-1j * world.heading[:, None]))) <= field)
    aspect = movers.heading - bearings
    spans = (movers.sizes[:, 0] * np.abs(np.sin(aspect)) + movers.sizes[:, 1] * np.abs(np.cos(aspect))) / distances

    frames, bodies = np.nonzero(is_seen)
    here, sizes = (frames, bodies), movers.sizes[bodies]
    apart = np.abs((bearings[frames] - bearings[here][:, None] + np.pi) % (2 * np.pi) - np.pi)
    covered = (((spans[frames] + spans[here][:, None]) / 2 - apart) / spans[here][:, None]).clip(0, 1)
    covered *= (distances[frames] < distances[here][:, None] - sizes[:, 1:2] / 2) * (
        movers.sizes[:, 2] / sizes[:, 2:]
    ).clip(max=1)
    ground, up = movers.ground[here], movers.lift[here] + sizes[:, 2] / 2
    boxes = np.column_stack([ground.real, ground.imag, up, sizes, movers.heading[here]])
    nearness = np.log(reach[bodies] / distances[here])
    return Sighted(
        frames, bodies, boxes, movers.classes[bodies], nearness, 1 - (1 - covered).prod(axis=1), bearings[here]
    )


def _decoys(rng: Generator, world: World, share: float) -> Movers:
    """Things that stand still and tempt the detector, `share` of them for each object and some besides."""
    movers, frames = world.movers, len(world.ground)
    count = min(rng.poisson(share * (len(movers.classes) + 6) * 1.5), 150) if len(movers.classes) else 0
    models = rng.integers(max(len(movers.classes), 1), size=count)
    moments = rng.integers(frames, size=count)
    ground = world.ground[moments] + world.reach * rng.uniform(0.1, 0.9, count) * np.exp(
        1j * (world.heading[moments] + rng.normal(0, 0.9, count))
    )
    sizes, still = movers.sizes[models] * np.exp(rng.normal(0, 0.08, (count, 3))), np.zeros((frames, count))
    return Movers(
        ground + still,
        still + sizes[:, 2] * rng.normal(0, 0.15, count),
        still + rng.uniform(0, 7, count),
        sizes,
        movers.classes[models],
    )


def _detect(rng: Generator, times: np.ndarray, real: Sighted, decoys: Sighted, is_tidy: bool) -> DetectionTable:
    """Quality is 0 at the detector's threshold, and about 1 for a sure box."""
    first_decoy, step = real.bodies.max(initial=0) + 1, np.median(np.diff(times))
    seen = Sighted(*map(np.concatenate, zip(real, decoys._replace(bodies=decoys.bodies + first_decoy), strict=True)))
    moments, count, is_real = times[seen.frames], seen.bodies.max(initial=0) + 1, seen.bodies < first_decoy
    levels = np.exp(-sometimes(rng, 0.8, 0.1, 0.9) * rng.random(seen.classes.max(initial=0) + 2))
    by_distance = 1 - np.exp(-(seen.nearness + 0.1) * (scale(rng, 4, 30) if is_tidy else scale(rng, 1.3, 6)))
    quality = levels[seen.classes] * by_distance * (1 - rng.uniform(0.2, 1.1) * seen.shadowed ** rng.uniform(1.5, 5))
    quality *= np.exp(rng.normal(0, scale(rng, 0.03, 0.25), count))[seen.bodies]
    temptation = scale(rng, 0.05, 0.18) * np.abs(rng.normal(size=count)) - rng.uniform(0, 0.1)
    quality = np.where(is_real, quality, temptation[seen.bodies] * levels[seen.classes] ** 0.5)
    flicker = rng.normal(size=len(moments)) + rng.uniform(0.3, 1.6) * wander(
        rng, moments, scale(rng, 0.3, 3), seen.bodies
    )
    quality += (scale(rng, 0.005, 0.05) if is_tidy else scale(rng, 0.04, 0.11)) * flicker

    missed = (
        rng.random(len(moments)) < sometimes(rng, 0.8, 0.005, 0.1) + ~is_real * rng.uniform(0, 0.6, count)[seen.bodies]
    )
    missed |= spells(rng, moments, scale(rng, 0.3, 3), seen.bodies, sometimes(rng, 0.4, 0.01, 0.15))
    missed |= seen.shadowed > rng.uniform(0.8, 1.2)
    boxes = _measure(
        rng, seen, moments, np.exp(-1.3 * quality.clip(0, 1)) * (1.6 - 0.6 * is_real) * (1 if is_tidy else 1.7)
    )
    classes = seen.classes ^ spells(
        rng, moments, step * scale(rng, 0.5, 8), seen.bodies, sometimes(rng, 0.35, 0.01, 0.2)
    )

    # A second box of the twin class, or a stray one, is found beside some.
    twins = np.flatnonzero(rng.random(len(moments)) < sometimes(rng, 0.6, 0.005, 0.05 if is_tidy else 0.25))
    is_stray = rng.random(len(twins)) < rng.random()
    extra = boxes[twins] * np.where(np.arange(7) // 3 == 1, np.exp(rng.normal(0, 0.15, (len(twins), 7))), 1)
    extra[:, :2] += rng.normal(size=(len(twins), 2)) * boxes[twins, 5:6] * np.where(is_stray, 5, 0.15)[:, None]
    extra_quality = np.where(
        is_stray, rng.exponential(0.07, len(twins)), quality[twins] * rng.uniform(0, 0.55, len(twins))
    )
    frames, boxes = np.r_[seen.frames, seen.frames[twins]], np.vstack([boxes, extra])
    quality, classes = np.r_[quality * ~missed, extra_quality], np.r_[classes, classes[twins] ^ ~is_stray]

    has_scores = rng.random() > UNSCORED  # A detector without them has applied a threshold of its own.
    rows = np.flatnonzero(quality > (sometimes(rng, 0.35, 0.05, 0.35) if has_scores else rng.uniform(0.2, 0.35)))
    rows = rows[np.argsort(frames[rows], kind="stable")]
    scores = _scores(rng, quality[rows]) if has_scores else np.ones(len(rows))
    return DetectionTable(frames[rows], boxes[rows], scores, classes[rows])


def _measure(rng: Generator, seen: Sighted, moments: np.ndarray, doubt: np.ndarray) -> np.ndarray:
    """Boxes with errors that last for a while, and headings that flip, or say little where a footprint is square."""
    lasting, sizes, boxes = rng.uniform(0.3, 0.85), seen.boxes[:, 3:6], seen.boxes.copy()
    error = lasting * wander(rng, moments, scale(rng, 0.2, 2), 7 * seen.bodies + np.c_[:7]).T
    error += np.sqrt(1 - lasting**2) * rng.standard_t(5, error.shape) / 1.3
    error *= scale(rng, 0.015, 0.09) * doubt[:, None]
    side = sizes.prod(axis=1) ** (1 / 3)
    shift = (error[:, 0] * (sizes[:, 0] + side) / 2 + 1j * error[:, 1] * side) * np.exp(1j * seen.boxes[:, 6])
    shift += sometimes(rng, 0.25, 0.5, 3) * error[:, 2] * side * np.exp(1j * seen.bearings)  # as from a camera
    boxes[:, :3] += np.column_stack([shift.real, shift.imag, 0.7 * error[:, 2] * sizes[:, 2]])
    boxes[:, 3:6] *= np.exp(error[:, 3:6] * scale(rng, 0.5, 2) * (1.2, 0.8, 0.7))
    squareness = sizes[:, :2].min(axis=1) / sizes[:, :2].max(axis=1)
    boxes[:, 6] += error[:, 6] * (0.7 + scale(rng, 1, 12) * squareness**4)
    boxes[:, 6] += np.pi * (rng.random(len(boxes)) < sometimes(rng, 0.7, 0.02, 0.5))
    boxes[:, 6] += (rng.random(len(boxes)) < sometimes(rng, 0.5, 0.005, 0.05) * doubt) * rng.uniform(0, 7, len(boxes))
    if rng.random() < 0.08:  # Clustering gives boxes along the axes.
        cosine, sine = np.abs(np.cos(boxes[:, 6:])), np.abs(np.sin(boxes[:, 6:]))
        is_square = squareness > 0.7
        boxes[is_square, 3:5] = (boxes[:, 3:5] * cosine + boxes[:, 4:2:-1] * sine)[is_square] / 1.2
        boxes[is_square, 6] = 0
    return boxes


def _scores(rng: Generator, quality: np.ndarray) -> np.ndarray:
    """Logits, chances that are too sure or are honest, or per cent."""
    logits = rng.uniform(-2.5, 0) + scale(rng, 5, 16) * quality
    floor = rng.uniform(0.03, 0.3)
    honest = floor + (rng.uniform(0.7, 1) - floor) * np.tanh(quality * scale(rng, 1, 2.2))
    kinds = (logits, sigmoid(logits), honest, 100 * honest)
    return kinds[rng.choice(len(kinds), p=(0.35, 0.15, 0.47, 0.03))]


def _frame_of_reference(rng: Generator, times: np.ndarray, world: World) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Its origin, heading and tilt in each frame. Odometry drifts, and a sensor without it also nods."""
    noise = wander(rng, times, scale(rng, 0.3, 3), np.c_[:5])
    if rng.random() < 0.5:
        return world.ground, world.heading, sometimes(rng, 0.7, 0.001, 0.01) * (noise[0] + 1j * noise[1])
    drift = sometimes(rng, 0.6, 0.005, 0.08) * world.unit
    return drift * (noise[2] + 1j * noise[3]), 0 * times, 0j * times


def _moved(
    boxes: np.ndarray, frames: np.ndarray, origin: np.ndarray, heading: np.ndarray, tilt: np.ndarray
) -> np.ndarray:
    ground = (boxes[:, 0] + 1j * boxes[:, 1] - origin[frames]) * np.exp(-1j * heading[frames])
    up = boxes[:, 2] + (ground * tilt[frames]).real
    return np.column_stack([ground.real, ground.imag, up, boxes[:, 3:6], boxes[:, 6] - heading[frames]])
