"""The numbers that the network reads for each node and pair. Changing any of them means a new weights format.

Apart from the paper's normalised coordinates, all are relative to the size of a box, and roughly within ±3.
"""

import math

import numpy as np

from transmot_ros.model.graphs import (
    CANDIDATE_COLUMNS,
    COORDINATES,
    GEOMETRY,
    HISTORY_COLUMNS,
    RELATIVE,
    STATE_COLUMNS,
    VISUAL,
)
from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.boxes import Box, around, centre, iou, put, share_inside, size
from transmot_ros.tracking.motion import box_of, spread, velocity
from transmot_ros.tracking.state import Record
from transmot_ros.tracking.tracklets import CUE_COUNT, unseen

OVERLAP = GEOMETRY + 6  # the pair's column that holds the IoU with the prediction
STRENGTH = RELATIVE  # the candidate's column that holds its strength
LEAST_STEP = 0.005  # seconds


@kernel
def squash(value: float) -> float:
    """Linear near 0 and bounded far from it, so that both a pixel's error and a leap can be told. Cheaper than log."""
    return 4 * value / (abs(value) + 0.8)


@kernel
def _offsets(box: Box, reference: Box) -> tuple[float, float, float, float, float, float, float]:
    """Centre, size, top and bottom of `box` relative to `reference`, and their IoU."""
    (width, height), (other_width, other_height) = size(box), size(reference)
    across, down = 2 / (width + other_width), 2 / (height + other_height)
    return (
        squash((centre(box)[0] - centre(reference)[0]) * across),
        squash((centre(box)[1] - centre(reference)[1]) * down * 2),
        squash((width - other_width) * across),
        squash((height - other_height) * down * 2),
        squash((box[1] - reference[1]) * down * 2),
        squash((box[3] - reference[3]) * down * 2),
        3 * iou(box, reference) - 1.5,
    )


@kernel
def _describe_as_in_paper(row: np.ndarray, box: Box, visual: np.ndarray, scene: Record) -> None:
    width, height = scene.bounds[2], scene.bounds[3]
    for side in range(4):
        extent = height if side % 2 else width
        row[COORDINATES + side] = min(max(2 * box[side] / extent - 1, -3.0), 3.0) if extent > 0 else 0.0
    put(row[VISUAL:], visual)


@kernel
def _placing(box: Box, scene: Record) -> tuple[float, float, float]:
    """The box's shape, and how far it is from the side and from the top or bottom of the view."""
    (width, height), bounds = size(box), scene.bounds
    return (
        2 * (height - width) / (height + width),
        squash(max(min(box[0] - bounds[0], bounds[2] - box[2]) / width, -9.0)) / 2,
        squash(max(min(box[1] - bounds[1], bounds[3] - box[3]) / height, -9.0)) / 2,
    )


@kernel
def conditions(scene: Record) -> tuple[float, float, float, float, float]:
    """What kind of stream this is: its rate, its age, and how well its detector and the filter do."""
    step = math.log(max(scene.step, LEAST_STEP) * 15) if scene.frames > 1 else 0.0
    return (
        step,
        2 / scene.frames,
        4 * (scene.strength - 0.8),
        squash(2 * scene.surprise) - 1,
        squash(8 * scene.miss_rate),
    )


@kernel
def describe_candidate(row: np.ndarray, candidate: Record, scene: Record, stream: tuple) -> None:
    if len(row) > CANDIDATE_COLUMNS:
        _describe_as_in_paper(row, candidate.box, candidate.visual, scene)
    strength = float(candidate.strength)
    scoring = (
        4 * strength - 2,
        4 * candidate.rank - 2,
        squash(4 * (1 - strength)) - 1,
        squash(4 * (strength - scene.strength)),
        2 * (scene.top_score - scene.low_score) - 1,
        2 * scene.top_score - 2,
    )
    overlaps = (candidate.covered, candidate.hidden, candidate.twin, candidate.taken_overlap, candidate.taken_inside)
    put(row[RELATIVE:], scoring + _placing(candidate.box, scene) + stream)
    for place in range(len(overlaps)):
        row[RELATIVE + 14 + place] = 2 * overlaps[place]


@kernel
def describe_states(rows: np.ndarray, tracklet: Record, cover: np.ndarray, scene: Record, stream: tuple) -> None:
    """`rows` is (T, columns). `cover` is what `measure_cover` gave for the predicted box."""
    (width, height), (vx, vy) = size(tracklet.box), velocity(tracklet)
    whole = (
        2.0 * (tracklet.id == 0),
        math.log(min(tracklet.hits, 100)) / 2 - 1,
        math.log(min(tracklet.streak, 30) + 1) / 2,
        squash(tracklet.misses / 4) / 2,
        squash(unseen(tracklet, scene)),
        squash(vx / width / 4),
        squash(vy / height),
        squash(4.0 * tracklet.surprise[0]) - 1,
        squash(4.0 * (tracklet.surprise[2] + tracklet.surprise[3])) - 1,
        4.0 * tracklet.strength - 3,
        2 * cover[0],
        2 * cover[1],
        2 * cover[2],
        *_offsets(box_of(tracklet.steady), tracklet.box)[:4],
    )
    setting = _placing(tracklet.box, scene) + stream
    for slot in range(tracklet.depth):
        row, box, cues = rows[slot], tracklet.past_boxes[slot], tracklet.past_cues[slot]
        if len(row) > STATE_COLUMNS:
            _describe_as_in_paper(row, box, cues[CUE_COUNT:], scene)
        x, y, wider, taller, _, _, _ = _offsets(box, tracklet.box)
        age = math.log(scene.stamp - tracklet.past_stamps[slot] + 0.02) + 1
        own = (age, x, y, wider, taller, 4.0 * cues[0] - 3, 4.0 * cues[1] - 3, 2.0 * cues[2], 2.0 * cues[3])
        put(row[RELATIVE:], whole + own + (1.0 * cues[4], 2.0 * (slot == 0)) + setting)


@kernel
def measure_cover(cover: np.ndarray, predicted: Box, candidate: Record) -> None:
    """Raise `cover` to how this detection hides a predicted box: their IoU, the share inside, the share behind it."""
    inside = share_inside(predicted, candidate.box)
    cover[0], cover[1] = max(cover[0], iou(predicted, candidate.box)), max(cover[1], inside)
    if candidate.box[3] > predicted[3]:
        cover[2] = max(cover[2], inside)


@kernel
def describe_pair(row: np.ndarray, history: np.ndarray, tracklet: Record, candidate: Record, scene: Record) -> None:
    """`history` has the columns of one past state after another."""
    box, predicted = candidate.box, tracklet.box
    (x, y), (width, height), (vx, vy) = centre(box), size(predicted), velocity(tracklet)
    dx, dy = x - centre(predicted)[0], y - centre(predicted)[1]
    sigma_x, sigma_y = spread(tracklet)
    surprise = tracklet.surprise
    against_prediction = (
        squash((box[0] - predicted[0]) / width),
        squash((box[2] - predicted[2]) / width),
        squash(abs(dx) / sigma_x / 4),
        squash(abs(dy) / sigma_y / 4),
        squash(abs(dx) / width / (surprise[0] + 0.02) / 8),
        squash(abs(dy) / height / (surprise[1] + 0.01) / 8),
        squash(abs(size(box)[1] / height - 1) / (surprise[3] + 0.01) / 8),
        squash(sigma_x / width) - 1,
        2.0 * (candidate.label != tracklet.labels[0]),
        squash(2.0 * (candidate.strength - tracklet.past_cues[0, 0])),
        2.0 * (tracklet.id == 0),
    )
    put(row[GEOMETRY:], _offsets(box, predicted) + against_prediction + _offsets(box, box_of(tracklet.steady)))

    for slot in range(tracklet.depth):
        past = tracklet.past_boxes[slot]
        age = max(scene.stamp - tracklet.past_stamps[slot], LEAST_STEP)
        (past_x, past_y), (past_width, past_height) = centre(past), size(past)
        carried = around(past_x + vx * age, past_y + vy * age, past_width, past_height)
        motion = (
            squash((x - centre(carried)[0]) / width),
            squash((y - centre(carried)[1]) / height * 2),
            3 * iou(box, carried) - 1.5,
            squash((x - past_x) / width / age / 4),
            squash(age) - 1,
        )
        put(history[slot * HISTORY_COLUMNS :], _offsets(box, past) + motion)
