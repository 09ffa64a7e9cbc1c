"""A detector with the faults of real ones, in a different mix for each scene."""

from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.random import Generator

from transmot_ros.formats.sequence import DetectionTable
from transmot_ros.training.simulator.bodies import Thing
from transmot_ros.training.simulator.calibration import recalibrate
from transmot_ros.training.simulator.camera import Camera
from transmot_ros.training.simulator.chance import scale, sigmoid, sometimes, spells, wander
from transmot_ros.training.simulator.view import View, area, cut_to, overlaps, sides


@dataclass(frozen=True)
class Proposals(DetectionTable):
    """Detections before the score threshold and non-maximum suppression, in any order."""

    def __getitem__(self, rows: np.ndarray) -> "Proposals":
        return Proposals(self.frames[rows], self.boxes[rows], self.scores[rows], self.classes[rows])


def join(*parts: Proposals) -> Proposals:
    return Proposals(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Proposals)))


def detect(rng: Generator, camera: Camera, seen: View, amodal: bool, specialists: float, old: bool) -> DetectionTable:
    """Detections of `seen`. An `amodal` detector boxes whole objects, even where the frame's edge cuts them.

    `specialists` is the probability of one that was trained on crowds. An `old` one, like Faster R-CNN, has loose
    boxes, scores that bunch near 1, and a strict non-maximum suppression.
    """
    times = camera.times[seen.frames]
    truth = seen.boxes if amodal else cut_to(seen.boxes, camera.size)
    # A detector trained on crowds finds a whole person from a sliver. A general one boxes what it can see.
    specialist = rng.random() < specialists and not old
    doubt = _doubt(rng, camera, seen, times, rng.uniform(1.0, 1.4) if specialist else rng.uniform(0.4, 1.05))
    boxes = _misplace(rng, seen, times, truth, doubt, trims=not specialist and rng.random() < 0.6)
    if old:
        boxes = truth + (boxes - truth) * scale(rng, 1, 2.2)
    scores = _score(rng, seen, times, doubt, np.abs(boxes - truth) @ np.full(4, 0.25) / np.sqrt(area(truth)))
    found = Proposals(seen.frames, boxes, scores, _classify(rng, seen, times, doubt))

    found = _merge(rng, seen, times, found, sometimes(rng, 0.7, 0.01, 0.08 if specialist else 0.3))
    parts = [*_split(rng, seen, times, found), _duplicate(rng, seen, times, found)]
    found = join(*parts, clutter(rng, camera, found, scale(rng, 0.002, 0.1), 0.7))
    if not amodal:
        found = replace(found, boxes=cut_to(found.boxes, camera.size))
    threshold = rng.choice([0.01, 0.05, 0.1, 0.1, 0.1, 0.25, 0.4, 0.5])
    limit = rng.choice([0.6, 0.7, 0.7, 0.7, 0.8] if specialist else [0.3, 0.45, 0.5, 0.6, 0.7])
    if old:
        found, limit = replace(found, scores=recalibrate(found.scores, rng, "saturated")), rng.choice([0.3, 0.3, 0.5])
        threshold = rng.choice([0.05, 0.5, 0.5])
    found = _suppress(found[(found.scores > threshold) & np.minimum(*(sides(found.boxes) > 1).T)], limit)
    classes = found.classes if (seen.things > Thing.CYCLIST).any() or rng.random() < 0.3 else found.classes * 0 - 1
    return DetectionTable(found.frames, found.boxes, found.scores, classes)


def _doubt(rng: Generator, camera: Camera, seen: View, times: np.ndarray, tolerance: float) -> np.ndarray:
    """How hard each row is to detect: 0 in plain view, and 1, which halves the score, when `tolerance` is hidden."""
    count = seen.bodies.max(initial=0) + 1
    behind_obstacle = seen.things[seen.occluders] == Thing.OBSTACLE  # with no one in front, there is no hint at all
    hidden = (1 - seen.unhidden) / np.where(behind_obstacle, min(tolerance, 0.75), tolerance)
    size = np.sqrt(area(seen.boxes))
    smallest = np.median(size) * scale(rng, 0.12, 0.55) if len(size) else 1.0
    doubt = (
        0.25 * hidden + 0.75 * hidden**4 + (smallest / size) ** 2 + ((1 - seen.inside) / rng.uniform(0.75, 1.1)) ** 4
    )

    unrest = scale(rng, 0.08, 0.3)
    mood = 0.7 * wander(rng, times, scale(rng, 0.4, 2), seen.bodies) + rng.normal(0, 0.5, count)[seen.bodies]
    mood += 0.6 * wander(rng, times, 0.1, seen.bodies) + rng.uniform(0.2, 0.6) * rng.standard_normal(len(times))
    decoy = seen.things == Thing.DECOY
    doubt += decoy * rng.uniform(1.0, 2.6, count)[seen.bodies]
    doubt += unrest * mood * (0.5 + np.minimum(doubt, 1.2)) + 0.05
    blurred = spells(rng, camera.times, 0.15, 0, sometimes(rng, 0.2, 0.005, 0.05))[seen.frames]
    lapse = spells(rng, times, scale(rng, 0.05, 0.8), seen.bodies, sometimes(rng, 0.5, 0.005, 0.15))
    doubt += rng.uniform(0.2, 0.8) * blurred + rng.uniform(0.6, 2) * lapse
    return np.where(seen.things == Thing.OBSTACLE, 10.0, doubt.clip(0, 10))


def _misplace(
    rng: Generator, seen: View, times: np.ndarray, truth: np.ndarray, doubt: np.ndarray, trims: bool
) -> np.ndarray:
    """Boxes with errors that drift, jitter, grow with doubt, and are drawn toward or trimmed by an occluder."""
    front = truth[seen.occluders]
    hidden = 1 - seen.unhidden
    alike = (np.abs(np.log(area(front) / area(truth))) < 0.8) & (seen.things[seen.occluders] >= 0)
    pull = scale(rng, 0.05, 0.5) * alike * hidden * np.maximum(wander(rng, times, 0.3, seen.bodies) + 0.3, 0)
    boxes = truth + np.minimum(pull, 0.7)[:, None] * (front - truth)
    if trims:
        trim = sigmoid(2 * wander(rng, times, 0.5, seen.bodies) + rng.uniform(-2, 4))
        boxes += trim[:, None] * (_visible_part(truth, front) - truth)

    spread = scale(rng, 0.007, 0.055) * (1 + 0.8 * hidden + 0.7 * np.minimum(doubt, 1.5))
    spread *= np.exp(rng.uniform(0.2, 0.55) * wander(rng, times, 0.4, seen.bodies))
    jitter = rng.uniform(0.25, 0.8)
    edges = 4 * seen.bodies + np.c_[:4]
    error = np.sqrt(1 - jitter**2) * wander(rng, times, scale(rng, 0.15, 1.2), edges)
    error += jitter * rng.standard_normal(error.shape, np.float32)
    return _shaken(boxes, np.minimum(spread, 0.2) * error)


def _visible_part(boxes: np.ndarray, front: np.ndarray) -> np.ndarray:
    """Each box without the side that `front` covers from end to end; at least a third of it is left."""
    extent = sides(boxes)
    shared = np.minimum(boxes[:, 2:], front[:, 2:]) - np.maximum(boxes[:, :2], front[:, :2])
    spans = shared > 0.8 * extent
    cut = np.minimum(shared, extent * 2 / 3) * (spans[:, ::-1] & ~spans)
    return boxes + np.hstack([cut * (front[:, :2] <= boxes[:, :2]), -cut * (front[:, 2:] >= boxes[:, 2:])])


def _shaken(boxes: np.ndarray, error: np.ndarray) -> np.ndarray:
    """Boxes whose edges have moved by (4, boxes) `error`, in units of the box's size."""
    return boxes + (error * np.sqrt(np.abs(area(boxes)))).T


def _score(rng: Generator, seen: View, times: np.ndarray, doubt: np.ndarray, error: np.ndarray) -> np.ndarray:
    """Scores fall with doubt. Some detectors also judge how well the box fits; others only what is in it."""
    presence = sigmoid(rng.uniform(3, 6.5) * (1 - doubt))
    judged = rng.uniform(0.5, 1.6) * (rng.random() < 0.8)
    unsure = 1.1 * error + 0.12 * np.minimum(doubt, 1) + rng.uniform(0.01, 0.09)
    unsure *= np.exp(0.25 * wander(rng, times, 0.5, seen.bodies) + scale(rng, 0.03, 0.2) * rng.normal(size=len(times)))
    return presence * np.exp(-judged * unsure)


def _classify(rng: Generator, seen: View, times: np.ndarray, doubt: np.ndarray) -> np.ndarray:
    """Classes, which flicker more when the detector is in doubt. Decoys pass for the commonest class."""
    classes = np.where(seen.things < 0, np.bincount(seen.things[seen.things >= 0], minlength=1).argmax(), seen.things)
    share = sometimes(rng, 0.7, 0.01, 0.15) * (0.5 + 2 * np.minimum(doubt, 1))
    return classes ^ spells(rng, times, scale(rng, 0.05, 1), seen.bodies, share)


def _merge(rng: Generator, seen: View, times: np.ndarray, found: Proposals, share: float) -> Proposals:
    """For `share` of the time, one box around an object and the one that it partly hides."""
    front = seen.occluders
    alike = np.abs(np.log(area(seen.boxes)[front] / area(seen.boxes))) < 0.6
    prone = alike & (seen.things >= 0) & (seen.things[front] >= 0) & (seen.unhidden < 0.7)
    rows = np.flatnonzero(prone & spells(rng, times, 0.3, seen.bodies, share))
    boxes, scores = found.boxes.copy(), found.scores.copy()
    pair = np.stack([boxes[rows], boxes[front[rows]]])
    boxes[front[rows]] = np.hstack([pair.min(axis=0)[:, :2], pair.max(axis=0)[:, 2:]])
    scores[front[rows]] *= rng.uniform(0.75, 1)
    scores[rows] *= 0.2
    return replace(found, boxes=boxes, scores=scores)


def _split(rng: Generator, seen: View, times: np.ndarray, found: Proposals) -> list[Proposals]:
    """For a while, an object comes in two pieces along its longer side."""
    broken = spells(rng, times, 0.2, seen.bodies, sometimes(rng, 0.4, 0.005, 0.04))
    whole = found[broken]
    extent = sides(whole.boxes)
    longer = extent * (extent == extent.max(axis=1, keepdims=True))
    pieces = [found[~broken]]
    for offset in (np.hstack([0 * longer, -longer]), np.hstack([longer, 0 * longer])):
        share, trust = rng.uniform(0.25, 0.55, (len(extent), 1)), rng.uniform(0.3, 0.9, len(extent))
        pieces.append(replace(whole, boxes=whole.boxes + share * offset, scores=whole.scores * trust))
    return pieces


def _duplicate(rng: Generator, seen: View, times: np.ndarray, found: Proposals) -> Proposals:
    """Weaker second boxes: loose ones, ones between an object and its occluder, and close ones of another class."""
    share = scale(rng, 0.015, 0.45) * (0.4 + 2 * (1 - seen.unhidden) + (1 - found.scores))
    rows = np.flatnonzero(spells(rng, times, scale(rng, 0.04, 0.3), seen.bodies, share) & (found.scores > 0.1))
    first, count = found[rows], len(rows)
    front = np.where(found.scores[seen.occluders[rows]] > 0.1, seen.occluders[rows], rows)
    between = (front != rows) & (np.abs(np.log(area(seen.boxes[front]) / area(seen.boxes[rows]))) < 1)
    boxes = first.boxes + (between * rng.uniform(0.1, 0.7, count))[:, None] * (found.boxes[front] - first.boxes)
    twin = rng.random(count) < sometimes(rng, 0.6 if (seen.things > Thing.CYCLIST).any() else 0, 0.1, 0.6)
    error = 0.8 * wander(rng, times[rows], 0.5, 4 * seen.bodies[rows] + np.c_[:4]) + rng.normal(0, 0.5, (4, count))
    boxes = np.where(twin[:, None], _shaken(first.boxes, 0.02 * error), _shaken(boxes, 0.17 * error))
    trust = rng.beta(np.where(twin, 4, scale(rng, 0.5, 2)), 3)
    return Proposals(first.frames, boxes, first.scores * trust, first.classes ^ twin)


def clutter(rng: Generator, camera: Camera, found: Proposals, share: float, boldness: float) -> Proposals:
    """Boxes on nothing that last a frame or a few, sized like the real ones. Their scores rise with `boldness`."""
    count = rng.poisson(share * len(found.frames))
    model = found[rng.integers(max(len(found.frames), 1), size=count)]
    extent = sides(model.boxes).clip(2, min(camera.size) / 2) * np.exp(rng.normal(-0.2, 0.3, (count, 2)))
    centres = np.c_[rng.uniform(0, camera.size[0], count), model.boxes[:, 1::2].mean(axis=1)]
    centres[:, 1] += rng.normal(0, 0.08 * camera.size[1], count)
    lives = rng.geometric(0.6, count)
    source = np.repeat(np.arange(count), lives)
    frames = model.frames[source] + np.arange(len(source)) - np.repeat(np.cumsum(lives) - lives, lives)
    boxes = np.hstack([centres - extent / 2, centres + extent / 2])[source]
    scores = rng.beta(boldness, scale(rng, 2, 8) + boldness - 0.7, count)[source] * rng.uniform(0.6, 1, len(source))
    false = Proposals(frames, _shaken(boxes, rng.normal(0, 0.06, (4, len(source)))), scores, model.classes[source])
    return false[(frames < len(camera.times)) & (area(cut_to(false.boxes, camera.size)) > 0)]


def _suppress(found: Proposals, limit: float) -> Proposals:
    """Non-maximum suppression above an IoU of `limit`, within each class. Sorts by frame, then by falling score."""
    found = found[np.argsort(found.frames - found.scores / 2)]
    better, worse, shared = overlaps(found.frames, found.boxes)
    areas = area(found.boxes)
    clash = (shared > limit * (areas[better] + areas[worse] - shared)) & (found.classes[better] == found.classes[worse])
    return found[np.bincount(worse[clash], minlength=len(areas)) == 0]
