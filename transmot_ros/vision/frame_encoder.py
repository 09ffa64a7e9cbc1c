"""Cropping on the GPU, for a crowd: past a few dozen boxes it is quicker to upload the frame than to crop it first."""

import numpy as np
import torch
from torch import Tensor, nn

from transmot_ros.runtime.cuda_engine import CudaEngine
from transmot_ros.runtime.torch_engine import load_into
from transmot_ros.runtime.weights import Weights
from transmot_ros.vision.crops import HEIGHT, OUTSIDE, TONES, WIDTH
from transmot_ros.vision.encoder import Encoder

PADDED_SIZES = ((2**21, 256), (2**23, 256))  # pixels (1080p or 4K), and crops


class FrameEncoder(nn.Module):
    """`crops.gather`, and then the encoder."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.encoder = load_into(Encoder(**weights.config), weights)
        self.register_buffer("tones", torch.from_numpy(TONES))

    def forward(self, pixels: Tensor, starts: Tensor, columns: Tensor) -> tuple[Tensor]:
        """`pixels` is (H·W, 3). `starts` and `columns` are a `sample_grid` whose rows are multiplied by W."""
        starts, columns = starts[:, :, None], columns[:, None, :]
        samples = pixels[starts + columns].masked_fill(((starts < 0) | (columns < 0))[..., None], OUTSIDE)
        sums = samples.view(-1, HEIGHT, 2, WIDTH, 2, 3).sum(dim=(2, 4), dtype=torch.int32)
        return self.encoder(self.get_buffer("tones")[sums.permute(0, 3, 1, 2)])


def open_frame_encoder(weights: Weights) -> CudaEngine:
    blanks: list[list[np.ndarray]] = [
        [np.zeros((pixels, 3), np.uint8), *(np.zeros((crops, 2 * side), np.int32) for side in (HEIGHT, WIDTH))]
        for pixels, crops in PADDED_SIZES
    ]
    return CudaEngine(FrameEncoder(weights), blanks)
