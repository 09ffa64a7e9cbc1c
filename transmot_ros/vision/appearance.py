"""What the things in boxes look like, as unit vectors whose dot product is high for the same thing."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from transmot_ros.runtime.engines import open_engine
from transmot_ros.runtime.kernels import read_only
from transmot_ros.runtime.weights import open_weights
from transmot_ros.vision.crops import HEIGHT, TONES, WIDTH, gather, informative, sample_grid, straighten

if TYPE_CHECKING:
    from transmot_ros.vision.encoder import Encoder

KIND = "encoder"  # in a weights file's header
CPU_BATCH = 16  # Budget: the activations of this many crops fit in the CPU's cache.
PADDED_CROPS = (2, 4, 8, 16, 32, 64, 128)  # Budget: crops in each CUDA graph.
GPU_BATCH = PADDED_CROPS[-1] - 1  # A graph needs a row of padding.


class Appearance:
    """Crops and encodes boxes. `weights` is a shipped encoder's name or a file; `device` is as for `open_engine`."""

    def __init__(self, weights: str | Path = "appearance", device: str = "cpu") -> None:
        self.weights = open_weights(weights, KIND)
        self._device = device
        self.width: int = self.weights.config["width"]
        self._engine = open_engine(self.weights, device, self._build, _blank_crops)
        self._batch = CPU_BATCH if device == "cpu" else GPU_BATCH
        noise = np.random.default_rng(0).integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)
        self.embed(noise, np.array([[0, 0, WIDTH, HEIGHT]]))  # This makes the first frame as quick as the rest.

    def __reduce__(self) -> tuple[type, tuple[Path, str]]:
        """A copy opens the weights anew."""
        return Appearance, (self.weights.path, self._device)

    def embed(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """(K, width) float32 unit vectors for (K, 4) boxes in an (H, W, 3) uint8 BGR image.

        A row is all zeros where the crop is tiny, mostly outside the image, or blank.
        """
        image = read_only(image)
        if not len(boxes):
            return np.zeros((0, self.width), np.float32)
        rows, columns = sample_grid(np.ascontiguousarray(boxes, float), *image.shape[:2])
        shows = informative(image, rows, columns)
        if len(rows) <= self._batch and all(shows):
            return self._engine(gather(image, rows, columns, TONES))[0]
        embeddings, shown = np.zeros((len(rows), self.width), np.float32), np.flatnonzero(shows)
        for first in range(0, len(shown), self._batch):
            part = shown[first : first + self._batch]
            embeddings[part] = self._engine(gather(image, rows[part], columns[part], TONES))[0]
        return embeddings

    def embed_turned(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """The same for (K, 5) boxes with angles. No end of such a box is known to be its top, so both are tried."""
        both_ways = self.embed(*straighten(image, boxes)).reshape(2, len(boxes), self.width).sum(axis=0)
        return both_ways / np.linalg.norm(both_ways, axis=1, keepdims=True).clip(1e-6)

    def _build(self) -> "Encoder":
        from transmot_ros.vision.encoder import Encoder

        return Encoder(**self.weights.config)


def _blank_crops() -> list[list[np.ndarray]]:
    return [[np.zeros((count, 3, HEIGHT, WIDTH), np.float32)] for count in PADDED_CROPS]
