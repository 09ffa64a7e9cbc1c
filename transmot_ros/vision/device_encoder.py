"""Cropping and encoding in torch, for the GPU: the frame goes up once, and only the embeddings come back."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from transmot_ros.runtime.torch_engine import load_into
from transmot_ros.runtime.weights import Weights
from transmot_ros.vision.crops import OUTSIDE
from transmot_ros.vision.encoder import Encoder

BATCH = 1024  # crops encoded at once, which bounds the device's memory


class DeviceEncoder:
    """Called with an image and a `sample_grid`; returns (K, width) embeddings."""

    def __init__(self, weights: Weights, device: str) -> None:
        self._device = torch.device(device)
        self._encoder = Encoder(**weights.config)
        load_into(self._encoder, weights)
        self._encoder.eval().to(device)

    @torch.inference_mode()
    def __call__(self, image: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        frame = self._upload(image)
        batches = zip(self._upload(rows).split(BATCH), self._upload(columns).split(BATCH), strict=True)
        return torch.cat([self._encoder(_gather(frame, *batch))[0] for batch in batches]).cpu().numpy()

    def _upload(self, array: np.ndarray) -> Tensor:
        """Through pinned memory, which torch pools, so that the copy runs at the bus's speed."""
        staged = torch.empty(
            array.shape, dtype=getattr(torch, array.dtype.name), pin_memory=self._device.type == "cuda"
        )
        staged.numpy()[:] = array
        return staged.to(self._device, non_blocking=True)


def _gather(image: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """`crops.gather`, on the device."""
    rows, columns = rows[:, :, None], columns[:, None, :]
    samples = image[rows, columns].masked_fill(((rows < 0) | (columns < 0))[..., None], OUTSIDE)
    return functional.avg_pool2d(samples.permute(0, 3, 1, 2).float(), 2)
