"""What the things in boxes look like, as unit vectors whose dot product is high for the same thing."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from transmot_ros.runtime.onnx_engine import OnnxEngine
from transmot_ros.runtime.weights import open_weights
from transmot_ros.vision.crops import HEIGHT, WIDTH, gather, informative, sample_grid

KIND = "encoder"  # in a weights file's header
BATCH = 16  # crops encoded at once on the CPU, which keeps a crowd's activations small enough for the cache


class Appearance:
    """Crops and encodes boxes. `weights` is a shipped encoder's name or a file; `device` is `cpu` or `cuda`."""

    def __init__(self, weights: str | Path = "appearance", device: str = "cpu") -> None:
        self.weights = open_weights(weights, KIND)
        self.width: int = self.weights.config["width"]
        self._encode: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
        if device == "cpu":
            self._encode = partial(_encode_on_cpu, OnnxEngine(self.weights))
        else:
            from transmot_ros.vision.device_encoder import DeviceEncoder

            self._encode = DeviceEncoder(self.weights, device)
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


def _encode_on_cpu(engine: OnnxEngine, image: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    batches = (np.s_[first : first + BATCH] for first in range(0, len(rows), BATCH))
    return np.concatenate([engine(gather(image, rows[batch], columns[batch]))[0] for batch in batches])
