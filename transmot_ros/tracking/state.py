"""The records that kernels work on. Times are seconds on the clock of clock.py, unless they are "given".

Make and slice their arrays in Python. An array that a kernel returns has a copy of its type, which numba then compares
field by field on every call.
"""

import functools
from typing import Any

import numpy as np

from transmot_ros.geometry.base import Geometry
from transmot_ros.model.graphs import T
from transmot_ros.tracking.motion.kalman import AXIS_COLUMNS

Record = Any  # one row of an array of the types below
CLASS_VOTES = 3  # Estimate: a detector seldom gives one object more classes than this.
CLASS_SLOTS = 256  # Budget: classes whose top scores are kept apart. More of them share slots.
GALLERY_VIEWS = 4  # Estimate: the front, the back, a side, and one in other light.
NO_EXTENT = (np.inf, np.inf, -np.inf, -np.inf)


@functools.cache
def candidate_type(geometry: Geometry) -> np.dtype:
    """A usable detection, with what is known about it. A tracklet's past states are such records too."""
    fields: list[Any] = [
        ("box", "f8", len(geometry.NUMBERS)),
        ("stamp", "f8"),
        ("given_stamp", "f8"),
        ("score", "f8"),  # as given
        ("label", "i8"),
        ("index", "i8"),  # row in the caller's input
        ("serial", "i8"),  # counts the stream's candidates
        ("depth", "f4"),  # its distance from the camera; 0 if unknown
        ("confidence", "f4"),  # its score within 0 to 1; 1 from a detector without scores
        ("normalized_score", "f4"),  # over the highest of late
        ("class_score", "f4"),  # over its own class's highest of late
        ("score_rank", "f4"),  # from 0 at the lowest of late to 1 at the highest
        ("covered", "f4"),  # largest share of it inside another confident box
        ("hidden", "f4"),  # the same, among boxes that are in front of it
        ("duplicate_iou", "f4"),  # largest IoU with a candidate that outranks it
        ("other_class_iou", "f4"),  # largest IoU with a candidate of another class
        ("other_class_confidence", "f4"),  # of that candidate
        ("matched_iou", "f4"),  # largest IoU with a box that stage 1 matched
        ("inside_matched", "f4"),  # largest share of it inside such a box
        ("similarity", "f4"),  # to its tracklet's appearance; 0 if unknown
    ]
    return np.dtype(fields, align=True)


@functools.cache
def tracklet_type(geometry: Geometry) -> np.dtype:
    """One object that is being followed."""
    axes = len(geometry.AXES)
    fields: list[Any] = [
        ("serial", "i8"),  # counts the stream's tracklets
        ("id", "i8"),  # 0 while it is tentative
        ("born", "f8"),  # as given
        ("origin", "f8", 2),  # where its centre was then
        ("box", "f8", len(geometry.NUMBERS)),  # the prediction during a frame, and the best estimate after it
        ("shown", "f8", len(geometry.NUMBERS)),  # that estimate without its jitter, which is what is reported
        ("filter", "f8", (axes, AXIS_COLUMNS)),  # see motion/filters.py
        ("steady_filter", "f8", (axes, AXIS_COLUMNS)),
        ("depth", "f8", AXIS_COLUMNS),  # see motion/depth.py
        ("depth_support", "f8"),  # seconds of readings behind that filter; 0 without any
        ("camera_velocity", "f8", geometry.DIMENSIONS),  # the part of its velocity that is due to the camera
        ("camera_shift", "f8", 2),  # how far the camera has moved it since its latest detection
        ("history", candidate_type(geometry), T),  # newest first
        ("history_length", "i8"),
        ("hits", "i8"),
        ("hit_streak", "i8"),  # frames matched in a row
        ("misses", "i8"),  # frames missed in a row
        ("labels", "i8", CLASS_VOTES),  # the majority first
        ("votes", "f8", CLASS_VOTES),
        ("stage", "i8"),  # that matched it in the latest frame
        ("match_confidence", "f8"),  # in that match; 0 without one
        ("gallery", "i8"),  # see identity/gallery.py; 0 for none
        ("embedded_at", "f8"),  # its newest state's stamp when it was last embedded
        ("appearance_seconds", "f8"),  # of clear views behind its recent appearance
        ("view_seconds", "f8", GALLERY_VIEWS),  # and behind each of its gallery's views
        ("greatest_height", "f8"),  # of the boxes of those views
        ("similarity", "f4"),  # of its latest view to its appearance; negative if more like a stranger's
        ("innovation", "f4", axes),  # running mean of the filter's error on each axis, in box sizes
        ("last_innovation", "f4", 2),  # the latest error in x and y, with its sign
        ("persistence", "f4"),  # running mean of how each error agrees with the one before: jitter gives less than 0
        ("mean_score", "f4"),  # running mean, normalised
        ("front_votes", "f4", 4),  # of late, for the box's front being this many quarter turns on from its angle
        ("reported", "?"),  # in the latest frame
        ("pinned", "?"),
    ]
    return np.dtype(fields, align=True)


STREAM_STATS = np.dtype(
    [
        ("stamp", "f8"),
        ("step", "f8"),  # seconds since the previous frame
        ("frames", "i8"),
        ("given_stamp", "f8"),
        ("slowness", "f8"),  # given seconds for each second of the clock
        ("earlier_steps", "f8", 2),  # the rest of the clock's state: see clock.py
        ("period", "f8"),
        ("bunched", "i8"),
        ("delay", "f8"),
        ("lag", "f8"),
        ("top_score", "f8"),  # of late: see scores.py
        ("low_score", "f8"),
        ("classes", np.dtype([("label", "i8"), ("top_score", "f8"), ("stamp", "f8")]), CLASS_SLOTS),
        ("logit_share", "f8"),  # running mean of whether a frame has scores beyond 0 to 1,
        ("top_logit", "f8"),  # and the highest of those of late
        ("frames_with_boxes", "i8"),
        ("scored_share", "f8"),  # running means over those frames: whether any score is set,
        ("weak_share", "f8"),  # the share of boxes that are weak for their class,
        ("boxes", "f8"),  # and the count of the others
        ("extent", "f8", 4),  # a rectangle around the confident boxes of late, which stands in for the image's edges
        ("next_extent", "f8", 4),  # the same since `extent_stamp`, which will replace it
        ("extent_stamp", "f8"),
        ("mean_score", "f8"),  # running means over established tracklets: their detections' normalised score,
        ("innovation", "f8"),  # one minus the IoU of those with the prediction,
        ("miss_rate", "f8"),  # and how often a detection is missing
        ("observations", "i8"),  # behind those means
        ("usual_fit", "f8"),  # of predictions to detections, in frames with an image: see motion/camera.py
        ("has_depths", "?"),  # whether any box has had one
        ("depth_error", "f8"),  # running means over depth readings: see motion/depth.py
        ("stray_depths", "f8"),
        ("depth_readings", "i8"),
        ("candidates", "i8"),  # made so far
        ("tracklets", "i8"),
        ("ids", "i8"),
    ],
    align=True,
)


def new_stream_stats(ids: int = 0) -> np.ndarray:
    """A one-row array, so that kernels can write to it. `ids` is how many have been given out."""
    stats = np.zeros(1, STREAM_STATS)
    stats["low_score"], stats["slowness"], stats["earlier_steps"], stats["ids"] = 1, 1, np.inf, ids
    stats["extent"] = stats["next_extent"] = NO_EXTENT
    # Estimates: a good detector on people at 30 Hz. The stream's own figures soon outweigh them.
    stats["mean_score"], stats["innovation"], stats["miss_rate"] = 0.85, 0.15, 0.03
    stats["usual_fit"] = 0.85
    stats["depth_error"], stats["stray_depths"] = 0.03, 0.1
    return stats
