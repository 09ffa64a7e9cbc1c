"""What the things in boxes look like, as unit vectors whose dot product is high for the same thing."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from transmot_ros.runtime.engines import Engine, open_engine
from transmot_ros.runtime.weights import open_weights
from transmot_ros.vision.crops import HEIGHT, TONES, WIDTH, gather, informative, sample_grid

if TYPE_CHECKING:
    from transmot_ros.vision.encoder import Encoder

KIND = "encoder"  # in a weights file's header
CPU_BATCH = 16  # crops encoded at once, which keeps a crowd's activations small enough for the cache
GPU_BATCH = 255  # which fits the largest CUDA graph, and bounds the device's memory
PADDED_CROPS = (2, 4, 8, 16, 32, 64)  # in the CUDA graphs; more are cropped on the GPU


class Appearance:
    """Crops and encodes boxes. `weights` is a shipped encoder's name or a file; `device` is as for `open_engine`."""

    def __init__(self, weights: str | Path = "appearance", device: str = "cpu") -> None:
        self.weights = open_weights(weights, KIND)
        self.width: int = self.weights.config["width"]
        self._from_crops = open_engine(self.weights, device, self._build, _blank_crops)
        self._from_frame: Engine | None = None
        if device != "cpu":
            from transmot_ros.vision.frame_encoder import open_frame_encoder

            self._from_frame = open_frame_encoder(self.weights)
        noise = np.random.default_rng(0).integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)
        self.embed(noise, np.array([[0, 0, WIDTH, HEIGHT]]))  # so that the first frame is as quick as the rest

    def embed(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """(K, width) float32 unit vectors for (K, 4) boxes in an (H, W, 3) uint8 BGR image.

        A row is all zeros where the crop says nothing: it is tiny, mostly outside the image, or blank.
        """
        image = np.ascontiguousarray(image).view()
        image.flags.writeable = False  # a message's buffer is read-only, and the kernels are compiled for one type
        rows, columns = sample_grid(boxes, *image.shape[:2])
        shows = informative(image, rows, columns)
        embeddings = np.zeros((len(rows), self.width), np.float32)
        if shows.any():
            embeddings[shows] = self._encode(image, rows[shows], columns[shows])
        return embeddings

    def _encode(self, image: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        size = GPU_BATCH if self._from_frame else CPU_BATCH
        batches = (np.s_[first : first + size] for first in range(0, len(rows), size))
        return np.concatenate([self._encode_batch(image, rows[batch], columns[batch]) for batch in batches])

    def _encode_batch(self, image: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        if self._from_frame and len(rows) >= PADDED_CROPS[-1]:
            return self._from_frame(image.reshape(-1, 3), rows * image.shape[1], columns)[0]
        return self._from_crops(gather(image, rows, columns, TONES))[0]

    def _build(self) -> "Encoder":
        from transmot_ros.vision.encoder import Encoder

        return Encoder(**self.weights.config)


def _blank_crops() -> list[list[np.ndarray]]:
    return [[np.zeros((count, 3, HEIGHT, WIDTH), np.float32)] for count in PADDED_CROPS]
