import numpy as np
import pytest

from transmot_ros.training.simulator.chance import spells, wander

TIMES = np.arange(0, 60, 0.1)[:, None]


def test_wander_has_unit_variance_and_forgets_after_a_swing():
    noise = wander(np.random.default_rng(0), TIMES, 1.0, np.arange(50))
    assert noise.std() == pytest.approx(1, abs=0.05)
    assert (noise[1:] * noise[:-1]).mean() > 0.9
    assert abs((noise[20:] * noise[:-20]).mean()) < 0.1
    assert abs((noise[:, 1:] * noise[:, :-1]).mean()) < 0.1


def test_spells_come_in_runs_and_fill_their_share():
    on = spells(np.random.default_rng(0), TIMES, 1.0, np.arange(50), 0.2)
    assert on.mean() == pytest.approx(0.2, abs=0.03)
    assert on[1:][on[:-1]].mean() > 0.8
