"""RVL, the lossless coding of depth in Wilson's "Fast Lossless Depth Image Compression" (2017).

Runs of holes alternate with runs of depths, each a difference from the one before. A number takes as many 4-bit groups
as it needs: three bits of it, the lowest first, under a bit that says whether more follow.
"""

import numpy as np

from transmot_ros.runtime.kernels import kernel

MAX_PIXELS = 2**25  # Bound: an 8K image. A few bytes can claim any number of holes.


def read_rvl(data: np.ndarray) -> np.ndarray:
    """(H, W) uint16 from bytes that hold a width, a height and the code, as compressedDepth does; or a ValueError."""
    words = data[: len(data) & -4].copy().view("<u4")
    width, height = words[:2].tolist() if len(words) > 2 else (0, 0)
    if not 0 < width * height <= MAX_PIXELS:
        raise ValueError(f"its RVL data has a size of {width}×{height}")
    return _decoded(words[2:], width * height).reshape(height, width)


@kernel
def _decoded(words: np.ndarray, count: int) -> np.ndarray:
    pixels = np.zeros(count, np.uint16)
    group = filled = depth = 0
    while filled < count:
        holes, group = _number(words, group)
        depths, group = _number(words, group)
        filled += holes
        if filled + depths > count:
            raise ValueError("its RVL data has more pixels than its size says")
        for _ in range(depths):
            step, group = _number(words, group)
            depth += -(step + 1 >> 1) if step & 1 else step >> 1
            pixels[filled] = depth & 0xFFFF
            filled += 1
    return pixels


@kernel
def _number(words: np.ndarray, group: int) -> tuple[int, int]:
    """The number that starts at this 4-bit group, and the group after it. A word's highest group is its first."""
    number = 0
    for shift in range(0, 33, 3):
        if group >> 3 >= len(words):
            break
        bits = int(words[group >> 3]) >> 28 - 4 * (group & 7)
        number, group = number | (bits & 7) << shift, group + 1
        if not bits & 8:
            return number, group
    raise ValueError("its RVL data is cut or garbled")
