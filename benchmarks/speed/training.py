"""One round of training on simulated scenes; prints samples a second while gathering and while learning."""

import sys
import tempfile
import time
from itertools import accumulate
from pathlib import Path

from transmot_ros.model.config import KIND, ModelConfig
from transmot_ros.runtime.devices import resolve_device
from transmot_ros.runtime.weights import open_weights
from transmot_ros.training.trainer import PASSES, Plan, Trainer

SAMPLES = 3000


def main() -> None:
    plan = Plan(
        config=ModelConfig.of(open_weights("default", KIND)),
        suites=(),
        simulated_share=1.0,
        encoder=None,
        start="default",
        rounds=1,
        samples=SAMPLES,
        learning_rate=1e-3,
        seed=0,
    )
    steps: list[tuple[float, float]] = []
    with tempfile.TemporaryDirectory() as folder:
        trainer = Trainer(plan, Path(folder) / "weights.safetensors", "unstated", resolve_device(sys.argv[1]))
        start = time.perf_counter()
        list(trainer.run(lambda share: steps.append((share, time.perf_counter()))))
    shares, times = zip(*steps, strict=True)
    # Gathering is the first half of a round.
    gathered = next(moment for done, moment in zip(accumulate(shares), times, strict=True) if done > 0.5 - 1e-9)
    print(SAMPLES / (gathered - start), PASSES * SAMPLES / (times[-1] - gathered))
