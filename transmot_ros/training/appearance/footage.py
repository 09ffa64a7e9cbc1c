"""Filmed identities from labelled sequences, and new ones made by recolouring and exchanging their clothes."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from random import Random

import cv2
import numpy as np

from transmot_ros.formats.frames import read_frames
from transmot_ros.formats.sequence import Sequence
from transmot_ros.training.appearance.patches import BOX, COLUMNS, ROWS, Colour, clothing_colour
from transmot_ros.vision.crops import OUTSIDE

INTERVAL = 0.1  # seconds between the frames used; closer ones show nothing new
MIN_HEIGHT = 45  # pixels
MIN_VISIBILITY = 0.55
MIN_VIEWS, MAX_VIEWS = 4, 100
BACKDROPS = 30  # frames kept of each sequence

_DOWN = (np.arange(ROWS, dtype=np.float32)[:, None] - BOX[1]) / (BOX[3] - BOX[1])
_ACROSS = np.abs(np.arange(COLUMNS, dtype=np.float32) - COLUMNS / 2) / (BOX[2] - BOX[0])
# Where an upright person may be in their box, and in which rows their two main garments are: 1 inside, 0 outside.
_SILHOUETTE = np.clip(
    (np.interp(_DOWN, [-0.1, 0, 0.1, 0.22, 1, 1.1], [0, 0.25, 0.27, 0.46, 0.46, 0]) - _ACROSS) * 10, 0, 1
)
_GARMENTS = [np.interp(_DOWN, rows, [0, 1, 1, 0]) for rows in ([0.12, 0.18, 0.48, 0.56], [0.48, 0.56, 0.92, 0.97])]
_GARMENT_MIDDLES = [np.s_[32:56:2, 28:44:2], np.s_[66:88:2, 28:44:2]]
_LEGS = np.interp(_DOWN, [0.5, 0.58], [0, 1]).repeat(COLUMNS, axis=1).astype(np.float32)
_INSIDE = _SILHOUETTE.astype(np.float32)
_GARMENT_AREAS = [(garment * _SILHOUETTE).astype(np.float32) for garment in _GARMENTS]


@dataclass(frozen=True)
class Filmed:
    """One labelled object's views, perhaps recoloured or spliced to make someone new."""

    views: list[np.ndarray]  # patches
    dyes: dict[int, Colour] = field(default_factory=dict)  # by garment
    legs: list[np.ndarray] | None = None  # someone else's views, shown below the waist

    def lookalike(self, random: Random) -> "Filmed":
        """Someone else, with the same body and one garment in another colour."""
        garment = random.randrange(len(_GARMENTS))
        views = self.legs if garment and self.legs else self.views
        worn = self.dyes.get(garment) or _worn(views[len(views) // 2], garment)
        return replace(self, dyes=self.dyes | {garment: clothing_colour(random, unlike=worn)})

    def patch(self, random: Random, backdrop: np.ndarray) -> np.ndarray:
        patch = random.choice(self.views)
        if self.legs:
            patch = cv2.blendLinear(random.choice(self.legs), patch, _LEGS, 1 - _LEGS)
        for garment, colour in self.dyes.items():
            patch = _dyed(patch, garment, colour)
        # A short clip shows each person in one place, which would otherwise be the easiest thing to learn.
        return cv2.blendLinear(patch, backdrop, _INSIDE, 1 - _INSIDE) if random.random() < 0.6 else patch.copy()


@dataclass(frozen=True)
class Footage:
    """What one sequence gives to training."""

    subjects: list[Filmed]
    backdrops: list[np.ndarray]  # whole frames, reduced

    @classmethod
    def cut(cls, sequence: Sequence) -> "Footage":
        """The well-seen objects of a labelled sequence."""
        labels = sequence.labels
        if labels is None:
            raise ValueError(f"{sequence.name} has no labels to train on")
        usable = (labels.visibility >= MIN_VISIBILITY) & (labels.boxes[:, 3] - labels.boxes[:, 1] >= MIN_HEIGHT)
        views: dict[int, list[np.ndarray]] = defaultdict(list)
        backdrops, due = [], -np.inf
        for frame, (rows, image) in enumerate(zip(sequence.rows_by_frame(labels), read_frames(sequence), strict=True)):
            if image is None:
                raise ValueError(f"{sequence.name} has no images to train on")
            if frame % (len(sequence.stamps) // BACKDROPS + 1) == 0:
                backdrops.append(cv2.resize(image, (8 * COLUMNS, 3 * ROWS), interpolation=cv2.INTER_AREA))
            if sequence.stamps[frame] >= due:
                due = sequence.stamps[frame] + 0.99 * INTERVAL
                for identity, box in zip(labels.ids[rows][usable[rows]], labels.boxes[rows][usable[rows]], strict=True):
                    views[identity].append(_patch_around(image, box))
                    if len(views[identity]) > MAX_VIEWS:
                        views[identity] = views[identity][::2]
        return cls([Filmed(patches) for patches in views.values() if len(patches) >= MIN_VIEWS], backdrops)


def _patch_around(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    scale = 2 * (BOX[2:] - BOX[:2]) / np.maximum(box[2:] - box[:2], 1)  # twice the size, then halved against aliasing
    transform = np.column_stack([np.diag(scale), 2 * BOX[:2] - scale * box[:2]])
    large = cv2.warpAffine(image, transform, (2 * COLUMNS, 2 * ROWS), borderValue=(OUTSIDE,) * 3)
    return cv2.resize(large, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA)


def _worn(patch: np.ndarray, garment: int) -> Colour:
    """The garment's median colour."""
    pixels = np.sort(patch[_GARMENT_MIDDLES[garment]].reshape(-1, 3), axis=0)
    blue, green, red = pixels[len(pixels) // 2].tolist()
    return blue, green, red


def _dyed(patch: np.ndarray, garment: int, colour: Colour) -> np.ndarray:
    """The patch with the pixels that look like the garment moved to `colour`, keeping their folds."""
    worn = _worn(patch, garment)
    distance = cv2.transform(cv2.absdiff(patch, (*worn, 0)), np.ones((1, 3))).astype(np.float32)
    weight = np.clip(2 - distance / (25 + 0.2 * sum(worn)), 0, 1) * _GARMENT_AREAS[garment]
    gain = np.sqrt((np.array(colour) + 20) / (np.array(worn) + 20))
    dyed = cv2.transform(patch, np.column_stack([np.diag(gain), colour - gain * worn]))
    return cv2.blendLinear(dyed, patch, weight, 1 - weight)
