"""Tracklets as the arrays of `Tracks`."""

import numpy as np

from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.motion import velocity
from transmot_ros.tracking.tracklets import unseen


@kernel
def report(tracklets: np.ndarray, scenes: np.ndarray, reported: bool, ahead: float) -> tuple:
    """The tracks that were reported in the latest frame, or else the occluded, carried `ahead` seconds on."""
    rows, count = np.empty(len(tracklets), np.int64), 0
    for row, tracklet in enumerate(tracklets):
        rows[count] = row
        count += tracklet.id != 0 and tracklet.reported == reported

    ids, labels, index, stages = np.empty((4, count), np.int64)
    scores, ages, waits = np.empty((3, count))
    boxes, velocities = np.empty((count, 4)), np.empty((count, 2))
    for place, row in enumerate(rows[:count]):
        tracklet = tracklets[row]
        ids[place], labels[place], scores[place] = tracklet.id, tracklet.labels[0], tracklet.score
        index[place], stages[place] = tracklet.index, tracklet.stage
        ages[place] = scenes[0].stamp + ahead - tracklet.born
        waits[place] = unseen(tracklet, scenes[0]) + ahead
        for axis in range(2):
            velocities[place, axis] = velocity(tracklet)[axis] + tracklet.drift[axis]
        for side in range(4):
            boxes[place, side] = tracklet.box[side] + ahead * velocities[place, side % 2]
    return ids, boxes, scores, labels, velocities, index, stages, ages, waits
