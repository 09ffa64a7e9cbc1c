import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from transmot_ros.tracking.assignment import assign


@pytest.mark.parametrize("ties", [False, True])
def test_the_matching_is_one_to_one_and_as_heavy_as_the_hungarian(ties):
    rng = np.random.default_rng(0)
    for _ in range(200):
        matrix = rng.uniform(-0.3, 1, rng.integers(1, 12, 2)).round(1 if ties else 9)
        matrix *= rng.random(matrix.shape) < rng.random()
        pairs = np.ascontiguousarray(np.argwhere(matrix))
        chosen = pairs[assign(pairs, matrix[tuple(pairs.T)])]
        assert len(set(chosen[:, 0])) == len(set(chosen[:, 1])) == len(chosen)
        best = matrix.clip(0)[linear_sum_assignment(matrix.clip(0), maximize=True)].sum()
        assert matrix[tuple(chosen.T)].sum() == pytest.approx(best, abs=1e-4)
