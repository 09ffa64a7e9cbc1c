"""Learning what each piece of evidence for a return is worth, from simulated scenes in which people come back.

`python -m transmot_ros.training.returns` prints `WORTH` for `tracking/identity/evidence.py`.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.optimize import minimize

from transmot_ros.geometry.rectangle import RECTANGLE
from transmot_ros.model.config import KIND, ModelConfig
from transmot_ros.model.engine import Network
from transmot_ros.model.graphs import Graphs, PairScores
from transmot_ros.runtime.weights import open_weights
from transmot_ros.tracking.cascade import Cascade
from transmot_ros.tracking.frame import FrameState, apply_matches
from transmot_ros.tracking.graphs.gate import Links
from transmot_ros.tracking.identity.evidence import Evidence
from transmot_ros.tracking.identity.reidentification import shortlists
from transmot_ros.tracking.settings import Settings
from transmot_ros.tracking.stages.occlusion import find_newcomers
from transmot_ros.tracking.stages.transmot import match_by_scores
from transmot_ros.tracking.tracks import Stage
from transmot_ros.training.clips import Clip
from transmot_ros.training.curriculum import FIRST_SEED
from transmot_ros.training.labeller import NONE, Labeller, Truth
from transmot_ros.training.samples import follow_clip
from transmot_ros.training.simulated_embeddings import WIDTH, simulate_embeddings
from transmot_ros.training.simulator import simulate

SCENES = 400  # Budget: about two minutes of one core.
MAX_QUESTIONS = 300  # Budget: from one scene, so that crowds do not drown the scenes with few people.
KINDS = ("walkers", "few_people", "few_people", "street", "dancers", "vehicles")
SECONDS, RATE = 30.0, 10.0  # Budget: a scene is as long as a track is remembered by default.
RETURN_SHARE = (0.1, 0.7)  # Estimate: of those who arrive, from a street to a room, this many were there before.
SAME_WAY = 0.5  # Estimate: this share of them come back near where they left.
TURN = (0.1, 0.5)  # Estimate: coming back another way changes an appearance by this share of what sets it apart.
WAYS = (8, 30)  # Estimate: about how many numbers of an embedding tell people apart.
UNIFORM_SHARE = 0.15  # Estimate: of scenes, in which everyone wears one of two uniforms.


def with_returns(clip: Clip, rng: Generator) -> Clip:
    """The clip with embeddings, and with some who arrive recast as ones who have left."""
    labels, share = clip.labels, rng.uniform(*RETURN_SHARE)
    entries = np.unique(labels.ids, return_index=True)[1]  # each visit's first row, and each person's last
    exits = len(labels.ids) - 1 - np.unique(labels.ids[::-1], return_index=True)[1]
    times, people = clip.stamps[labels.frames], np.arange(len(entries))
    for visit in np.argsort(entries):
        gone = np.flatnonzero((times[exits] < times[entries[visit]] - 1) & (people == np.arange(len(people))))
        if len(gone) and rng.random() < share:
            distances = np.abs(labels.boxes[exits[gone]] - labels.boxes[entries[visit]]).sum(axis=1)
            people[visit] = gone[distances.argmin()] if rng.random() < SAME_WAY else rng.choice(gone)
            exits[people[visit]] = exits[visit]
    embeddings = simulate_embeddings(clip, rng, _appearances(people, rng))
    return replace(clip, labels=replace(labels, ids=people[labels.ids]), embeddings=embeddings)


def _appearances(people: np.ndarray, rng: Generator) -> np.ndarray:
    """One for each visit. People differ mostly in a few ways, such as their colours, so some are alike by chance."""
    spread = np.exp(-np.arange(WIDTH) / rng.uniform(*WAYS))
    person, turn = rng.normal(size=(2, len(people), WIDTH)) * spread / np.sqrt(np.mean(spread**2))
    turn *= rng.uniform(*TURN) * rng.lognormal(0, 0.4, (len(people), 1))
    if rng.random() < UNIFORM_SHARE:
        return person[rng.integers(2, size=len(people)) % len(people)][people] + (person[people] + turn) / 4
    return 1.5 * (person[people] + turn)


def gather(clip: Clip, config: ModelConfig, network: Network) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each time that a young track is asked about: the evidence for each lost track, and which of those it is."""
    cascade, settings, found = Cascade(RECTANGLE, config, network), Settings(look_threshold=0.0), []

    def observe(frame: FrameState, labeller: Labeller, truth: Truth, links: Links, graphs: Graphs | None) -> None:
        """Stage 2 is played on a copy, to see the frame as stage 3 will."""
        frame = frame._replace(**{name: getattr(frame, name).copy() for name in FrameState._fields[2:]})
        newcomers = np.zeros(0, np.int64)
        if graphs:
            matches, estimates = match_by_scores(frame, links, PairScores(*network(*graphs)), settings.match_threshold)
            apply_matches(frame, matches, Stage.TRANSMOT)
            newcomers = find_newcomers(frame, estimates, settings.record[0])
        pairs, evidence = shortlists(frame, newcomers, cascade.gallery.embeddings, True)
        found.append((pairs[:, 1], evidence, labeller.are_one_object(frame, pairs, truth)))

    follow_clip(clip, cascade, settings, observe)
    for rows, evidence, answers in found:
        for row in np.unique(rows[answers != NONE]):
            asked = (rows == row) & (answers != NONE)
            yield evidence[asked], answers[asked]


def fit(questions: list[tuple[np.ndarray, np.ndarray]]) -> Evidence:
    """The worth under which the right answers are most likely, where the odds of "none of these" are 1."""
    evidence, answers = (np.concatenate(side) for side in zip(*questions, strict=True))
    asked = np.repeat(np.arange(len(questions)), [len(each) for _, each in questions])

    def loss(worth: np.ndarray) -> float:
        odds = np.exp((evidence @ worth).clip(-50, 50))
        right = np.bincount(asked, odds * answers) + (np.bincount(asked, answers) == 0)
        return float(np.log((1 + np.bincount(asked, odds)) / right).mean())

    return Evidence(*minimize(loss, np.zeros(len(Evidence._fields))).x.round(2).tolist())


def learn(scenes: int = SCENES) -> Evidence:
    weights, rng = open_weights("default", KIND), np.random.default_rng(0)
    config, network, questions = ModelConfig.of(weights), Network(weights, "cpu"), []
    for number in range(scenes):
        scene = simulate(FIRST_SEED + number, KINDS[number % len(KINDS)], seconds=SECONDS, rate=RATE)
        if scene.labels and len(scene.labels.ids):
            found = list(gather(with_returns(Clip.of(scene), rng), config, network))
            questions += [found[index] for index in rng.permutation(len(found))[:MAX_QUESTIONS]]
    return fit(questions)


if __name__ == "__main__":
    print(learn())
