import numpy as np
import pytest

from transmot_ros.model.config import ModelConfig
from transmot_ros.training.clips import Clip
from transmot_ros.training.imagined_looks import imagine_looks
from transmot_ros.training.samples import run_clip
from transmot_ros.training.simulator import simulate


@pytest.fixture(scope="session")
def samples():
    """Graphs that the tracker built among dancers, with their targets."""
    scene, rng = simulate(3, "dancers", seconds=4, rate=20), np.random.default_rng(0)
    return run_clip(Clip.of(scene, imagine_looks(Clip.of(scene), rng)), ModelConfig(), None, rng)
