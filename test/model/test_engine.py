import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch

from transmot_ros import Tracker
from transmot_ros.formats.results import track_sequence
from transmot_ros.formats.scoring import score
from transmot_ros.model.config import KIND, ModelConfig
from transmot_ros.model.engine import PADDED_SIZES, Network, blank_graphs
from transmot_ros.model.graphs import Graphs
from transmot_ros.model.network import TransMOT
from transmot_ros.runtime.torch_engine import TorchEngine, load_into
from transmot_ros.runtime.weights import open_weights
from transmot_ros.training.samples import collate
from transmot_ros.training.simulator import simulate

FORMAT_1 = [Path(__file__).parent / f"format_1/{name}.safetensors" for name in ("simulated", "paper", "visual")]
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


def assert_same_scores(ours, theirs):
    for one, other in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(one, other, atol=2e-4)


@pytest.mark.parametrize("name", ["default", *FORMAT_1], ids=lambda name: Path(name).stem)
def test_torch_agrees_with_the_export(samples_for, name):
    weights = open_weights(name, KIND)
    config = ModelConfig.of(weights)
    exported, original = Network(weights, "cpu"), TorchEngine(load_into(TransMOT(config), weights), "cpu")
    for graphs, _ in samples_for(config):
        assert_same_scores(exported(*graphs), original(*graphs))


def test_padding_with_a_blank_changes_no_score_whatever_earlier_frames_left_in_it(samples, config):
    engine, graphs = Network(open_weights("default", KIND), "cpu"), samples[-1].graphs
    padded = blank_graphs(config, tracklets=64)
    for buffer, array in zip(padded, graphs, strict=True):
        if buffer.dtype.kind == "f":
            buffer[:] = np.nan
        buffer[: len(array)] = array
    assert_same_scores([output[: len(graphs.pairs)] for output in engine(*padded)], engine(*graphs))


@needs_cuda
@pytest.mark.parametrize("device", ["cuda", "auto"])
def test_cuda_agrees_with_the_export_as_sizes_rise_and_fall(samples, device):
    weights = open_weights("default", KIND)
    exported, on_gpu = Network(weights, "cpu"), Network(weights, device)
    crowds = [[tensor.numpy() for tensor in collate(samples * copies).graphs] for copies in (1, 40, 5, 2)]
    assert len(Graphs(*crowds[1]).observed) > PADDED_SIZES[-1]
    for graphs in [*crowds, *(sample.graphs for sample in samples)]:
        assert_same_scores(on_gpu(*graphs), exported(*graphs))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_a_callers_half_precision_does_not_reach_the_network(samples, config, device):
    weights, graphs = open_weights("default", KIND), samples[-1].graphs
    expected = Network(weights, "cpu")(*graphs)
    with torch.inference_mode(), torch.autocast(device):
        engines = Network(weights, device), TorchEngine(load_into(TransMOT(config), weights), device)
        for engine in engines:
            assert_same_scores(engine(*graphs), expected)
    assert_same_scores(engines[0](*graphs), expected)


@needs_cuda
def test_engines_on_one_gpu_may_run_in_threads(samples):
    weights = open_weights("default", KIND)
    exported, engines = Network(weights, "cpu"), [Network(weights, "cuda") for _ in range(3)]

    def check(engine):
        for graphs, _ in samples * 5:
            assert_same_scores(engine(*graphs), exported(*graphs))

    with ThreadPoolExecutor() as pool:
        list(pool.map(check, engines))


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
