"""The network's input and output: one frame's tracklet graphs, candidate graph and pairs, as edge lists."""

from typing import Any, NamedTuple

import numpy as np

T = 5  # states in a tracklet
SINK_WEIGHT = 0.5

# A node's columns. The flag's column of the linear embedding is the learned source or sink.
VIRTUAL = 0
RELATIVE = 1  # cues that do not depend on where in the image an object is
STATE_COLUMNS = RELATIVE + 36
CANDIDATE_COLUMNS = RELATIVE + 19
# The paper's columns follow, counted from the end, for a network that reads them.
VISUAL_WIDTH = 32
PAPER_COLUMNS = 4 + VISUAL_WIDTH
COORDINATES = -PAPER_COLUMNS  # x1 y1 x2 y2, from -1 to 1 across the view
VISUAL = -VISUAL_WIDTH

# A pair's columns.
REAL, TO_SOURCE, TO_SINK = 0, 1, 2
LIKENESS = 3  # three columns; see `Looks.evidence`
GEOMETRY = 6
PAIR_COLUMNS = 31
HISTORY_COLUMNS = 12


class Graphs(NamedTuple):
    """N tracklets and then the virtual source; M candidates and then the virtual sink. Arrays or tensors."""

    states: Any  # ((N+1)·T, columns), each tracklet's newest first
    observed: Any  # (N+1, T) 1, or 0 for a slot with no state yet
    state_senders: Any  # (E,) edges join overlapping states of one moment, and each state to itself
    state_receivers: Any  # (E,)
    state_weights: Any  # (E, 1) IoU
    candidates: Any  # (M+1, columns)
    candidate_senders: Any  # (F,)
    candidate_receivers: Any  # (F,)
    candidate_weights: Any  # (F, 1) IoU, or SINK_WEIGHT
    rows: Any  # (P,) each pair's candidate: the entries of the (M+1)×(N+1) matrix that are computed
    columns: Any  # (P,) and its tracklet
    pairs: Any  # (P, PAIR_COLUMNS) the candidate relative to the tracklet's prediction
    histories: Any  # (P, T·HISTORY_COLUMNS) the candidate relative to each past state


class Verdict(NamedTuple):
    """What the network says of each pair."""

    match: Any  # (P, 1) the assignment score, from 0 to 1
    presence: Any  # (P, 1) if the pair is chosen, the IoU that its box is expected to have with a real object
    trust: Any  # (P, 4) for each side of that box, the share that comes from the detection and not the prediction


def assignment_matrix(graphs: Graphs, values: np.ndarray) -> np.ndarray:
    """The paper's (M+1)×(N+1) view of one value for each pair. Pairs outside the gate are 0."""
    matrix = np.zeros((len(graphs.candidates), len(graphs.observed)), values.dtype)
    matrix[graphs.rows, graphs.columns] = values.ravel()
    return matrix
