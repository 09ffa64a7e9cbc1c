"""Muon for the hidden matrices and AdamW for the rest."""

import torch
from torch import Tensor, nn

MIN_SIDE = 8  # Bound: only the output layers are narrower than this.
WEIGHT_DECAY = 0.1  # Estimate: it keeps a small network from learning the simulator's quirks.
CLIP = 1.0  # Estimate: the usual limit on the gradient's norm.


class Optimiser:
    def __init__(self, network: nn.Module) -> None:
        self._parameters = list(network.parameters())
        hidden = [tensor for tensor in self._parameters if tensor.ndim == 2 and min(tensor.shape) >= MIN_SIDE]
        rest = [tensor for tensor in self._parameters if tensor.ndim != 2 or min(tensor.shape) < MIN_SIDE]
        self.parts = [
            torch.optim.Muon(hidden, weight_decay=WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(rest, weight_decay=0.0, fused=True),
        ]

    def step(self, loss: Tensor, learning_rate: float) -> None:
        loss.backward()
        nn.utils.clip_grad_norm_(self._parameters, CLIP, error_if_nonfinite=True, foreach=True)
        for part in self.parts:
            part.param_groups[0]["lr"] = learning_rate
            part.step()
            part.zero_grad()
