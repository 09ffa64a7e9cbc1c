"""Camera motion compensation: moving every tracklet with the camera."""

import math

import numpy as np

from transmot_ros.geometry.base import Geometry
from transmot_ros.geometry.neighbours import insert, neighbours, search_table
from transmot_ros.runtime.kernels import kernel, put
from transmot_ros.tracking.candidates import are_turned, candidate_table
from transmot_ros.tracking.frame import FrameState
from transmot_ros.tracking.motion.box_shift import shift_of_boxes
from transmot_ros.tracking.motion.filters import filtered_box
from transmot_ros.tracking.motion.kalman import POSITION, VELOCITY
from transmot_ros.tracking.scores import CONFIDENT

UNKNOWN = np.zeros((0, 3))  # in place of a transform
MIN_GAIN = 0.08  # Estimate: a gain in mean IoU that the detector's noise seldom gives by chance.
FIT_RATE = 0.05  # Estimate: the usual mean IoU follows the last 20 frames.
POOR_FIT = 0.6  # Estimate: a detector's noise alone seldom brings it below this.
SMOOTHING = 0.2  # Estimate: seconds over which the camera's part of a velocity is averaged, to even out shake.


@kernel
def compensate_camera_motion(frame: FrameState, transform: np.ndarray) -> None:
    """Move the tracklets by a (2, 3) similarity transform, or if that does not help by the shift that the boxes show.

    The background's motion is not the objects' where they are much nearer, or travel with the camera.
    """
    if not (len(transform) and _brings_nearer(frame, transform)):
        transform = np.zeros((2, 3))
        transform[0, 0] = transform[1, 1] = 1.0
        transform[0, 2], transform[1, 2] = shift_of_boxes(frame)
        # The nearest bounds may be those of a neighbour if boxes are turned, and the shift then that toward it.
        if are_turned(frame.candidates) and _mean_fit(frame, transform) < _mean_fit(frame, transform[:0]):
            transform[0, 2] = transform[1, 2] = 0.0
    geometry, step = frame.geometry, frame.stream_stats[0].step
    zoom = math.hypot(transform[0, 0], transform[1, 0])
    growth = math.log(zoom)
    for tracklet in frame.tracklets:
        before = tracklet.filter[0, POSITION], tracklet.filter[1, POSITION]
        for axes in (tracklet.filter, tracklet.steady_filter):
            axes[0, POSITION], axes[1, POSITION] = _map(transform, axes[0, POSITION], axes[1, POSITION], 1.0)
            axes[0, VELOCITY], axes[1, VELOCITY] = _map(transform, axes[0, VELOCITY], axes[1, VELOCITY], 0.0)
            for axis in geometry.SIZE_AXES:
                axes[axis, POSITION] += growth
        for axis in range(2):
            shift = tracklet.filter[axis, POSITION] - before[axis]
            tracklet.camera_shift[axis] += shift
            tracklet.camera_velocity[axis] += (shift - step * tracklet.camera_velocity[axis]) / (step + SMOOTHING)
        put(tracklet.origin, _map(transform, tracklet.origin[0], tracklet.origin[1], 1.0))
        put(tracklet.box, filtered_box(geometry, tracklet.filter))
        for slot in range(tracklet.history_length):
            _move(geometry, tracklet.history[slot].box, transform, zoom)
        _move(geometry, tracklet.shown, transform, zoom)


@kernel
def may_have_moved(frame: FrameState) -> bool:
    """Whether the tracks fit the detections so much worse than usual that a transform from the images could help."""
    stats, fit = frame.stream_stats[0], _mean_fit(frame, np.empty((0, 3)))
    if fit:
        stats.usual_fit += FIT_RATE * (fit - stats.usual_fit)
    return fit < max(stats.usual_fit - MIN_GAIN, POOR_FIT)


@kernel
def _brings_nearer(frame: FrameState, transform: np.ndarray) -> bool:
    """Whether the tracks fit the detections clearly better with the transform than without."""
    stats, without, moved = frame.stream_stats[0], _mean_fit(frame, transform[:0]), _mean_fit(frame, transform)
    if moved > without + MIN_GAIN:
        stats.usual_fit = max(stats.usual_fit, moved)
    return without == 0 or moved > without + MIN_GAIN


@kernel
def _mean_fit(frame: FrameState, transform: np.ndarray) -> float:
    """The mean IoU of the tracks that were just seen, moved by the transform, with their nearest detections."""
    geometry, tracklets = frame.geometry, frame.tracklets
    boxes, table, count, total = np.empty((len(tracklets), len(geometry.NUMBERS))), search_table(len(tracklets)), 0, 0.0
    for tracklet in tracklets:
        if not tracklet.misses:
            put(boxes[count], tracklet.box)
            if len(transform):
                _move(geometry, boxes[count], transform, math.hypot(transform[0, 0], transform[1, 0]))
            insert(table, count, geometry.bounds(boxes[count]), 0.0)
            count += 1
    for row, candidate_row in neighbours(table, candidate_table(frame, CONFIDENT), 1):
        total += geometry.iou(boxes[row], frame.candidates[candidate_row].box)
    return total / max(count, 1)


@kernel
def _move(geometry: Geometry, box: np.ndarray, transform: np.ndarray, zoom: float) -> None:
    x, y = _map(transform, geometry.centre(box)[0], geometry.centre(box)[1], 1.0)
    put(box, geometry.recentred(box, x, y, zoom))


@kernel
def _map(transform: np.ndarray, x: float, y: float, w: float) -> tuple[float, float]:
    """Homogeneous coordinates: `w` is 1 for a point and 0 for a velocity."""
    return (
        transform[0, 0] * x + transform[0, 1] * y + transform[0, 2] * w,
        transform[1, 0] * x + transform[1, 1] * y + transform[1, 2] * w,
    )
