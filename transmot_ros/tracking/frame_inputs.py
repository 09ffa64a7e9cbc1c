"""What a frame offers besides its boxes: an image, the caller's embeddings, or nothing."""

import sys
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from transmot_ros.tracking.candidates import boxes_of, confident_bounds
from transmot_ros.tracking.detections import Detections, as_array
from transmot_ros.tracking.frame import FrameState
from transmot_ros.tracking.identity.gallery import Embed
from transmot_ros.tracking.motion.camera import UNKNOWN, may_have_moved
from transmot_ros.tracking.settings import Settings

if TYPE_CHECKING:
    from transmot_ros.vision.appearance import Appearance
    from transmot_ros.vision.camera_motion import CameraMotion


class FrameInputs:
    """Computes from an image only what the cascade asks for. Without its two helpers it ignores images."""

    def __init__(self, appearance: "Appearance | None" = None, camera: "CameraMotion | None" = None) -> None:
        self._appearance, self._camera = appearance, camera
        self._image: np.ndarray | None = None
        self.own_embeddings = False  # once the caller has given any, since the encoder's cannot be compared with them
        self._camera_saw_image = False

    def set_image(self, image: np.ndarray | None) -> None:
        """Begin a frame."""
        if self._camera and not self._camera_saw_image:
            self._camera.reset()  # Otherwise it would measure from an older image, and count some motion twice.
        self._image, self._camera_saw_image = image, False

    def camera_motion(self, frame: FrameState, settings: Settings) -> np.ndarray:
        """The (2, 3) transform since the previous frame if it is needed and the images tell, and otherwise UNKNOWN."""
        if self._camera is None or self._image is None or not settings.camera_motion:
            return UNKNOWN
        self._camera_saw_image = True
        if not may_have_moved(frame):
            self._camera.remember(self._image)
            return UNKNOWN
        transform = self._camera.estimate(self._image, confident_bounds(frame))
        return UNKNOWN if transform is None else transform

    def embedder(self, frame: FrameState, detections: Detections, max_crops: int) -> tuple[Embed | None, int]:
        """What embeds candidates, and how many it may be asked for. The caller's own embeddings cost nothing."""
        image, embeddings, appearance = self._image, detections.embeddings, self._appearance
        if embeddings is not None:
            return lambda rows: embeddings[frame.candidates["index"][rows]], sys.maxsize
        if image is not None and appearance and not self.own_embeddings:
            return partial(_embed, appearance, image, frame), max_crops
        return None, 0


def _embed(appearance: "Appearance", image: np.ndarray, frame: FrameState, rows: np.ndarray) -> np.ndarray:
    boxes, are_turned = boxes_of(frame.candidates, rows)
    return appearance.embed_turned(image, boxes) if are_turned else appearance.embed(image, boxes)


def read_image(image: Any) -> np.ndarray | None:
    if image is None:
        return None
    image = as_array(image)
    if image.dtype != np.uint8 or not image.size or image.shape[2:] not in ((), (3,)) or image.ndim < 2:
        raise ValueError(f"image must be uint8, (H, W, 3) BGR or (H, W) grey, not {image.dtype} {image.shape}")
    return np.ascontiguousarray(image) if image.ndim == 3 else np.dstack([image] * 3)
