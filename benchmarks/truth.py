"""Which labelled object each detection is of."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from transmot_ros.formats.scoring import MATCH_IOU, iou_matrix
from transmot_ros.formats.sequence import Sequence


def label_detections(sequence: Sequence) -> np.ndarray:
    """Each detection's row in the labels, or -1. Of two boxes on one object, the higher score is preferred."""
    detections, labels = sequence.detections, sequence.labels
    truth = np.full(len(detections.boxes), -1)
    for found, true in zip(sequence.rows_by_frame(detections), sequence.rows_by_frame(labels), strict=True):
        overlaps = iou_matrix(detections.boxes[found], labels.boxes[true])
        weights = (overlaps >= MATCH_IOU) * (overlaps + detections.scores[found, None] / 4)
        for row, column in zip(*linear_sum_assignment(weights, maximize=True), strict=True):
            if weights[row, column] and labels.scored[true][column]:
                truth[found.start + row] = true.start + column
    return truth
