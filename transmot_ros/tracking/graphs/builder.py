"""Building the network's input from what stage 1 left (fig. 2 and 3)."""

import numpy as np

from transmot_ros.geometry.base import Geometry
from transmot_ros.geometry.neighbours import insert, neighbours, search_table
from transmot_ros.model.config import Columns
from transmot_ros.model.graphs import REAL, SINK_WEIGHT, TO_SINK, TO_SOURCE, VIRTUAL, VISUAL, Graphs, T
from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.candidates import MAX_NEIGHBOURS, candidate_table
from transmot_ros.tracking.frame import FrameState
from transmot_ros.tracking.graphs.features import (
    describe_candidate,
    describe_depth,
    describe_history,
    describe_pair,
    describe_placement,
    describe_state,
    describe_stream,
    describe_tracklet,
    measure_occlusion,
)
from transmot_ros.tracking.graphs.gate import VIRTUAL_ROW, Links, split_links
from transmot_ros.tracking.graphs.schema import places_of, record_type
from transmot_ros.tracking.graphs.visual import VisualFeatures
from transmot_ros.tracking.identity.gallery import RECENT, Embeddings
from transmot_ros.tracking.identity.similarity import cosine, has_appearance, judge_cosine
from transmot_ros.tracking.scores import CONFIDENT

Edges = tuple[np.ndarray, np.ndarray, np.ndarray]  # senders, receivers, weights


class GraphBuilder:
    """Builds graphs with the columns that one network reads."""

    def __init__(self, geometry: Geometry, columns: Columns) -> None:
        self._scratch = np.zeros(1, record_type(geometry))
        self._places = places_of(columns, geometry)
        self._visual = VisualFeatures(columns) if VISUAL[0] in columns.states else None

    def build(self, frame: FrameState, links: Links, embeddings: Embeddings) -> Graphs | None:
        """Call it in every frame. There are no graphs without links."""
        if self._visual:
            self._visual.add(frame, embeddings.views)
        if not len(links):
            return None
        graphs = Graphs(*_build(frame, links, embeddings, self._scratch, *self._places))
        if self._visual:
            self._visual.fill(graphs, frame, links)
        return graphs


@kernel
def _build(
    frame: FrameState,
    links: Links,
    embeddings: Embeddings,
    scratch: np.ndarray,
    state_places: np.ndarray,
    candidate_places: np.ndarray,
    pair_places: np.ndarray,
    history_places: np.ndarray,
) -> tuple:
    """Each row is described in `scratch`, which has every column, and those at its `places` are copied out."""
    real_pairs, candidate_rows, tracklet_rows = split_links(links)
    tracklet_nodes = _nodes(tracklet_rows, len(frame.tracklets))
    candidate_nodes = _nodes(candidate_rows, len(frame.candidates))
    matrix_rows, matrix_columns = np.empty(len(links), np.int64), np.empty(len(links), np.int64)
    for pair, (row, candidate_row) in enumerate(links):
        matrix_rows[pair], matrix_columns[pair] = candidate_nodes[candidate_row], tracklet_nodes[row]

    return (
        *_states(frame, tracklet_rows, scratch, state_places),
        *_tracklet_edges(frame, tracklet_rows),
        _candidates(frame, candidate_rows, scratch, candidate_places),
        *_candidate_edges(frame, candidate_rows),
        matrix_rows,
        matrix_columns,
        _pairs(frame, embeddings, links, scratch, pair_places),
        _histories(frame, real_pairs, len(links), scratch, history_places),
    )


@kernel
def _nodes(rows: np.ndarray, count: int) -> np.ndarray:
    """The node of each of `count` rows. One more, which VIRTUAL_ROW finds as an index, has the virtual node."""
    nodes = np.full(count + 1, len(rows))
    for node, row in enumerate(rows):
        nodes[row] = node
    return nodes


@kernel
def _select(matrix: np.ndarray, row: int, values: np.ndarray, places: np.ndarray) -> None:
    """Copy the columns that the network reads from a scratch row's `values`."""
    for column in range(len(places)):
        matrix[np.uint32(row), np.uint32(column)] = values[places[column]]  # Unsigned indices are quicker.


@kernel
def _states(
    frame: FrameState, rows: np.ndarray, scratch: np.ndarray, places: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    geometry, tracklets, stats = frame.geometry, frame.tracklets, frame.stream_stats[0]
    predicted, occlusion = search_table(len(rows)), np.zeros((len(rows), 3))
    for node, row in enumerate(rows):
        insert(predicted, node, geometry.bounds(tracklets[row].box), 0.0)
    for node, candidate_row in neighbours(predicted, candidate_table(frame, CONFIDENT), MAX_NEIGHBOURS):
        measure_occlusion(occlusion[node], geometry, tracklets[rows[node]].box, frame.candidates[candidate_row].box)

    states = np.zeros(((len(rows) + 1) * T, len(places)), np.float32)
    observed = np.zeros((len(rows) + 1, T), np.float32)
    columns, values = scratch[0].states, scratch.view(np.float32)
    describe_stream(columns.stream, stats)
    for node, row in enumerate(rows):
        tracklet = tracklets[row]
        describe_tracklet(columns.tracklet, geometry, tracklet, occlusion[node], stats)
        describe_placement(columns.placement, geometry, tracklet.box, stats)
        for slot in range(tracklet.history_length):
            describe_state(columns, geometry, tracklet, slot, stats)
            _select(states, node * T + slot, values, places)
            observed[node, slot] = 1
    states[len(rows) * T, VIRTUAL] = observed[len(rows), 0] = 1
    return states, observed


@kernel
def _candidates(frame: FrameState, rows: np.ndarray, scratch: np.ndarray, places: np.ndarray) -> np.ndarray:
    nodes, stats = np.zeros((len(rows) + 1, len(places)), np.float32), frame.stream_stats[0]
    columns, values = scratch[0].candidates, scratch.view(np.float32)
    describe_stream(columns.stream, stats)
    for node, row in enumerate(rows):
        describe_candidate(columns, frame.geometry, frame.candidates[row], stats)
        _select(nodes, node, values, places)
    nodes[len(rows), VIRTUAL] = 1
    return nodes


@kernel
def _pairs(
    frame: FrameState, embeddings: Embeddings, links: Links, scratch: np.ndarray, places: np.ndarray
) -> np.ndarray:
    pairs = np.zeros((len(links), len(places)), np.float32)
    columns, values = scratch[0].pairs, scratch.view(np.float32)
    (galleries, views, cosine_stats), appearance = embeddings, columns.appearance
    for pair, (row, candidate_row) in enumerate(links):
        kind = TO_SOURCE if row == VIRTUAL_ROW else TO_SINK if candidate_row == VIRTUAL_ROW else REAL
        if kind == REAL:
            tracklet = frame.tracklets[row]
            is_compared = len(views) and has_appearance(tracklet)
            value = cosine(galleries[tracklet.gallery, RECENT], views[candidate_row]) if is_compared else 0.0
            appearance.separability, appearance.similarity, appearance.log_odds = judge_cosine(cosine_stats, value)
            describe_pair(columns, frame.geometry, tracklet, frame.candidates[candidate_row])
            describe_depth(columns.depth, tracklet, frame.candidates[candidate_row], frame.stream_stats[0])
            _select(pairs, pair, values, places)
        pairs[pair, kind] = 1
    return pairs


@kernel
def _histories(
    frame: FrameState, real_pairs: np.ndarray, all_pairs: int, scratch: np.ndarray, places: np.ndarray
) -> np.ndarray:
    histories = np.zeros((all_pairs * T, len(places)), np.float32)
    columns, values = scratch[0].histories, scratch.view(np.float32)
    for pair, (row, candidate_row) in enumerate(real_pairs):
        tracklet, candidate = frame.tracklets[row], frame.candidates[candidate_row]
        for slot in range(tracklet.history_length):
            describe_history(columns, frame.geometry, tracklet, slot, candidate)
            _select(histories, pair * T + slot, values, places)
    return histories.reshape(all_pairs, T * len(places))


@kernel
def _tracklet_edges(frame: FrameState, rows: np.ndarray) -> Edges:
    """In each slot, edges join the overlapping states of one moment."""
    geometry, tracklets = frame.geometry, frame.tracklets
    edges, count = _self_loops((len(rows) + 1) * T, MAX_NEIGHBOURS + 1)
    for slot in range(T):
        table = search_table(len(rows))
        for node, row in enumerate(rows):
            if slot < tracklets[row].history_length:
                insert(table, node, geometry.bounds(tracklets[row].history[slot].box), 0.0)
        for receiver, sender in neighbours(table, table, MAX_NEIGHBOURS + 1):
            state, other = tracklets[rows[receiver]].history[slot], tracklets[rows[sender]].history[slot]
            if sender != receiver and state.stamp == other.stamp:
                iou = geometry.iou(other.box, state.box)
                count = _add_edge(edges, count, sender * T + slot, receiver * T + slot, iou)
    return edges[0][:count], edges[1][:count], edges[2][:count]


@kernel
def _candidate_edges(frame: FrameState, rows: np.ndarray) -> Edges:
    """Edges join overlapping candidates, and the sink to each of them."""
    geometry, candidates, sink = frame.geometry, frame.candidates, len(rows)
    edges, count = _self_loops(sink + 1, MAX_NEIGHBOURS + 3)
    table = search_table(sink)
    for node, row in enumerate(rows):
        insert(table, node, geometry.bounds(candidates[row].box), 0.0)
        count = _add_edge(edges, count, node, sink, SINK_WEIGHT)
        count = _add_edge(edges, count, sink, node, SINK_WEIGHT)
    for receiver, sender in neighbours(table, table, MAX_NEIGHBOURS + 1):
        if sender != receiver:
            iou = geometry.iou(candidates[rows[sender]].box, candidates[rows[receiver]].box)
            count = _add_edge(edges, count, sender, receiver, iou)
    return edges[0][:count], edges[1][:count], edges[2][:count]


@kernel
def _self_loops(nodes: int, more_each: int) -> tuple[Edges, int]:
    """An edge from each node to itself, in arrays that can hold `more_each` more for each node."""
    capacity = nodes * (1 + more_each)
    edges = np.empty(capacity, np.int64), np.empty(capacity, np.int64), np.empty((capacity, 1), np.float32)
    for node in range(nodes):
        _add_edge(edges, node, node, node, 1.0)
    return edges, nodes


@kernel
def _add_edge(edges: Edges, count: int, sender: int, receiver: int, weight: float) -> int:
    edges[0][count], edges[1][count], edges[2][count, 0] = sender, receiver, weight
    return count + 1
