"""Muon for the hidden matrices and AdamW for the rest, with state that fits in a safetensors file."""

import torch
from torch import Tensor, nn

LEAST_SIDE = 8  # narrower matrices are output layers
WEIGHT_DECAY = 0.02
CLIP = 1.0


class Optimiser:
    def __init__(self, network: nn.Module) -> None:
        self._parameters = list(network.parameters())
        hidden = [tensor for tensor in self._parameters if tensor.ndim == 2 and min(tensor.shape) >= LEAST_SIDE]
        rest = [tensor for tensor in self._parameters if tensor.ndim != 2 or min(tensor.shape) < LEAST_SIDE]
        self._parts = [
            torch.optim.Muon(hidden, weight_decay=WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(rest, weight_decay=0.0, fused=True),
        ]

    def step(self, loss: Tensor, learning_rate: float) -> None:
        loss.backward()
        nn.utils.clip_grad_norm_(self._parameters, CLIP, error_if_nonfinite=True, foreach=True)
        for part in self._parts:
            part.param_groups[0]["lr"] = learning_rate
            part.step()
            part.zero_grad()

    def tensors(self) -> dict[str, Tensor]:
        return {
            f"{number}/{index}/{name}": value
            for number, part in enumerate(self._parts)
            for index, state in part.state_dict()["state"].items()
            for name, value in state.items()
        }

    def load(self, tensors: dict[str, Tensor]) -> None:
        whole = [part.state_dict() for part in self._parts]
        for key, value in tensors.items():
            number, index, name = key.split("/")
            whole[int(number)]["state"].setdefault(int(index), {})[name] = value
        for part, state in zip(self._parts, whole, strict=True):
            part.load_state_dict(state)
