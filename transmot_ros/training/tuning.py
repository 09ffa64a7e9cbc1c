"""Searching the cascade's thresholds for the best HOTA on labelled sequences."""

from collections.abc import Iterator
from typing import Any

import optuna

from transmot_ros.formats.results import track_sequence
from transmot_ros.formats.scoring import Scores, score
from transmot_ros.formats.sequence import Sequence
from transmot_ros.tracking.tracker import Tracker

SEARCHED = {
    "tau_M": (0.7, 1.0),
    "min_score": (0.02, 0.4),
    "match_threshold": (0.05, 0.6),
    "horizon": (0.5, 5.0),
    "birth_threshold": (0.3, 0.8),
    "report_threshold": (0.15, 0.65),
}


def search(
    tracker: Tracker, sequences: list[Sequence], trials: int, seed: int, images: bool
) -> Iterator[tuple[dict[str, Any], Scores]]:
    """Each trial's thresholds and scores. The first is the tracker's own, so the best is never worse than that."""

    def attempt(thresholds: dict[str, Any]) -> Scores:
        tracker.configure(**thresholds)
        return score((sequence, track_sequence(tracker, sequence, images=images)) for sequence in sequences)

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed, n_startup_trials=6))
    given = {name: getattr(tracker.settings, name) for name in SEARCHED}
    space = {
        name: optuna.distributions.FloatDistribution(min(low, given[name]), max(high, given[name]))
        for name, (low, high) in SEARCHED.items()
    }
    study.enqueue_trial(given)
    for number in range(trials):
        trial = study.ask(dict(space))
        thresholds = {name: round(value, 3) for name, value in trial.params.items()} if number else given
        scores = attempt(thresholds)
        study.tell(trial, scores.hota)
        yield thresholds, scores
