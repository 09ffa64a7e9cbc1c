"""Where training clips come from: suites of labelled sequences, and the simulator."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.random import Generator

from transmot_ros.formats.frames import read_frames
from transmot_ros.formats.motchallenge import find_sequences, read_sequence
from transmot_ros.formats.sequence import Sequence
from transmot_ros.training.clips import Clip
from transmot_ros.training.simulated_depths import with_depths
from transmot_ros.training.simulator import simulate
from transmot_ros.training.simulator.lidar import simulate_3d
from transmot_ros.training.variations import vary_3d, vary_real, vary_simulated

FIRST_SEED = 2**32  # of simulated scenes; tests, benchmarks and the demo use smaller ones
MIN_EMBEDDED_SCORE = 0.05  # Budget: the tracker embeds nothing so weak.


class Curriculum:
    """Draws clips: a share from the simulator, the rest evenly from the suites. A suite named twice weighs double."""

    def __init__(self, suites: list[Path], simulated_share: float, encoder: str | None, depth_share: float) -> None:
        self._depth_share = depth_share
        read = {suite: [_clip(read_sequence(path), encoder) for path in find_sequences(suite)] for suite in set(suites)}
        self._suites = [read[suite] for suite in suites]
        self._simulated_share = simulated_share if suites else 1.0

    def draw(self, rng: Generator) -> Clip:
        clip = self._draw_boxes(rng)
        return with_depths(clip, rng) if self._depth_share and rng.random() < self._depth_share else clip

    def _draw_boxes(self, rng: Generator) -> Clip:
        if rng.random() < self._simulated_share:
            return vary_simulated(_simulated(simulate, rng), rng)
        suite = self._suites[rng.integers(len(self._suites))]
        weights = np.sqrt([len(clip.labels.ids) for clip in suite])
        return vary_real(suite[rng.choice(len(suite), p=weights / weights.sum())], rng)


class Curriculum3D:
    """Draws clips of cuboids, which are all simulated."""

    def draw(self, rng: Generator) -> Clip:
        return vary_3d(_simulated(simulate_3d, rng), rng)


def _simulated(make: Callable[[int], Sequence], rng: Generator) -> Clip:
    scene = make(int(rng.integers(FIRST_SEED, 2 * FIRST_SEED)))
    return Clip.of(scene) if scene.labels and len(scene.labels.ids) else _simulated(make, rng)


def _clip(sequence: Sequence, encoder: str | None) -> Clip:
    """With an encoder, a sequence that has images gets its detections embedded."""
    if encoder is None or sequence.images is None:
        return Clip.of(sequence)
    from transmot_ros.vision.appearance import Appearance

    appearance, detections = Appearance(encoder, "cpu"), sequence.detections
    rows, vectors = [], []
    for span, image in zip(sequence.rows_by_frame(detections), read_frames(sequence), strict=False):
        wanted = span.start + np.flatnonzero(detections.scores[span] >= MIN_EMBEDDED_SCORE)
        if image is not None and len(wanted):
            rows.append(wanted)
            vectors.append(appearance.embed(image, detections.boxes[wanted]))
    if not rows:
        return Clip.of(sequence)
    embeddings = np.zeros((len(detections.scores), vectors[0].shape[1]), np.float32)
    embeddings[np.concatenate(rows)] = np.concatenate(vectors)
    return Clip.of(sequence, embeddings)
