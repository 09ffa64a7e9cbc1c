"""The definition of each column that `schema.py` names.

Apart from the paper's coordinates, lengths are relative to the size of a box, and directions to its sides. The factors
and offsets only bring each column to roughly ±3, where a network learns best.
"""

import math

import numpy as np

from transmot_ros.geometry.base import Box, Geometry, squash
from transmot_ros.geometry.plane import turn
from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.clock import usual_step
from transmot_ros.tracking.history import unseen
from transmot_ros.tracking.motion.depth import STRAY, compare_depth
from transmot_ros.tracking.motion.filters import deviation, filtered_box, own_velocity, speed, velocity
from transmot_ros.tracking.state import Record

MIN_STEP = 0.005  # Bound: seconds between frames at 200 Hz. Shorter steps count as this, so that speeds stay finite.
STEP_NOISE = 0.1  # Estimate: a step shorter than this many box sizes is mostly the detector's noise.


@kernel
def describe_stream(row: Record, stats: Record) -> None:
    """What kind of stream this is: its rate, its age, and how well its detector and the filter do."""
    row.step = math.log(max(stats.step, MIN_STEP) * 15) if stats.frames > 1 else 0.0
    row.newness = 2 / stats.frames
    row.mean_score = 4 * (stats.mean_score - 0.8)
    row.innovation = squash(2 * stats.innovation) - 1
    row.miss_rate = squash(8 * stats.miss_rate)
    row.low_score = squash(2 * stats.low_score / max(stats.top_score, stats.low_score, 0.01)) - 1.5
    row.weak_share = squash(6 * stats.weak_share) - 1
    row.boxes = math.log(min(stats.boxes, 60.0) + 1) - 2


@kernel
def describe_candidate(row: Record, geometry: Geometry, candidate: Record, stats: Record) -> None:
    score = float(candidate.normalized_score)
    row.score = 4 * score - 2
    row.score_rank = 4 * candidate.score_rank - 2
    row.score_deficit = squash(4 * (1 - score)) - 1
    row.score_above_mean = squash(4 * (score - stats.mean_score))
    row.score_range = 2 * (stats.top_score - stats.low_score) - 1
    row.top_score = 2 * stats.top_score - 2
    row.confidence = 4 * candidate.confidence - 2
    row.certainty = -math.log(1.002 - candidate.confidence) / 2 - 1  # It spreads out scores that bunch near 1.
    row.class_score = 4 * candidate.class_score - 2
    row.other_class_iou = 2 * candidate.other_class_iou**2
    row.other_class_confidence = 2 * candidate.other_class_confidence * candidate.other_class_iou
    row.covered = 2 * candidate.covered
    row.hidden = 2 * candidate.hidden
    row.duplicate_iou = 2 * candidate.duplicate_iou
    row.matched_iou = 2 * candidate.matched_iou
    row.inside_matched = 2 * candidate.inside_matched
    describe_placement(row.placement, geometry, candidate.box, stats)
    _describe_coordinates(row.coordinates, geometry, candidate.box, stats)


@kernel
def describe_tracklet(row: Record, geometry: Geometry, tracklet: Record, occlusion: np.ndarray, stats: Record) -> None:
    """The columns that all of a tracklet's states share. `occlusion` is from `measure_occlusion`."""
    size, size_innovation = geometry.units(tracklet.box), np.float32(0)
    for axis in geometry.SIZE_AXES:
        size_innovation += tracklet.innovation[axis]
    row.is_tentative = 2.0 * (tracklet.id == 0)
    row.hits = math.log(min(tracklet.hits, 100)) / 2 - 1
    row.hit_streak = math.log(min(tracklet.hit_streak, 30) + 1) / 2
    row.misses = squash(tracklet.misses / 4) / 2
    row.unseen = squash(unseen(tracklet, stats))
    row.velocity_x = squash(own_velocity(tracklet)[0] / size[0] / 4)
    row.velocity_y = squash(own_velocity(tracklet)[1] / size[1])
    row.innovation_x = squash(4.0 * tracklet.innovation[0]) - 1
    row.innovation_size = squash(4.0 * float(size_innovation)) - 1
    row.speed = (
        math.log(min(speed(tracklet) * usual_step(stats) / geometry.mean_side(tracklet.box), 20.0) + 0.01) / 2 + 1
    )
    row.innovation_y = squash(6.0 * tracklet.innovation[1]) - 1
    row.persistence = 4 * tracklet.persistence
    row.mean_score = 4.0 * tracklet.mean_score - 3
    row.occluder_iou, row.covered, row.hidden = 2 * occlusion[0], 2 * occlusion[1], 2 * occlusion[2]
    geometry.describe_offsets(row.steady, filtered_box(geometry, tracklet.steady_filter), tracklet.box)


@kernel
def measure_occlusion(occlusion: np.ndarray, geometry: Geometry, predicted: Box, detected: Box) -> None:
    """Raise `occlusion` to how a detection hides a predicted box: their IoU, the share inside, the share behind it."""
    inside = geometry.share_inside(predicted, detected)
    occlusion[0], occlusion[1] = max(occlusion[0], geometry.iou(predicted, detected)), max(occlusion[1], inside)
    if geometry.is_in_front(detected, predicted):
        occlusion[2] = max(occlusion[2], inside)


@kernel
def describe_state(row: Record, geometry: Geometry, tracklet: Record, slot: int, stats: Record) -> None:
    """One of a tracklet's past detections."""
    state = tracklet.history[slot]
    row.age = math.log(stats.stamp - state.stamp + 0.02) + 1
    row.score = 4.0 * state.normalized_score - 3
    row.score_rank = 4.0 * state.score_rank - 3
    row.confidence = 4.0 * state.confidence - 3
    row.covered = 2.0 * state.covered
    row.hidden = 2.0 * state.hidden
    row.similarity = state.similarity
    row.is_newest = 2.0 * (slot == 0)
    geometry.describe_offsets(row.offset, state.box, tracklet.box)
    _describe_coordinates(row.coordinates, geometry, state.box, stats)


@kernel
def describe_placement(row: Record, geometry: Geometry, box: Box, stats: Record) -> None:
    """The box's shape, and how far it is from the sides and from the top or bottom of the view."""
    (left, top, right, bottom), view = geometry.bounds(box), stats.extent
    width, height = geometry.size(box)[0], geometry.height(box)
    row.aspect = 2 * (height - width) / (height + width)
    row.side_gap = squash(max(min(left - view[0], view[2] - right) / (right - left), -9.0)) / 2
    row.end_gap = squash(max(min(top - view[1], view[3] - bottom) / (bottom - top), -9.0)) / 2


@kernel
def describe_pair(row: Record, geometry: Geometry, tracklet: Record, candidate: Record) -> None:
    """The candidate beside the predictions of both filters."""
    box, predicted, innovation = geometry.aligned(candidate.box, tracklet.box), tracklet.box, tracklet.innovation
    size, height_ratio = geometry.units(predicted), geometry.height(box) / geometry.height(predicted)
    (x, y), (left, _, right, _) = geometry.offset(box, predicted), geometry.side_offsets(box, predicted)
    error_x, error_y = abs(x), abs(y)
    row.left, row.right = squash(left / size[0]), squash(right / size[0])
    row.mahalanobis_x = squash(error_x / deviation(tracklet, 0) / 4)
    row.mahalanobis_y = squash(error_y / deviation(tracklet, 1) / 4)
    row.relative_error_x = squash(error_x / size[0] / (innovation[0] + 0.02) / 8)
    row.relative_error_y = squash(error_y / size[1] / (innovation[1] + 0.01) / 8)
    row.relative_error_height = squash(abs(height_ratio - 1) / (innovation[geometry.SIZE_AXES[-1]] + 0.01) / 8)
    row.deviation_x = squash(deviation(tracklet, 0) / size[0]) - 1
    row.class_differs = 2.0 * (candidate.label != tracklet.labels[0])
    row.score_change = squash(2.0 * (candidate.normalized_score - tracklet.history[0].normalized_score))
    row.is_tentative = 2.0 * (tracklet.id == 0)
    _describe_step(row, geometry, tracklet, candidate)
    _compare(row.prediction, geometry, box, predicted)
    _compare(row.steady, geometry, box, filtered_box(geometry, tracklet.steady_filter))


@kernel
def describe_depth(row: Record, tracklet: Record, candidate: Record, stats: Record) -> None:
    """All of these are 0 without depth. A depth that is too near may be an occluder's."""
    trust, gap, deviations = compare_depth(tracklet, candidate, stats)
    stray = trust * deviations**4 / (deviations**4 + (STRAY - 1) ** 4)
    row.agreement = 2 * trust / (1 + deviations**2 / 2)
    row.nearer, row.further = 2 * stray * (gap < 0), 2 * stray * (gap > 0)
    row.nearer_if_covered = row.nearer * min(2 * candidate.covered, 1.0)
    row.sure_gap = 2 * trust * stray * min(2 * abs(gap), 1.0)


@kernel
def _describe_step(row: Record, geometry: Geometry, tracklet: Record, candidate: Record) -> None:
    """The step from the last detection beside the one expected, which tells a bounce from another object."""
    last, side = tracklet.history[0], geometry.mean_side(tracklet.box)
    x = (geometry.centre(candidate.box)[0] - geometry.centre(last.box)[0]) / side
    y = (geometry.centre(candidate.box)[1] - geometry.centre(last.box)[1]) / side
    seconds = candidate.stamp - last.stamp
    expected_x, expected_y = velocity(tracklet, 0) * seconds / side, velocity(tracklet, 1) * seconds / side
    length, expected = (x**2 + y**2) ** 0.5 + STEP_NOISE, (expected_x**2 + expected_y**2) ** 0.5 + STEP_NOISE
    row.distance = math.log(min(length, 50.0))
    row.speed_ratio = squash(math.log(length / expected) / 2)
    row.heading = 2 * (x * expected_x + y * expected_y) / (length * expected)


@kernel
def describe_history(row: Record, geometry: Geometry, tracklet: Record, slot: int, candidate: Record) -> None:
    """The candidate beside one past state, both as that was and carried on at the tracklet's velocity."""
    state, size = tracklet.history[slot], geometry.units(tracklet.box)
    box, age = geometry.aligned(candidate.box, tracklet.box), max(candidate.stamp - state.stamp, MIN_STEP)
    centre, past = geometry.centre(box), geometry.centre(state.box)
    x, y = past[0] + velocity(tracklet, 0) * age, past[1] + velocity(tracklet, 1) * age
    row.extrapolated.iou = 3 * geometry.iou(box, geometry.recentred(state.box, x, y, 1.0)) - 1.5
    x, y = turn(centre[0] - x, centre[1] - y, -tracklet.box[-1])
    row.extrapolated.x, row.extrapolated.y = squash(x / size[0]), squash(y / size[1] * 2)
    x, y = geometry.offset(box, state.box)
    row.speed_x, row.speed_y = squash(x / size[0] / age / 4), squash(y / size[1] / age / 2)
    row.age = squash(age) - 1
    _compare(row.state, geometry, box, state.box)


@kernel
def _compare(row: Record, geometry: Geometry, box: Box, reference: Box) -> None:
    down = 2 / (geometry.units(box)[1] + geometry.units(reference)[1])
    geometry.describe_offsets(row, box, reference)
    _, top, _, bottom = geometry.side_offsets(box, reference)
    row.top, row.bottom = squash(top * down * 2), squash(bottom * down * 2)
    row.iou = 3 * geometry.iou(box, reference) - 1.5


@kernel
def _describe_coordinates(row: Record, geometry: Geometry, box: Box, stats: Record) -> None:
    """The paper's normalised coordinates (§5.1), from -1 to 1 across the view."""
    (left, top, right, bottom), width, height = geometry.bounds(box), stats.extent[2], stats.extent[3]
    row.left, row.right = _across(left, width), _across(right, width)
    row.top, row.bottom = _across(top, height), _across(bottom, height)


@kernel
def _across(position: float, extent: float) -> float:
    return min(max(2 * position / extent - 1, -3.0), 3.0) if extent > 0 else 0.0
