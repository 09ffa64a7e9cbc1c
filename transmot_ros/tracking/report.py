"""Tracklets as the arrays of `Tracks`."""

import numpy as np

from transmot_ros.geometry.base import Geometry
from transmot_ros.geometry.plane import wrapped
from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.history import front_of, given_unseen
from transmot_ros.tracking.motion.filters import velocity


@kernel
def report(geometry: Geometry, tracklets: np.ndarray, stream_stats: np.ndarray, reported: bool, ahead: float) -> tuple:
    """The tracks that were reported in the latest frame, or else the occluded, carried `ahead` seconds on."""
    rows, count = np.empty(len(tracklets), np.int64), 0
    for row, tracklet in enumerate(tracklets):
        rows[count] = row
        count += tracklet.id != 0 and tracklet.reported == reported

    ids, labels, index, stages = np.empty((4, count), np.int64)
    scores, ages, waits, confidences, angles = np.empty((5, count))
    boxes, velocities = np.empty((count, geometry.GIVEN)), np.empty((count, geometry.DIMENSIONS))
    stats, offset = stream_stats[0], np.empty(geometry.DIMENSIONS)
    for place, row in enumerate(rows[:count]):
        tracklet, latest = tracklets[row], tracklets[row].history[0]
        ids[place], labels[place], scores[place] = tracklet.id, tracklet.labels[0], latest.score
        index[place], stages[place] = -1 if tracklet.misses else latest.index, tracklet.stage
        ages[place], waits[place] = stats.given_stamp + ahead - tracklet.born, given_unseen(tracklet, stats) + ahead
        confidences[place] = tracklet.match_confidence
        for axis in range(geometry.DIMENSIONS):
            velocities[place, axis] = (velocity(tracklet, axis) + tracklet.camera_velocity[axis]) / stats.slowness
            offset[axis] = ahead * velocities[place, axis]
        box = geometry.quarter_turned(geometry.shifted(tracklet.shown, offset), front_of(tracklet))
        angles[place] = wrapped(box[-1])
        for number in range(geometry.GIVEN):
            boxes[place, number] = box[number] if number < len(box) - 1 else angles[place]
    return ids, boxes, scores, labels, velocities, index, stages, ages, waits, confidences, angles
