"""The paper's visual feature on each node (§5.1). Only a network that reads it pays for keeping it."""

import numpy as np

from transmot_ros.model.config import Columns
from transmot_ros.model.graphs import VISUAL, Graphs
from transmot_ros.tracking.frame import FrameState
from transmot_ros.tracking.graphs.gate import Links, split_links

GAIN = 2.0  # Estimate: it brings a unit vector's numbers near the range of the other columns.


class VisualFeatures:
    """The embedding of each candidate that some tracklet remembers, found by the candidate's serial."""

    def __init__(self, columns: Columns) -> None:
        self._state_places = [columns.states.index(name) for name in VISUAL]
        self._candidate_places = [columns.candidates.index(name) for name in VISUAL]
        self._serials = np.zeros(0, np.int64)  # rising
        self._features = np.zeros((0, len(VISUAL)), np.float32)

    def add(self, frame: FrameState, views: np.ndarray) -> None:
        """Keep this frame's embeddings, and forget those that no tracklet remembers."""
        fresh = _folded(views) if len(views) else np.zeros((len(frame.candidates), len(VISUAL)), np.float32)
        kept = np.isin(self._serials, frame.tracklets["history"]["serial"])
        self._serials = np.concatenate([self._serials[kept], frame.candidates["serial"]])
        self._features = np.concatenate([self._features[kept], fresh])

    def fill(self, graphs: Graphs, frame: FrameState, links: Links) -> None:
        """Write the nodes' columns."""
        _, candidate_rows, tracklet_rows = split_links(links)
        graphs.candidates[:-1, self._candidate_places] = self._of(frame.candidates["serial"][candidate_rows])
        states, serials = np.flatnonzero(graphs.observed[:-1]), frame.tracklets["history"]["serial"][tracklet_rows]
        graphs.states[states[:, None], self._state_places] = self._of(serials.ravel()[states])

    def _of(self, serials: np.ndarray) -> np.ndarray:
        return self._features[self._serials.searchsorted(serials)]


def _folded(views: np.ndarray) -> np.ndarray:
    """Embeddings of any width, cut into pieces of the network's width and summed."""
    padded = np.pad(views, ((0, 0), (0, -views.shape[1] % len(VISUAL))))
    return GAIN * padded.reshape(len(views), -1, len(VISUAL)).sum(axis=1)
