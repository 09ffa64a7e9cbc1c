"""The appearance encoder, in the role of the paper's SiamFC: a crop in, a unit vector out."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from transmot_ros.vision.crops import HEIGHT, WIDTH

STRIDE = 4  # crop pixels to a cell of the attention maps
# Brightness and two colour differences from log BGR. Clothes differ little in hue, so the differences are amplified.
OPPONENT_COLOURS = [[0.4, 0.5, 0.4], [0.0, -6.0, 6.0], [5.0, -2.5, -2.5]]


class Encoder(nn.Module):
    """Finds an object's parts, top to bottom, and describes the colour and texture of each.

    Colours reach the result through pointwise layers and a weighted mean alone, like a histogram for each part.
    That path cannot memorise a person, which is what lets few training identities suffice.
    """

    def __init__(self, width: int, parts: int) -> None:
        super().__init__()
        self.register_buffer("opponent", torch.tensor(OPPONENT_COLOURS), persistent=False)
        self.colour = nn.Sequential(_layer(3, 32, size=1), _layer(32, 32, size=1))
        self.texture = nn.Sequential(_layer(3, 16, stride=2), _layer(16, 32, stride=2))
        self.shape = nn.Sequential(_layer(32, 48, stride=2), _layer(48, 64), _layer(64, 64), _layer(64, 32, size=1))
        self.merge = _layer(32, 32)
        self.attention = nn.Conv2d(32, parts, 1)
        self.stripes = nn.Parameter(_stripes(parts))
        self.head = nn.Sequential(nn.Flatten(), nn.Linear(parts * 64, width, bias=False), nn.BatchNorm1d(width))

    def forward(self, crops: Tensor) -> tuple[Tensor]:
        """(K, 3, HEIGHT, WIDTH) BGR in `TONES` -> (K, width) unit vectors."""
        pixels = (self.get_buffer("opponent") @ crops.flatten(2)).view(-1, 3, HEIGHT, WIDTH)
        if self.training:
            pixels = pixels.contiguous(memory_format=torch.channels_last)  # in which the CPU learns a fifth faster
        texture = self.texture(pixels)
        cells = self.merge(texture + functional.interpolate(self.shape(texture), scale_factor=2.0))
        weights = (self.attention(cells) + self.stripes).flatten(2).softmax(-1)  # (K, parts, cells)
        values = torch.cat([self.colour(functional.avg_pool2d(pixels, STRIDE)), cells], 1).flatten(2)
        return (functional.normalize(self.head(weights @ values.transpose(1, 2))),)


def _layer(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _stripes(parts: int) -> Tensor:
    """Where each part's attention starts: the middle of a horizontal stripe. (parts, rows, columns) logits."""
    down = torch.linspace(0, 1, HEIGHT // STRIDE)[:, None] - torch.linspace(0.08, 0.88, parts)[:, None, None]
    across = torch.linspace(-0.5, 0.5, WIDTH // STRIDE)
    return -((down / 0.14) ** 2 + (across / 0.25) ** 2) / 2
