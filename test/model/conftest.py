import functools

import numpy as np
import pytest

from transmot_ros.model.config import KIND, ModelConfig
from transmot_ros.runtime.weights import open_weights
from transmot_ros.training.clips import Clip
from transmot_ros.training.samples import run_clip
from transmot_ros.training.simulated_embeddings import simulate_embeddings
from transmot_ros.training.simulator import simulate


@pytest.fixture(scope="session")
def samples_for():
    """Graphs that the tracker builds among dancers for some configuration, with their targets."""

    @functools.cache
    def samples(config):
        scene, rng = simulate(3, "dancers", seconds=4, rate=20), np.random.default_rng(0)
        return run_clip(Clip.of(scene, simulate_embeddings(Clip.of(scene), rng)), config, None, rng)

    return samples


@pytest.fixture
def config():
    return ModelConfig.of(open_weights("default", KIND))


@pytest.fixture
def samples(samples_for, config):
    return samples_for(config)
