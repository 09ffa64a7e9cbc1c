"""Depths for footage without any. They fail as a depth camera's do: holes, the background, occluders, or all wrong."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from transmot_ros.training.clips import Clip
from transmot_ros.training.simulated_embeddings import objects_behind
from transmot_ros.training.simulator.chance import scale, sometimes, spells, wander

MEETING_IOU = 0.55  # Estimate: from this overlap on, two objects can turn back and seem to have crossed.
USELESS_SHARE = 0.15  # Estimate: the clips whose depths are mostly wrong, as from a camera that is not registered.


def with_depths(clip: Clip, rng: Generator) -> Clip:
    """The clip with a depth for each detection. Some objects that crossed now turn back, which only depth shows."""
    if not len(clip.labels.ids) or not len(clip.detections.frames):
        return clip
    behind, overlaps = objects_behind(clip)
    labels = replace(clip.labels, ids=_turn_back(clip, behind, overlaps, rng))
    heights, count = np.log(labels.boxes[:, 3] - labels.boxes[:, 1]), labels.ids.max() + 1
    usual = np.bincount(labels.ids, heights) / np.bincount(labels.ids).clip(1)
    true = (rng.normal(0, scale(rng, 0.03, 0.5), count) - usual)[labels.ids]
    true = true + scale(rng, 0.01, 0.2) * wander(rng, clip.stamps[labels.frames], scale(rng, 2, 8), labels.ids)

    seen, moments = np.where(overlaps > 0, true[behind], np.inf), clip.stamps[clip.detections.frames]
    nearest = np.where(overlaps > rng.uniform(0.3, 1.3), seen, np.inf).min(axis=1)
    depths = np.minimum(np.where(overlaps[:, 0] > 0.3, seen[:, 0], rng.choice(true, len(seen)) + 0.3), nearest)
    depths += scale(rng, 0.003, 0.08) * rng.normal(size=len(depths))

    owners, is_useless = labels.ids[behind[:, 0]], rng.random() < USELESS_SHARE
    strays = rng.random(len(depths)) < (rng.uniform(0.3, 1) if is_useless else sometimes(rng, 0.6, 0.005, 0.15))
    depths[strays] = (depths + rng.uniform(-1 if is_useless else -0.3, 1.2, len(depths)))[strays]
    depths += 0.6 * spells(rng, moments, scale(rng, 0.1, 1.5), owners, sometimes(rng, 0.35, 0.01, 0.15))
    depths[rng.random(len(depths)) < sometimes(rng, 0.6, 0.02, 0.6)] = np.nan
    return replace(clip, labels=labels, depths=np.exp(depths).astype(np.float32))


def _turn_back(clip: Clip, behind: np.ndarray, overlaps: np.ndarray, rng: Generator) -> np.ndarray:
    """The labels' ids, where some pairs go on along each other's paths from the moment that they overlap most."""
    ids, frames, share = clip.labels.ids.copy(), clip.labels.frames, rng.uniform(0, 0.7)
    meetings = np.flatnonzero(overlaps[:, 1] > MEETING_IOU)
    meetings = meetings[np.argsort(-overlaps[meetings, 1])]
    closest = np.unique(np.sort(ids[behind[meetings, :2]]), axis=0, return_index=True)[1]
    for one, other in behind[meetings[closest[rng.random(len(closest)) < share]], :2]:
        later, pair = frames > frames[one], ids[[one, other]]
        firsts, seconds = later & (ids == pair[0]), later & (ids == pair[1])
        ids[firsts], ids[seconds] = pair[1], pair[0]
    return ids
