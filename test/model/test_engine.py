import subprocess
import sys

import numpy as np
import pytest
import torch

from transmot_ros import Tracker
from transmot_ros.formats.results import track_sequence
from transmot_ros.formats.scoring import score
from transmot_ros.model.config import KIND, PRESETS
from transmot_ros.model.engine import by_size, open_engine, open_torch_engine
from transmot_ros.runtime.weights import open_weights
from transmot_ros.training.samples import collate
from transmot_ros.training.simulator import simulate

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.mark.parametrize("name", ["default", "simulated"])
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_torch_agrees_with_the_export(samples, name, device):
    weights = open_weights(name, KIND)
    exported, original = open_engine(weights, "cpu"), open_torch_engine(weights, device)
    for graphs, _ in samples:
        for ours, theirs in zip(exported(*graphs), original(*graphs), strict=True):
            np.testing.assert_allclose(ours, theirs, atol=2e-4)


def test_only_large_graphs_are_worth_a_gpu(samples):
    few, many = samples[-1].graphs, collate(samples * 20).graphs
    choice = by_size(lambda *_: "small", lambda *_: "large", PRESETS["default"])
    assert (choice(*few), choice(*many)) == ("small", "large")


@needs_cuda
def test_cuda_tracks_as_well_as_the_cpu():
    scene = simulate(1, "walkers", rate=15)
    cpu, cuda = (score([(scene, track_sequence(Tracker(device=device), scene))]).hota for device in ("cpu", "cuda"))
    assert cuda == pytest.approx(cpu, abs=0.5)


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_missing_cuda_is_refused_and_auto_takes_the_cpu():
    with pytest.raises(RuntimeError, match="device is cuda, but"):
        Tracker(device="cuda")
    assert Tracker(device="auto").device == "cpu"


def test_a_cpu_run_never_imports_torch():
    program = "import sys, transmot_ros; transmot_ros.Tracker(device='cpu'); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"
