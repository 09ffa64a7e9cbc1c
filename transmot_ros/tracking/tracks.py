"""What the tracker hands back."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np


class Stage(IntEnum):
    """What gave a track its detection in the latest frame."""

    NONE = 0
    MOTION = 1
    TRANSMOT = 2
    OCCLUSION = 3
    BIRTH = 4


@dataclass(frozen=True)
class Tracks:
    """Tracks as parallel arrays, a row each. The arrays are the caller's to keep."""

    ids: np.ndarray  # (N,) from 1, never reused
    boxes: np.ndarray  # (N, 4) x1 y1 x2 y2 in pixels, before any turn; from `Tracker3D` (N, 7), as it takes them
    scores: np.ndarray  # (N,) of the latest detection
    classes: np.ndarray  # (N,) the majority class, as the caller spells it; -1 without classes
    velocities: np.ndarray  # (N, 2) of the box's centre, pixels a second; from `Tracker3D` (N, 3), metres a second
    detection_index: np.ndarray  # (N,) row in the caller's input, or -1 without a detection in this frame
    stages: np.ndarray  # (N,) `Stage` values
    ages: np.ndarray  # (N,) seconds since the first detection
    unseen: np.ndarray  # (N,) seconds since the latest detection
    confidences: np.ndarray  # (N,) the chance that the detection is of this track's object; 0 without a detection
    angles: np.ndarray  # (N,) radians from -π to π by which each box is turned about its centre; in 3D, its yaw

    def __len__(self) -> int:
        return len(self.ids)
