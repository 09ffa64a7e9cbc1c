"""Many clips from few sequences: other rates, directions, cameras, detectors and score calibrations."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from transmot_ros.tracking.detections import read_embeddings
from transmot_ros.training.clips import Clip
from transmot_ros.training.simulated_embeddings import objects_behind, simulate_embeddings
from transmot_ros.training.simulator import recalibrate
from transmot_ros.training.simulator.chance import scale, wander

FRAMES = (60, 240)  # Estimate: the shortest and longest clip, which is long enough for an occlusion.
MAX_LABELS = 4000  # Budget: a crowd must not take the time of many other clips.
STRIDES = (1, 1, 1, 1, 1, 1, 2, 2, 3, 4, 6)  # Estimate: footage at 30 Hz is also seen at down to 5 Hz.


def vary_real(clip: Clip, rng: Generator) -> Clip:
    """A stretch of real footage as another camera and detector might have seen it."""
    clip = _excerpt(clip, rng, int(rng.choice(STRIDES)), backwards=rng.random() < 0.4)
    if clip.embeddings is not None:  # the encoder knows its own training footage too well
        noisy = clip.embeddings + rng.normal(0, rng.uniform(0, 0.04), clip.embeddings.shape) * (clip.embeddings != 0)
        clip = replace(clip, embeddings=read_embeddings(noisy, len(noisy)))
    if rng.random() < 0.5:
        clip = _degrade(clip, rng)
    return _vary_any(_move_camera(clip, rng), rng)


def vary_simulated(clip: Clip, rng: Generator) -> Clip:
    """The simulator has its own cameras, rates and detectors."""
    return _vary_any(_excerpt(clip, rng, 1, backwards=False), rng)


def vary_3d(clip: Clip, rng: Generator) -> Clip:
    """A scene of cuboids. A few have embeddings, as from a camera beside the lidar."""
    clip = _excerpt(clip, rng, 1, backwards=rng.random() < 0.25)
    if rng.random() < 0.08 and len(clip.labels.ids):
        clip = replace(clip, embeddings=simulate_embeddings(_from_above(clip), rng))
    return clip


def _from_above(clip: Clip) -> Clip:
    """Cuboids as upright squares on the ground."""

    def squares(boxes: np.ndarray) -> np.ndarray:
        return np.hstack([boxes[:, :2] - boxes[:, 4:5] / 2, boxes[:, :2] + boxes[:, 4:5] / 2])

    detections = replace(clip.detections, boxes=squares(clip.detections.boxes))
    return replace(clip, detections=detections, labels=replace(clip.labels, boxes=squares(clip.labels.boxes)))


def _vary_any(clip: Clip, rng: Generator) -> Clip:
    if rng.random() < 0.06 and len(clip.stamps) < FRAMES[1] // 2:  # a frame every few seconds
        clip = replace(clip, stamps=clip.stamps * scale(rng, 3, 50))
    if rng.random() < 0.1:
        clip = _empty_out(clip, rng)
    if rng.random() < 0.25:  # a detector with a threshold of its own
        clip = clip.keep_detections(np.flatnonzero(clip.detections.scores > rng.uniform(0.1, 0.6)))
    if rng.random() < 0.3:
        scores = recalibrate(clip.detections.scores, rng)
        if rng.random() < 0.3 and len(scores):  # one score that is unlike all the others
            scores[rng.integers(len(scores))] = rng.choice([0.01, 1.0])
        clip = replace(clip, detections=replace(clip.detections, scores=scores))
    if clip.embeddings is None and rng.random() < 0.3:
        clip = replace(clip, embeddings=simulate_embeddings(clip, rng))
    if clip.embeddings is not None:  # the tracker embeds only some crops in a frame
        embedded = rng.random((len(clip.embeddings), 1)) < rng.uniform(0.4, 1.3)
        clip = replace(clip, embeddings=clip.embeddings * embedded)
    return clip


def _excerpt(clip: Clip, rng: Generator, stride: int, backwards: bool) -> Clip:
    length = int(np.clip(MAX_LABELS * len(clip.stamps) // len(clip.labels.ids), *FRAMES))
    first = rng.integers(max(1, len(clip.stamps) - length * stride // 2))
    frames = np.arange(first, len(clip.stamps), stride)[:length]
    if rng.random() < 0.15:  # dropped frames
        frames = frames[(rng.random(len(frames)) < 0.75) | (frames == first)]
    return clip.keep_frames(frames[::-1] if backwards else frames)


def _empty_out(clip: Clip, rng: Generator) -> Clip:
    """Few objects or none, among the detector's faint noise. Robots see much of that, and data sets do not."""
    ids = clip.labels.ids
    if not len(ids):
        return clip
    staying = np.isin(ids, rng.choice(ids, rng.choice([0, 0, 1, 2, 3])))
    behind, overlaps = (found[:, 0] for found in objects_behind(clip))
    noise = (overlaps < 0.4) & (clip.detections.scores < rng.uniform(0.05, 0.25))
    kept = noise | ((behind >= 0) & staying[behind])
    return clip.keep_detections(np.flatnonzero(kept)).keep_labels(np.flatnonzero(staying))


def _move_camera(clip: Clip, rng: Generator) -> Clip:
    """Mirror, stretch, and perhaps shake the view."""
    if not len(clip.labels.ids):
        return clip
    stretch = np.array([rng.choice([-1, 1]) * np.exp(rng.normal(0, 0.1)), 1.0])
    shifts = np.zeros((len(clip.stamps), 2))
    if rng.random() < 0.25:
        height = np.median(clip.labels.boxes[:, 3] - clip.labels.boxes[:, 1])
        sway = wander(rng, np.arange(len(shifts))[:, None], scale(rng, 1, 20), np.arange(2))
        speeds = sway * (1, 0.4) * height * rng.uniform(0.01, 0.08)
        shifts = lfilter([1], [1, -0.95], speeds, axis=0)
    shifts[:, 0] += (stretch[0] < 0) * -stretch[0] * clip.labels.boxes[:, 2].max()

    def moved(frames: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        return np.sort(boxes.reshape(-1, 2, 2) * stretch + shifts[frames, None], axis=1).reshape(-1, 4)

    detections = replace(clip.detections, boxes=moved(clip.detections.frames, clip.detections.boxes))
    labels = replace(clip.labels, boxes=moved(clip.labels.frames, clip.labels.boxes))
    return replace(clip, detections=detections, labels=labels)


def _degrade(clip: Clip, rng: Generator) -> Clip:
    """A worse detector: looser boxes, lower scores and runs of misses, the more so the less of an object shows.

    Detections of the footage that a detector was trained on are cleaner than any that a robot will see.
    """
    detections, labels = clip.detections, clip.labels
    if not len(labels.ids):
        return clip
    behind = objects_behind(clip)[0][:, 0]
    of_object = behind >= 0
    hidden = (1 - labels.visibility[behind]) * of_object
    owners = 5 * labels.ids[behind, None] + np.arange(5)  # for each side of the box, and for the score
    noise = wander(rng, detections.frames[:, None], scale(rng, 3, 30), owners) * of_object[:, None]

    sizes = np.tile(detections.boxes[:, 2:] - detections.boxes[:, :2], 2) * (1, 0.5, 1, 0.5)
    looseness = rng.uniform(0, 0.05) * (0.5 + 1.5 * hidden[:, None])
    boxes = detections.boxes + sizes * looseness * (noise[:, :4] + 0.4 * rng.normal(size=sizes.shape))
    trouble = noise[:, 4] + rng.uniform(1, 4) * hidden - rng.uniform(1.8, 3.2)
    scores = detections.scores / (1 + np.exp(np.minimum(3 * trouble, 20)))
    worse = replace(clip, detections=replace(detections, boxes=boxes, scores=scores))
    return worse.keep_detections(np.flatnonzero(scores >= detections.scores.min(initial=1)))
