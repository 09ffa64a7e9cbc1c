import numpy as np
import pytest

from transmot_ros.geometry.rectangle import RECTANGLE
from transmot_ros.model.config import PRESETS
from transmot_ros.tracking.cascade import Cascade
from transmot_ros.tracking.detections import Detections, read_depths, read_embeddings, with_angles
from transmot_ros.tracking.frame_inputs import FrameInputs
from transmot_ros.tracking.graphs.schema import with_columns
from transmot_ros.tracking.settings import Settings


class Bare:
    """A cascade that matches by IoU, so that no weights decide the result. It keeps the graphs that it builds."""

    def __init__(self, config=None, preset="default", **settings):
        self.cascade = Cascade(RECTANGLE, config or with_columns(PRESETS[preset], RECTANGLE), None)
        self.settings, self.graphs = Settings(**settings), []
        self.cascade.scorer.observer = lambda frame, links, graphs: graphs and self.graphs.append(graphs)

    def step(self, stamp, boxes, scores=None, classes=None, embeddings=None, depths=None):
        """The frame's events, as tuples."""
        boxes = with_angles(np.reshape(boxes, (-1, 4)))
        scores = np.ones(len(boxes), np.float32) if scores is None else np.array(scores, np.float32)
        classes = np.zeros(len(boxes), int) if classes is None else classes
        detections = Detections(
            boxes, scores, classes, read_embeddings(embeddings, len(boxes)), read_depths(depths, len(boxes))
        )
        return list(map(tuple, self.cascade.step(detections, float(stamp), FrameInputs(), self.settings).tolist()))


@pytest.fixture(scope="session")
def bare():
    return Bare
