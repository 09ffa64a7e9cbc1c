"""The encoder's training loop."""

import math
from collections.abc import Iterator
from pathlib import Path

import torch

from transmot_ros.runtime.export import save_weights
from transmot_ros.runtime.weights import Weights
from transmot_ros.training.appearance.batches import Batches
from transmot_ros.training.appearance.footage import Footage
from transmot_ros.training.appearance.loss import pair_loss
from transmot_ros.training.checkpoint import Checkpoint
from transmot_ros.vision.appearance import KIND
from transmot_ros.vision.crops import HEIGHT, WIDTH, tone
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
    run = f"{steps} steps, seed {seed}, {sum(len(each.views) for clip in footage for each in clip.subjects)} views"
    checkpoint = Checkpoint(out, run, encoder, [optimiser])
    first = checkpoint.restore() if checkpoint.path.exists() else 0
    for step in range(first, steps):
        schedule = min(1, (step + 1) / WARM_UP) * math.cos(math.pi / 2 * step / steps) ** 2
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * schedule
        crops = torch.from_numpy(tone(batches[step]))
        loss = pair_loss(*encoder(crops))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        if (step + 1) % CHECKPOINT_EVERY == 0:
            checkpoint.keep(step + 1)
        yield step + 1, loss.item()
    save_weights(encoder, Weights(out, CONFIG, licence), KIND, [torch.zeros(2, 3, HEIGHT, WIDTH)])
    checkpoint.path.unlink(missing_ok=True)
