"""Maximum-weight bipartite matching over an edge list, which all three stages use."""

import numpy as np
from numba import objmode
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from transmot_ros.runtime.kernels import kernel, whole_kernel

# Bound: scipy's solver can loop for ever on floating-point ties, so weights are rounded to this many levels.
RESOLUTION = 2**20


@whole_kernel
def assign(pairs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Which of `pairs` (E, 2) make the one-to-one matching of most weight. Weights of 0 or less are never chosen."""
    chosen, contested = _take_clear_winners(pairs, weights)
    if len(contested):
        with objmode():  # This block runs in Python.
            _solve_contested(chosen, contested, pairs, weights)
    return chosen


@kernel
def best_two(groups: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The largest and second largest weight in each group, or 0: (groups, 2)."""
    count = 0
    for group in groups:
        count = max(count, group + 1)
    best = np.zeros((count, 2))
    for edge, group in enumerate(groups):
        best[group, 1] = max(best[group, 1], min(best[group, 0], weights[edge]))
        best[group, 0] = max(best[group, 0], weights[edge])
    return best


@kernel
def rival(best: np.ndarray, group: int, weight: float) -> float:
    """The largest weight in a group besides this one, from `best_two`."""
    return best[group, 1] if weight >= best[group, 0] else best[group, 0]


@kernel
def _take_clear_winners(pairs: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A pair that outweighs its two best rivals together is in every best matching. That settles nearly all."""
    in_row, in_column = best_two(pairs[:, 0], weights), best_two(pairs[:, 1], weights)
    row_taken, column_taken = np.zeros(len(in_row), np.bool_), np.zeros(len(in_column), np.bool_)
    chosen = np.zeros(len(pairs), np.bool_)
    for edge, weight in enumerate(weights):
        row, column = pairs[edge, 0], pairs[edge, 1]
        if weight > rival(in_row, row, weight) + rival(in_column, column, weight):
            chosen[edge] = row_taken[row] = column_taken[column] = True

    contested, count = np.empty(len(pairs), np.int64), 0
    for edge, weight in enumerate(weights):
        if weight > 0 and not row_taken[pairs[edge, 0]] and not column_taken[pairs[edge, 1]]:
            contested[count] = edge
            count += 1
    return chosen, contested[:count]


def _solve_contested(chosen: np.ndarray, contested: np.ndarray, pairs: np.ndarray, weights: np.ndarray) -> None:
    pairs, weights = pairs[contested], weights[contested]
    rows, columns = (np.unique(side, return_inverse=True)[1] for side in pairs.T)
    height, width = rows.max() + 1, columns.max() + 1
    spare = np.arange(height)  # Each row gets a column of its own, which stands for no match.
    gains = np.concatenate([1 + np.ceil(weights / weights.max() * RESOLUTION), np.ones(height)])
    all_rows, all_columns = np.concatenate([rows, spare]), np.concatenate([columns, width + spare])
    order = np.lexsort((all_columns, all_rows))  # scipy's own conversion takes longer than its solver.
    matrix = csr_matrix((gains[order], all_columns[order], all_rows[order].searchsorted(np.arange(height + 1))))
    chosen[contested] = min_weight_full_bipartite_matching(matrix, maximize=True)[1][rows] == columns
