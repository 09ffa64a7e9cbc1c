import numpy as np
import pytest

from transmot_ros.model.config import KIND, ModelConfig
from transmot_ros.model.engine import blank_graphs
from transmot_ros.runtime import compiled_engine, kernel_cache
from transmot_ros.runtime.compiled_engine import CompiledEngine
from transmot_ros.runtime.compiler.tensors import UnsupportedError
from transmot_ros.runtime.onnx_engine import OnnxEngine
from transmot_ros.runtime.weights import open_weights


def random_graphs(weights, tracklets, scale=1.0):
    rng, graphs = np.random.default_rng(tracklets), blank_graphs(ModelConfig.of(weights), tracklets)
    for name, array in graphs._asdict().items():
        if array.dtype.kind == "i":
            array[:] = rng.permutation(len(array)) % (array[0] + 1)
        elif name not in ("observed", "state_weights", "candidate_weights"):
            array[:] = scale * rng.normal(size=array.shape)
    return graphs


def assert_agrees(engine, weights):
    general = OnnxEngine(weights)
    for tracklets, scale in ((1, 1), (300, 1), (3, 1), (7, 10)):
        graphs = random_graphs(weights, tracklets, scale)
        for ours, theirs in zip(engine(*graphs), general(*graphs), strict=True):
            np.testing.assert_allclose(ours, theirs, atol=2e-4, equal_nan=False)


@pytest.mark.parametrize("name", ["default", "research", "default-3d"])
def test_shipped_networks_compile_and_agree_with_onnx_runtime_as_sizes_rise_and_fall(name):
    weights = open_weights(name, KIND)
    assert_agrees(CompiledEngine(weights), weights)


def test_so_does_the_code_for_a_processor_without_wide_vectors(monkeypatch):
    triple = compiled_engine.host()[0]
    monkeypatch.setattr(compiled_engine, "host", lambda: (triple, "generic", ""))
    weights = open_weights("default", KIND)
    assert_agrees(CompiledEngine(weights), weights)


def test_wild_indices_and_short_arrays_lead_nowhere_outside_the_memory():
    weights = open_weights("default", KIND)
    graphs = random_graphs(weights, 200)
    wild = graphs._replace(
        rows=graphs.rows - 2**40, state_receivers=graphs.state_receivers + 2**40, pairs=graphs.pairs[:1]
    )
    assert [len(output) for output in CompiledEngine(weights)(*wild)] == [800] * 3


def test_the_code_is_made_once_and_again_if_its_file_is_damaged(tmp_path, monkeypatch):
    monkeypatch.setattr(kernel_cache, "INSTALLED", None)
    monkeypatch.setattr(kernel_cache, "own_folder", lambda: tmp_path)
    weights = open_weights("default", KIND)
    CompiledEngine(weights)
    (path,) = tmp_path.rglob("network-*")
    made = path.stat().st_ino
    CompiledEngine(weights)
    assert path.stat().st_ino == made
    path.write_bytes(path.read_bytes()[:-9])
    assert_agrees(CompiledEngine(weights), weights)


def test_other_operations_are_left_to_the_general_runtime():
    with pytest.raises(UnsupportedError, match="Conv"):
        CompiledEngine(open_weights("appearance-drawn", "encoder"))
