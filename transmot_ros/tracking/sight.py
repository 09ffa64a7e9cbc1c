"""What a frame offers besides its boxes: an image, the caller's embeddings, or nothing."""

import sys
from typing import TYPE_CHECKING

import numpy as np

from transmot_ros.tracking.candidates import CONFIDENT
from transmot_ros.tracking.looks import Embed

if TYPE_CHECKING:
    from transmot_ros.vision.appearance import Appearance
    from transmot_ros.vision.camera_motion import CameraMotion


class Sight:
    """Computes from the frame only what the cascade asks for. Without its two helpers it takes no images."""

    def __init__(self, appearance: "Appearance | None" = None, camera: "CameraMotion | None" = None) -> None:
        self._appearance, self._camera = appearance, camera
        self._image: np.ndarray | None = None
        self._embeddings: np.ndarray | None = None
        self._followed = False  # whether the camera was followed in the latest frame

    def show(self, image: np.ndarray | None, embeddings: np.ndarray | None) -> None:
        """Begin a frame. `embeddings` has a unit or zero vector for each row of the caller's boxes."""
        if self._camera and not self._followed:
            self._camera.reset()  # or this image would be compared with an old one, and motion counted twice
        self._image, self._embeddings, self._followed = image, embeddings, False

    def camera_motion(self, candidates: np.ndarray) -> np.ndarray | None:
        """The (2, 3) transform since the previous frame, if the images tell."""
        if self._camera is None or self._image is None:
            return None
        self._followed = True
        return self._camera.estimate(self._image, candidates["box"][candidates["strength"] > CONFIDENT])

    def embedder(self, candidates: np.ndarray) -> Embed | None:
        image, embeddings, appearance = self._image, self._embeddings, self._appearance
        if embeddings is not None:
            return lambda rows: embeddings[candidates["index"][rows]]
        if image is not None and appearance:
            return lambda rows: appearance.embed(image, candidates["box"][rows])
        return None

    def budget(self, max_crops: int) -> int:
        """How many candidates to embed. The caller's own embeddings cost nothing."""
        return max_crops if self._embeddings is None else sys.maxsize
