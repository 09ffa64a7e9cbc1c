"""The encoder's training loop."""

import math
from collections.abc import Iterator
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file

from transmot_ros.formats.output import atomic
from transmot_ros.runtime.export import save_weights
from transmot_ros.runtime.weights import Weights
from transmot_ros.training.appearance.batches import Batches
from transmot_ros.training.appearance.footage import Footage
from transmot_ros.training.appearance.loss import pair_loss
from transmot_ros.vision.appearance import KIND
from transmot_ros.vision.crops import HEIGHT, WIDTH
from transmot_ros.vision.encoder import Encoder

CONFIG = {"width": 64, "parts": 6}
LEARNING_RATE = 5e-3
WEIGHT_DECAY = 0.05
WARM_UP = 100  # steps
CHECKPOINT_EVERY = 200  # steps


def train(footage: list[Footage], out: Path, *, steps: int, seed: int, licence: str) -> Iterator[tuple[int, float]]:
    """Train an encoder and write it to `out`, yielding the steps done and the loss after each.

    An interrupted run leaves a checkpoint beside `out`, from which the same call goes on to the same result.
    """
    torch.manual_seed(seed)
    encoder = Encoder(**CONFIG)
    optimiser = torch.optim.AdamW(encoder.parameters(), weight_decay=WEIGHT_DECAY)
    batches = Batches(footage, seed)
    checkpoint = out.with_suffix(".checkpoint")
    run = f"{steps} steps, seed {seed}, {sum(len(each.views) for clip in footage for each in clip.subjects)} views"
    first = _restore(checkpoint, run, encoder, optimiser) if checkpoint.exists() else 0
    for step in range(first, steps):
        schedule = min(1, (step + 1) / WARM_UP) * math.cos(math.pi / 2 * step / steps) ** 2
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * schedule
        crops = torch.from_numpy(batches[step]).contiguous(memory_format=torch.channels_last)
        loss = pair_loss(*encoder(crops))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        if (step + 1) % CHECKPOINT_EVERY == 0:
            _keep(checkpoint, run, encoder, optimiser)
        yield step + 1, loss.item()
    save_weights(encoder, Weights(out, CONFIG, licence), KIND, [torch.zeros(2, 3, HEIGHT, WIDTH)])
    checkpoint.unlink(missing_ok=True)


def _keep(checkpoint: Path, run: str, encoder: Encoder, optimiser: torch.optim.Optimizer) -> None:
    states = optimiser.state_dict()["state"]
    moments = {f"{index}/{name}": tensor for index, state in states.items() for name, tensor in state.items()}
    with atomic(checkpoint) as draft:
        save_file(encoder.state_dict() | moments, draft, {"run": run})


def _restore(checkpoint: Path, run: str, encoder: Encoder, optimiser: torch.optim.Optimizer) -> int:
    """Load the checkpoint, and return how many steps it has done."""
    try:
        with safe_open(checkpoint, "pt") as file:
            kept = (file.metadata() or {}).get("run")
    except SafetensorError as error:
        raise ValueError(f"{checkpoint} is damaged: delete it to start again ({error})") from error
    if kept != run:
        raise ValueError(f"{checkpoint} is from another run ({kept}; this is {run}): delete it to start again")
    tensors = load_file(checkpoint)
    encoder.load_state_dict({name: tensors.pop(name) for name in encoder.state_dict()})
    states: dict[int, dict[str, torch.Tensor]] = {}
    for key, tensor in tensors.items():
        index, name = key.split("/")
        states.setdefault(int(index), {})[name] = tensor
    optimiser.load_state_dict(optimiser.state_dict() | {"state": states})
    return int(states[0]["step"])
