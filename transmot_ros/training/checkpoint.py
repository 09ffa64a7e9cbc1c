"""A run's network and optimisers in one safetensors file, from which the same run resumes."""

from collections.abc import Sequence
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import nn
from torch.optim import Optimizer

from transmot_ros.runtime.output import atomic


class Checkpoint:
    """Lies beside the weights `out`. `run` describes the options that decide their result.

    Weights with no checkpoint beside them are finished, and a run that would overwrite them is refused.
    """

    def __init__(self, out: Path, run: str, network: nn.Module, optimisers: Sequence[Optimizer]) -> None:
        self.path = out.with_suffix(".checkpoint")
        if out.exists() and not self.path.exists():
            raise FileExistsError(f"{out} exists: remove it, or name another file")
        self._run, self._network, self._optimisers = run, network, optimisers

    def keep(self, done: int) -> None:
        """Record the state after `done` steps or rounds."""
        moments = {
            f"{number}/{index}/{name}": tensor
            for number, optimiser in enumerate(self._optimisers)
            for index, state in optimiser.state_dict()["state"].items()
            for name, tensor in state.items()
        }
        with atomic(self.path) as draft:
            save_file(self._network.state_dict() | moments, draft, {"run": self._run, "done": str(done)})

    def restore(self) -> int:
        """Load the state, and return how much was done."""
        try:
            with safe_open(self.path, "pt") as file:
                header = file.metadata() or {}
        except SafetensorError as error:
            raise ValueError(f"{self.path} is damaged: delete it to start again ({error})") from error
        if header.get("run") != self._run:
            raise ValueError(
                f"{self.path} is from another run ({header.get('run')}; this is {self._run}): "
                "repeat those other options, or delete it to start again"
            )
        tensors = load_file(self.path)
        self._network.load_state_dict({name: tensors.pop(name) for name in self._network.state_dict()})
        states = [optimiser.state_dict() for optimiser in self._optimisers]
        for key, tensor in tensors.items():
            number, index, name = key.split("/")
            states[int(number)]["state"].setdefault(int(index), {})[name] = tensor
        for optimiser, state in zip(self._optimisers, states, strict=True):
            optimiser.load_state_dict(state)
        return int(header["done"])
