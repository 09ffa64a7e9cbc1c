"""Building the network's input from what stage 1 left (fig. 2 and 3)."""

import numpy as np

from transmot_ros.model.graphs import (
    CANDIDATE_COLUMNS,
    HISTORY_COLUMNS,
    PAIR_COLUMNS,
    REAL,
    SINK_WEIGHT,
    STATE_COLUMNS,
    TO_SINK,
    TO_SOURCE,
    VIRTUAL,
    T,
)
from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.boxes import iou
from transmot_ros.tracking.candidates import CONFIDENT, NEIGHBOURS, is_open, remaining
from transmot_ros.tracking.features import conditions, describe_candidate, describe_pair, describe_states, measure_cover
from transmot_ros.tracking.gate import gate, is_waiting
from transmot_ros.tracking.neighbours import enter, neighbours, searchable
from transmot_ros.tracking.state import NOBODY, Record

Edges = tuple[np.ndarray, np.ndarray, np.ndarray]  # senders, receivers, weights


@kernel
def build_graphs(
    tracklets: np.ndarray,
    candidates: np.ndarray,
    scenes: np.ndarray,
    horizon: float,
    max_coast: float,
    paper_columns: int,
) -> tuple[np.ndarray, tuple]:
    """Links (P, 2): each pair's tracklet row and candidate row, or NOBODY if virtual. Then the arrays of `Graphs`."""
    scene = scenes[0]
    gated = gate(tracklets, candidates, scene, horizon)

    # A tracklet with no candidate near it is needed only while it is still being reported.
    needed = np.zeros(len(tracklets), np.bool_)
    for row, tracklet in enumerate(tracklets):
        needed[row] = tracklet.reported and is_waiting(tracklet, scene, min(horizon, max_coast))
    for row, _ in gated:
        needed[row] = True
    offered = np.zeros(len(candidates), np.bool_)
    for row, candidate in enumerate(candidates):
        offered[row] = is_open(candidate)
    (tracklet_rows, column_of), (candidate_rows, row_of) = _number(needed), _number(offered)

    links = np.full((len(gated) + len(candidate_rows) + len(tracklet_rows), 2), NOBODY)
    for pair, (row, candidate_row) in enumerate(gated):
        links[pair, 0], links[pair, 1] = row, candidate_row
    for place, candidate_row in enumerate(candidate_rows):
        links[len(gated) + place, 1] = candidate_row
    for place, row in enumerate(tracklet_rows):
        links[len(gated) + len(candidate_rows) + place, 0] = row

    return links, (
        _states(tracklets, tracklet_rows, candidates, scene, STATE_COLUMNS + paper_columns)
        + _tracklet_graphs(tracklets, tracklet_rows)
        + _candidate_graph(candidates, candidate_rows, scene, CANDIDATE_COLUMNS + paper_columns)
        + _pairs(tracklets, candidates, scene, links, column_of, row_of)
    )


@kernel
def _number(included: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The included rows, and each row's place among them. NOBODY, as an index, finds the virtual node's place."""
    rows, places, count = np.empty(len(included), np.int64), np.empty(len(included) + 1, np.int64), 0
    for row in range(len(included)):
        rows[count], places[row] = row, count
        count += included[row]
    places[NOBODY] = count
    return rows[:count], places


@kernel
def _states(tracklets: np.ndarray, rows: np.ndarray, candidates: np.ndarray, scene: Record, width: int) -> tuple:
    predicted, cover = searchable(len(rows)), np.zeros((len(rows), 3))
    for column, row in enumerate(rows):
        enter(predicted, column, tracklets[row].box, 0.0)
    for column, candidate_row in neighbours(predicted, remaining(candidates, CONFIDENT), NEIGHBOURS):
        measure_cover(cover[column], tracklets[rows[column]].box, candidates[candidate_row])

    states = np.zeros(((len(rows) + 1) * T, width), np.float32)
    observed = np.zeros((len(rows) + 1, T), np.float32)
    stream = conditions(scene)
    for column, row in enumerate(rows):
        describe_states(states[column * T :], tracklets[row], cover[column], scene, stream)
        for slot in range(tracklets[row].depth):
            observed[column, slot] = 1
    states[len(rows) * T, VIRTUAL] = observed[len(rows), 0] = 1
    return states, observed


@kernel
def _tracklet_graphs(tracklets: np.ndarray, rows: np.ndarray) -> Edges:
    edges, count = _self_loops((len(rows) + 1) * T, NEIGHBOURS + 1)
    for slot in range(T):
        boxes = searchable(len(rows))
        for column, row in enumerate(rows):
            if slot < tracklets[row].depth:
                enter(boxes, column, tracklets[row].past_boxes[slot], 0.0)
        for receiver, sender in neighbours(boxes, boxes, NEIGHBOURS + 1):
            same_moment = tracklets[rows[receiver]].past_stamps[slot] == tracklets[rows[sender]].past_stamps[slot]
            if sender != receiver and same_moment:
                count = _join(edges, count, sender * T + slot, receiver * T + slot, iou(boxes[sender], boxes[receiver]))
    return edges[0][:count], edges[1][:count], edges[2][:count]


@kernel
def _candidate_graph(candidates: np.ndarray, rows: np.ndarray, scene: Record, width: int) -> tuple:
    sink, stream = len(rows), conditions(scene)
    nodes = np.zeros((sink + 1, width), np.float32)
    nodes[sink, VIRTUAL] = 1
    edges, count = _self_loops(sink + 1, NEIGHBOURS + 3)
    boxes = searchable(sink)
    for node, row in enumerate(rows):
        describe_candidate(nodes[node], candidates[row], scene, stream)
        enter(boxes, node, candidates[row].box, 0.0)
        count = _join(edges, _join(edges, count, node, sink, SINK_WEIGHT), sink, node, SINK_WEIGHT)
    for receiver, sender in neighbours(boxes, boxes, NEIGHBOURS + 1):
        if sender != receiver:
            count = _join(edges, count, sender, receiver, iou(boxes[sender], boxes[receiver]))
    return nodes, edges[0][:count], edges[1][:count], edges[2][:count]


@kernel
def _self_loops(nodes: int, more_each: int) -> tuple[Edges, int]:
    """An edge from each node to itself, with room for more."""
    room = nodes * (1 + more_each)
    edges = np.empty(room, np.int64), np.empty(room, np.int64), np.empty((room, 1), np.float32)
    for node in range(nodes):
        _join(edges, node, node, node, 1.0)
    return edges, nodes


@kernel
def _join(edges: Edges, count: int, sender: int, receiver: int, weight: float) -> int:
    edges[0][count], edges[1][count], edges[2][count, 0] = sender, receiver, weight
    return count + 1


@kernel
def _pairs(
    tracklets: np.ndarray,
    candidates: np.ndarray,
    scene: Record,
    links: np.ndarray,
    column_of: np.ndarray,
    row_of: np.ndarray,
) -> tuple:
    rows, columns = np.empty(len(links), np.int64), np.empty(len(links), np.int64)
    pairs = np.zeros((len(links), PAIR_COLUMNS), np.float32)
    histories = np.zeros((len(links), T * HISTORY_COLUMNS), np.float32)
    for pair, (row, candidate_row) in enumerate(links):
        rows[pair], columns[pair] = row_of[candidate_row], column_of[row]
        kind = TO_SOURCE if row == NOBODY else TO_SINK if candidate_row == NOBODY else REAL
        pairs[pair, kind] = 1
        if kind == REAL:
            describe_pair(pairs[pair], histories[pair], tracklets[row], candidates[candidate_row], scene)
    return rows, columns, pairs, histories
