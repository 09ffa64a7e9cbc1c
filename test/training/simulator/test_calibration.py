import numpy as np
import pytest

from transmot_ros.training.simulator import CALIBRATIONS, recalibrate

SCORES = np.linspace(0, 1, 101)


@pytest.mark.parametrize("name", [*CALIBRATIONS, None])
def test_scores_keep_their_order_and_range(name):
    for seed in range(20):
        scores = recalibrate(SCORES, np.random.default_rng(seed), name)
        assert scores.shape == SCORES.shape and (np.diff(np.r_[0, scores, 1]) >= 0).all()


@pytest.mark.parametrize(("name", "least", "most"), [("bunched", 0.85, 1), ("low", 0.1, 0.5), ("squashed", 0.35, 0.8)])
def test_a_good_score_lands_where_the_name_says(name, least, most):
    assert least < recalibrate(SCORES, np.random.default_rng(0), name)[70] < most
