"""Camera motion compensation: moving every tracklet with the camera."""

import math

import numpy as np

from transmot_ros.geometry.base import Geometry
from transmot_ros.geometry.neighbours import insert, neighbours, search_table
from transmot_ros.runtime.kernels import kernel, put
from transmot_ros.tracking.candidates import candidate_table
from transmot_ros.tracking.frame import FrameState
from transmot_ros.tracking.motion.box_shift import shift_of_boxes
from transmot_ros.tracking.motion.filters import filtered_box
from transmot_ros.tracking.motion.kalman import POSITION, VELOCITY
from transmot_ros.tracking.scores import CONFIDENT

UNKNOWN = np.zeros((0, 3))  # in place of a transform
MIN_GAIN = 0.08  # Estimate: a gain in mean IoU that the detector's noise seldom gives by chance.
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
def _brings_nearer(frame: FrameState, transform: np.ndarray) -> bool:
    """Whether the tracks that were just seen fit the detections clearly better with the transform than without."""
    geometry, tracklets, confident = frame.geometry, frame.tracklets, candidate_table(frame, CONFIDENT)
    boxes, fits, count = np.empty((len(tracklets), len(geometry.NUMBERS))), np.zeros(2), 0
    for tracklet in tracklets:
        put(boxes[count], tracklet.box)
        count += not tracklet.misses
    for is_moved in range(2):
        table = search_table(count)
        for row in range(count):
            if is_moved:
                _move(geometry, boxes[row], transform, math.hypot(transform[0, 0], transform[1, 0]))
            insert(table, row, geometry.bounds(boxes[row]), 0.0)
        for row, candidate_row in neighbours(table, confident, 1):
            fits[is_moved] += geometry.iou(boxes[row], frame.candidates[candidate_row].box)
    return fits[0] == 0 or fits[1] > fits[0] + MIN_GAIN * count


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
