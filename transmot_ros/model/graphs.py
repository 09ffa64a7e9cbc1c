"""The network's input and output: one frame's tracklet graphs, candidate graph and pairs, as edge lists."""

from typing import Any, NamedTuple

T = 5  # Paper: the states in a tracklet.
SINK_WEIGHT = 0.5  # Paper: the weight of the edges between the sink and every candidate.

# The columns that the network itself knows. `tracking/graphs/schema.py` names all the others.
NODE_KINDS = ("is_virtual",)  # Every node starts with this. Its column of the embedding is the learned source or sink.
VIRTUAL = 0
PAIR_KINDS = ("is_real", "to_source", "to_sink")  # Every pair starts with these.
REAL, TO_SOURCE, TO_SINK = range(3)
COORDINATES = tuple(f"coordinates.{side}" for side in ("left", "top", "right", "bottom"))
VISUAL = tuple(f"visual_{number}" for number in range(32))  # Budget: any embedding is folded to this width.
UNUSED = "unused"  # always 0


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
    rows: Any  # (P,) each pair's candidate: its row in the paper's (M+1)×(N+1) assignment matrix
    columns: Any  # (P,) each pair's tracklet: its column there
    pairs: Any  # (P, columns) the candidate relative to the tracklet's prediction
    histories: Any  # (P, T·columns) the candidate relative to each past state


class PairScores(NamedTuple):
    """What the network says of each pair."""

    match: Any  # (P, 1) the assignment score, from 0 to 1
    predicted_iou: Any  # (P, 1) if the pair is chosen, the IoU that its box is expected to have with a real object
    box_gain: Any  # (P, numbers) for each number of that box, the share to take from the detection, like a Kalman gain
