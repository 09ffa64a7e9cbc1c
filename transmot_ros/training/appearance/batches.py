"""Batches for Siamese training: two views of each identity, as differing as a camera and a detector make them."""

from dataclasses import replace
from random import Random

import cv2
import numpy as np

from transmot_ros.training.appearance.figures import Person, Thing, scenery
from transmot_ros.training.appearance.footage import Filmed, Footage
from transmot_ros.training.appearance.patches import BOX, COLUMNS, ROWS, Subject
from transmot_ros.vision.crops import HEIGHT, LEVELS, WIDTH, gather, sample_grid

SCENES = 8  # in a batch. The identities of a scene share their surroundings and light, so neither gives them away.
CAST = 6  # subjects in a scene, each with a lookalike
FILMED_SCENES = 4


class Batches:
    """Makes any step's batch from the seed and the step's number alone, so a resumed run sees the same data."""

    def __init__(self, footage: list[Footage], seed: int) -> None:
        self._seed = seed
        self._filmed = [subject for clip in footage for subject in clip.subjects]
        self._weights = np.sqrt([len(subject.views) for subject in self._filmed])
        random = Random(seed)
        self._drawn_backdrops = [scenery(random) for _ in range(100)]
        self._filmed_backdrops = [backdrop for clip in footage for backdrop in clip.backdrops]
        self._noise = np.random.default_rng(seed).standard_normal((101, 3, HEIGHT, WIDTH), np.float32)

    def __getitem__(self, step: int) -> np.ndarray:
        """(2 identities, 3, HEIGHT, WIDTH) crops; rows 2i and 2i + 1 show the same identity."""
        generator = np.random.default_rng([self._seed, step])
        random = Random(int(generator.integers(2**62)))
        subjects: list[Person | Thing | Filmed] = []
        if self._filmed:
            count = min(FILMED_SCENES * CAST, len(self._filmed))
            chosen = generator.choice(len(self._filmed), count, replace=False, p=self._weights / self._weights.sum())
            subjects = [self._disguised(random, self._filmed[index]) for index in sorted(chosen)]
        while len(subjects) < SCENES * CAST:
            subjects.append(Person.invent(random) if random.random() < 0.85 else Thing.invent(random))
        crops = []
        for first in range(0, len(subjects), CAST):
            cast = [each for subject in subjects[first : first + CAST] for each in (subject, subject.lookalike(random))]
            filmed = self._filmed_backdrops and random.random() < 0.8
            surroundings = random.choice(self._filmed_backdrops if filmed else self._drawn_backdrops)
            views = [_view(random, subject, random.choice(cast), surroundings) for subject in cast for _ in range(2)]
            crops.append(self._lit(generator, np.concatenate(views)))
        return np.concatenate(crops)

    def _disguised(self, random: Random, subject: Filmed) -> Filmed:
        if random.random() < 0.25:
            subject = replace(subject, legs=random.choice(self._filmed).views)
        return subject.lookalike(random) if random.random() < 0.3 else subject

    def _lit(self, generator: np.random.Generator, crops: np.ndarray) -> np.ndarray:
        """One scene's crops under its light, which varies from view to view and from head to foot."""

        def spread(deviation: float, *shape: int) -> np.ndarray:
            return deviation * generator.standard_normal(shape, np.float32)

        count = len(crops)
        scene = spread(0.2, 1) + spread(0.05, 3, 1, 1) - (generator.random() < 0.08)  # some are at night
        slope = spread(0.2, count, 1, 1, 1) * np.linspace(-0.5, 0.5, HEIGHT, dtype=np.float32)[:, None]
        crops *= np.exp(scene + spread(0.17, count, 1, 1, 1) + spread(0.025, count, 3, 1, 1) + slope)
        crops += np.abs(spread(8, 1)) + spread(4, count, 1, 1, 1)  # haze
        crops += self._noise[generator.integers(len(self._noise), size=count)] * spread(1.5, count, 1, 1, 1)
        if generator.random() < 0.06:
            crops[:] = crops.mean(1, keepdims=True)
        return crops.clip(0, 255, out=crops)


def _view(random: Random, subject: Subject, bystander: Subject, surroundings: np.ndarray) -> np.ndarray:
    """One (1, 3, HEIGHT, WIDTH) crop of the subject: at some distance, perhaps in company, in an imperfect box."""
    y, x = random.randrange(len(surroundings) - ROWS), random.randrange(surroundings.shape[1] - COLUMNS)
    backdrop = surroundings[y : y + ROWS, x : x + COLUMNS].copy()
    if random.random() < 0.15:
        backdrop = np.roll(bystander.patch(random, backdrop), random.randint(18, COLUMNS - 18), axis=1)
    patch = subject.patch(random, backdrop)
    if random.random() < 0.15:
        hidden = random.choice([np.s_[random.randint(75, 100) :], np.s_[:, : random.randint(18, 32)]])
        patch[hidden] = surroundings[:ROWS, :COLUMNS][hidden]
    if random.random() < 0.5:
        patch = cv2.flip(patch, 1)
    box = BOX + [random.gauss(0, deviation) for deviation in (4, 2.5, 4, 3.5)]
    if random.random() < 0.1:  # cut off by the frame's lower edge, where only some detectors clip their boxes
        patch = patch[: random.randint(75, 105)]
        box[3] = random.choice([box[3], len(patch)])
    if random.random() < 0.4:
        scale = random.uniform(0.4, 1)
        patch = cv2.resize(cv2.GaussianBlur(patch, (5, 5), 0.55 / scale), None, fx=0.8 * scale, fy=scale)
        box *= [0.8 * scale, scale] * 2
    return gather(patch, *sample_grid(box[None], *patch.shape[:2]), LEVELS)
