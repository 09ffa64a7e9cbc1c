"""Embeddings for footage without images, so that the network learns what a similarity is worth in every kind of scene.

They fail as an encoder's do: objects resemble each other, change with time, and blend where they overlap.
"""

import numpy as np
from numpy.random import Generator

from transmot_ros.geometry.neighbours import insert, neighbours, search_table
from transmot_ros.geometry.rectangle import RECTANGLE
from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.detections import with_angles
from transmot_ros.training.clips import Clip

WIDTH = 32  # Estimate: enough numbers that strangers differ, as with a small encoder.
BLENDED = 3  # Estimate: more objects than this seldom show in one crop.


def simulate_embeddings(clip: Clip, rng: Generator, own: np.ndarray | None = None) -> np.ndarray | None:
    """A unit vector for each detection. `own` is each object's lasting appearance, (objects, WIDTH) numbers near ±1."""
    labels = clip.labels
    if not len(labels.ids):
        return None
    objects, moments = labels.ids.max() + 1, clip.stamps[labels.frames, None]
    if own is None:
        teams = rng.normal(size=(rng.integers(1, 6), WIDTH))
        own = teams[rng.integers(len(teams), size=objects)] * rng.uniform(0, 1.2)
        own += rng.normal(size=own.shape) * np.exp(rng.uniform(-2, 0.5))
    phases, paces = rng.uniform(0, 7, own.shape), np.exp(rng.uniform(-1.5, 1.5, own.shape))
    appearances = own[labels.ids] + rng.uniform(0.2, 0.8) * np.sin(phases[labels.ids] + paces[labels.ids] * moments)

    behind, overlaps = objects_behind(clip)
    bottoms = np.where(behind >= 0, labels.boxes[behind, 3], -np.inf)
    in_front = (bottoms[:, None, :] > bottoms[:, :, None]) * overlaps[:, None, :]
    shares = overlaps * (1 - in_front).prod(axis=2) ** 1.5 * (0.2 + labels.visibility[behind])
    vectors = np.einsum("kb,kbw->kw", shares, appearances[behind])
    vectors += rng.normal(size=vectors.shape) * rng.uniform(0.1, 0.4) + rng.normal(size=WIDTH) * rng.random()
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def objects_behind(clip: Clip) -> tuple[np.ndarray, np.ndarray]:
    """For each detection, the rows of the nearest labels that it overlaps (or -1) and its IoU with them."""
    behind = np.full((len(clip.detections.frames), BLENDED), -1)
    overlaps = np.zeros(behind.shape)
    boxes, true_boxes = with_angles(clip.detections.boxes), with_angles(clip.labels.boxes)
    for rows, true in clip.rows_by_frame():
        _find_objects(boxes[rows], true_boxes[true], true.start, behind[rows], overlaps[rows])
    return behind, overlaps


@kernel
def _find_objects(boxes: np.ndarray, true: np.ndarray, first: int, behind: np.ndarray, overlaps: np.ndarray) -> None:
    detected, labelled = search_table(len(boxes)), search_table(len(true))
    for table, source in ((detected, boxes), (labelled, true)):
        for row in range(len(source)):
            insert(table, row, RECTANGLE.bounds(source[row]), 0.0)
    found = np.zeros(len(boxes), np.int64)
    for row, label in neighbours(detected, labelled, BLENDED):
        behind[row, found[row]], overlaps[row, found[row]] = first + label, RECTANGLE.iou(boxes[row], true[label])
        found[row] += 1
