"""Each tracklet's distance from the camera, and what a candidate's depth says about a pair.

Depths are logarithms, so any unit will do. A reading is often that of an occluder or of the background, and a whole
stream of them may be wrong. So a tracklet ignores stray readings, and the stream's record sets how far any is trusted.
"""

import math

from transmot_ros.geometry.neighbours import insert, neighbours, search_table
from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.candidates import candidate_table
from transmot_ros.tracking.frame import FrameState
from transmot_ros.tracking.motion.kalman import POSITION, POSITION_VARIANCE, VELOCITY, correct, predict, start
from transmot_ros.tracking.state import Record

MIN_ERROR = 0.02  # Estimate: a body is about this share of its distance thick, however good the sensor is.
WANDER = 0.003  # Estimate: the variance that a log depth gains in a second,
ACCELERATION = 0.02  # and that its rate gains: a walker at 5 m reaches full speed within a few seconds.
INITIAL_RATE = 0.05  # Estimate: the variance of that rate at first.
SETTLING = 1.0  # Estimate: seconds in which the rate fades without readings.
STRAY = 4.0  # Estimate: a reading is of something else from this many standard deviations away.
MAX_SUPPORT = 0.6  # Estimate: seconds of stray readings in plain view after which the filter was the one in error.
FULL_SUPPORT = 0.15  # Estimate: seconds of readings that agree, after which a tracklet's depth is trusted in full.
STATS_RATE = 0.01  # Estimate: the stream's record follows its last 100 readings of objects in plain view,
USELESS = 0.35  # and depth counts for nothing once this share of them are stray,
USELESS_ERROR = 0.11  # or once their usual error is this share of the distance.
IN_PLAIN_VIEW = 0.2  # Estimate: the largest share of such an object that is inside another box.
SAME_PLACE = 0.4  # Estimate: the IoU from which a lone box is of the object that was there a frame ago.
MIN_TRUST = 0.25  # Estimate: from this trust, a stray depth sends a pair to the network.


@kernel
def predict_depth(tracklet: Record, seconds: float) -> None:
    if tracklet.depth_support:
        predict(tracklet.depth, seconds, WANDER, ACCELERATION)
        tracklet.depth[VELOCITY] *= SETTLING / (SETTLING + seconds)


@kernel
def judge_depths(frame: FrameState) -> None:
    """Add to the stream's record the depths of boxes in plain view that stand where a tracklet was just seen.

    Matches would not do for that: once they follow wrong depths, those depths seem right.
    """
    geometry, tracklets, stats = frame.geometry, frame.tracklets, frame.stream_stats[0]
    table = search_table(len(tracklets))
    for row, tracklet in enumerate(tracklets):
        if tracklet.depth_support and not tracklet.misses:
            insert(table, row, geometry.bounds(tracklet.history[0].box), 0.0)
    for row, candidate_row in neighbours(table, candidate_table(frame, 0.0), 1):
        tracklet, candidate = tracklets[row], frame.candidates[candidate_row]
        is_same = geometry.iou(tracklet.history[0].box, candidate.box) > SAME_PLACE
        if is_same and candidate.depth and candidate.covered < IN_PLAIN_VIEW:
            error = abs(math.log(candidate.depth) - tracklet.depth[POSITION])
            stats.depth_readings += 1
            rate = max(STATS_RATE, 1 / (stats.depth_readings + 2))
            stats.stray_depths += rate * ((error > STRAY * _deviation(tracklet, stats)) - stats.stray_depths)
            stats.depth_error += rate * (min(error, 2 * stats.depth_error + MIN_ERROR) - stats.depth_error)


@kernel
def correct_depth(tracklet: Record, candidate: Record, stats: Record, seconds: float) -> None:
    """Take in a matched candidate's depth. `seconds` is the usual step between frames."""
    if not candidate.depth:
        return
    measured, is_plain = math.log(candidate.depth), candidate.covered < IN_PLAIN_VIEW
    if tracklet.depth_support:
        if abs(measured - tracklet.depth[POSITION]) <= STRAY * _deviation(tracklet, stats):
            correct(tracklet.depth, measured, _noise(stats))
            tracklet.depth_support = min(tracklet.depth_support + seconds, MAX_SUPPORT)
            return
        # What is nearer and overlaps it is an occluder, which may stay for long.
        is_occluder = not is_plain and measured < tracklet.depth[POSITION]
        tracklet.depth_support = max(tracklet.depth_support - min(seconds, MAX_SUPPORT / 3) * (not is_occluder), 0.0)
    if not tracklet.depth_support:
        start(tracklet.depth, measured, _noise(stats), INITIAL_RATE)
        tracklet.depth_support = min(seconds, FULL_SUPPORT / 2)


@kernel
def compare_depth(tracklet: Record, candidate: Record, stats: Record) -> tuple[float, float, float]:
    """The trust from 0 to 1, and how much further the candidate is than expected: as a logarithm, and in deviations."""
    if not (candidate.depth and tracklet.depth_support):
        return 0.0, 0.0, 0.0
    trust = min(tracklet.depth_support / FULL_SUPPORT, 1.0) * max(1 - stats.stray_depths / USELESS, 0.0)
    trust *= min(max(2 - 2 * stats.depth_error / USELESS_ERROR, 0.0), 1.0)
    gap = math.log(candidate.depth) - tracklet.depth[POSITION]
    return trust, gap, gap / _deviation(tracklet, stats)


@kernel
def depth_disagrees(tracklet: Record, candidate: Record, stats: Record) -> bool:
    trust, _, deviations = compare_depth(tracklet, candidate, stats)
    return trust > MIN_TRUST and abs(deviations) > STRAY


@kernel
def _noise(stats: Record) -> float:
    return MIN_ERROR**2 + stats.depth_error**2


@kernel
def _deviation(tracklet: Record, stats: Record) -> float:
    return math.sqrt(tracklet.depth[POSITION_VARIANCE] + _noise(stats))
