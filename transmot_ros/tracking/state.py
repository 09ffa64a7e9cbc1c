"""The records that a frame's kernels share. Times are seconds since the first frame; boxes are x1 y1 x2 y2.

Their arrays are made and sliced in Python. One that a kernel returned would carry a copy of its type, which numba
compares field by field on every later call.
"""

from typing import Any

import numpy as np

from transmot_ros.model.graphs import VISUAL_WIDTH, T
from transmot_ros.tracking.kalman import AXIS_COLUMNS

Record = Any  # one row of an array of the types below
NOBODY = -1
CLASS_VOTES = 3  # classes that a tracklet counts at once

# What a state remembers besides its box, in this order, before its visual feature.
CUES = ("strength", "rank", "covered", "hidden", "likeness")

CANDIDATE = np.dtype(
    [
        ("box", "f8", 4),
        ("score", "f8"),  # as given
        ("label", "i8"),
        ("index", "i8"),  # row in the caller's input
        ("tracklet", "i8"),  # the row that it is matched to, or NOBODY
        ("strength", "f4"),  # score over the highest seen
        ("rank", "f4"),  # score between the lowest and the highest seen
        ("covered", "f4"),  # largest share of it inside another confident box
        ("hidden", "f4"),  # the same, among boxes that stand in front: their bottom edge is lower
        ("twin", "f4"),  # largest IoU with a stronger candidate
        ("taken_overlap", "f4"),  # largest IoU with a box matched in stage 1
        ("taken_inside", "f4"),  # largest share of it inside one
        ("likeness", "f4"),  # to its tracklet's look; 0 if unknown
        ("presence", "f4"),  # the network's belief in it as a new object
        ("visual", "f4", VISUAL_WIDTH),
        ("removed", "?"),  # for low confidence, or as a duplicate
    ],
    align=True,
)

TRACKLET = np.dtype(
    [
        ("serial", "i8"),  # from birth
        ("id", "i8"),  # from the first report; 0 until then, while it is tentative
        ("filter", "f8", (4, AXIS_COLUMNS)),  # centre x and y, log width and height
        ("steady", "f8", (4, AXIS_COLUMNS)),  # the same, filtered over seconds and from clear views
        ("box", "f8", 4),  # predicted during a frame, and the best estimate after it
        ("drift", "f8", 2),  # the part of its speed in the image that is the camera's
        ("past_boxes", "f8", (T, 4)),  # newest first
        ("past_stamps", "f8", T),
        ("depth", "i8"),  # how many of the T slots are filled
        ("born", "f8"),
        ("looked_at", "f8"),  # its newest state's stamp when it was last embedded
        ("look_weight", "f8"),  # seconds of clear views behind its look
        ("score", "f8"),
        ("hits", "i8"),
        ("streak", "i8"),  # frames matched in a row
        ("misses", "i8"),  # frames missed in a row
        ("labels", "i8", CLASS_VOTES),  # the majority first
        ("votes", "i8", CLASS_VOTES),
        ("candidate", "i8"),  # the row that it is matched to in this frame, or NOBODY
        ("index", "i8"),  # that candidate's row in the caller's input
        ("stage", "i8"),
        ("past_cues", "f4", (T, len(CUES) + VISUAL_WIDTH)),
        ("surprise", "f4", 4),  # running mean of the filter's error on each axis, over the box's size
        ("strength", "f4"),  # running mean
        ("presence", "f4"),  # belief, in this frame, that its box is on a real object
        ("trust", "f4", 4),  # see `Verdict.trust`; negative leaves the blend to the filter
        ("unlike", "?"),  # its latest view was more like a stranger than like its look
        ("reported", "?"),
        ("replaced", "?"),  # a tentative tracklet that turned out to be an older one
    ],
    align=True,
)

SCENE = np.dtype(
    [
        ("stamp", "f8"),
        ("step", "f8"),  # since the previous frame
        ("frames", "i8"),
        ("top_score", "f8"),
        ("low_score", "f8"),
        ("bounds", "f8", 4),  # around every confident box so far: what boxes alone tell of the image's edges
        ("strength", "f8"),  # running means over established tracklets: their detections' strength,
        ("surprise", "f8"),  # how far those lie from the prediction,
        ("miss_rate", "f8"),  # and how often one goes missing
        ("observations", "i8"),  # behind those means
        ("serials", "i8"),
        ("ids", "i8"),
    ],
    align=True,
)


def new_scene(ids: int = 0) -> np.ndarray:
    """A one-row array, so that kernels can write to it. `ids` is how many have been given out."""
    scene = np.zeros(1, SCENE)
    scene["low_score"], scene["bounds"], scene["ids"] = 1, (np.inf, np.inf, -np.inf, -np.inf), ids
    scene["strength"], scene["surprise"], scene["miss_rate"] = 0.85, 0.15, 0.03
    return scene
