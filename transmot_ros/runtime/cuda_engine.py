"""Running a network as CUDA graphs: one launch for a frame, where eager torch makes one for each operation."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from transmot_ros.runtime.torch_engine import TorchEngine

ALIGNMENT = 256  # Bound: CUDA aligns its own allocations to this many bytes.


class CudaEngine:
    """Called like `OnnxEngine`. Each output has a row for each row of the last input.

    A graph's shapes are fixed, so one is captured for each of `blanks`, and inputs are padded to the first that is
    longer in every array. Padding must not reach real rows: a blank's indices all point to the last row of their
    target, which is always padding. Inputs that outgrow every blank run eagerly.
    """

    def __init__(self, network: nn.Module, blanks: Sequence[Sequence[np.ndarray]]) -> None:
        self._eager = TorchEngine(network, "cuda")
        for layer in network.modules():
            if isinstance(layer, nn.Linear):  # cuBLAS picks quicker kernels for narrow weights in this order
                layer.weight.data = layer.weight.data.T.contiguous().T
        self._stream = torch.cuda.Stream()  # so that a frame does not queue behind a detector in the same process
        self._stream.wait_stream(torch.cuda.current_stream())
        pool = torch.cuda.graph_pool_handle()  # the largest goes first, and the others reuse its memory
        self._captures = [Capture(network, blank, self._stream, pool) for blank in reversed(blanks)][::-1]

    def __call__(self, *arrays: np.ndarray) -> list[np.ndarray]:
        with torch.cuda.stream(self._stream):
            for capture in self._captures:
                if capture.holds(arrays):
                    capture.launch(arrays)
                    self._stream.synchronize()
                    return [output[: len(arrays[-1])].copy() for output in capture.outputs]
            return self._eager(*arrays)


class Capture:
    """The upload, the network and the download at one size, from and to pinned memory."""

    @torch.inference_mode(False)  # whichever modes the caller is in
    @torch.autocast("cuda", enabled=False)
    @torch.no_grad()
    def __init__(self, network: nn.Module, blank: Sequence[np.ndarray], stream: torch.cuda.Stream, pool: Any) -> None:
        *starts, total = accumulate((-(-array.nbytes // ALIGNMENT) * ALIGNMENT for array in blank), initial=0)
        staged = torch.empty(total, dtype=torch.uint8, pin_memory=True)  # one block, for one upload

        def split(block: Tensor) -> list[Tensor]:
            return [
                block[start : start + array.nbytes].view(torch.from_numpy(array).dtype).view(array.shape)
                for start, array in zip(starts, blank, strict=True)
            ]

        def run() -> Sequence[Tensor]:
            return network(*split(staged.to("cuda", non_blocking=True)))

        self._inputs = [tensor.numpy() for tensor in split(staged)]
        self._padding = [array[-1] if array.dtype.kind == "i" else None for array in blank]
        self._stage(blank)
        with torch.cuda.stream(stream):  # libraries set themselves up on a first call, which cannot be captured
            results = [output.cpu().pin_memory() for output in run()]
        self.outputs = [result.numpy() for result in results]
        self._graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self._graph, pool=pool, stream=stream, capture_error_mode="thread_local"):
            for result, output in zip(results, run(), strict=True):
                result.copy_(output, non_blocking=True)
        with torch.cuda.stream(stream):
            self._graph.replay()  # the first launch is slow
        stream.synchronize()

    def holds(self, arrays: Sequence[np.ndarray]) -> bool:
        return all(len(array) < len(buffer) for array, buffer in zip(arrays, self._inputs, strict=True))

    def launch(self, arrays: Sequence[np.ndarray]) -> None:
        self._stage(arrays)
        self._graph.replay()

    def _stage(self, arrays: Sequence[np.ndarray]) -> None:
        for array, buffer, padding in zip(arrays, self._inputs, self._padding, strict=True):
            buffer[: len(array)] = array
            if padding is not None:  # what other rows hold from earlier frames does not matter
                buffer[len(array) :] = padding
