import os
import subprocess
import sys
import timeit

import numpy as np
import pytest

from transmot_ros.runtime.engines import quicker_of


@pytest.mark.parametrize(("launch", "choices"), [(0, "gggg"), (20, "ccgg"), (100, "cccc")])
def test_the_gpu_takes_over_from_the_size_at_which_it_proved_quicker(monkeypatch, launch, choices):
    """Each engine returns its cost, which stands in for the clock."""
    monkeypatch.setattr(timeit, "repeat", lambda call, **_: [call()[0]])
    blanks = [[np.zeros(size)] for size in (1, 16, 32, 64)]
    engine = quicker_of(lambda rows: [len(rows), "c"], lambda rows: [launch, "g"], blanks)
    assert "".join(engine(np.zeros(size))[1] for size in (1, 31, 32, 500)) == choices


def test_onnxruntime_loads_only_for_the_cpu_and_keeps_no_telemetry(tmp_path):
    code = (
        "import sys, transmot_ros.tracking.tracker\n"
        "from transmot_ros.model.config import KIND\n"
        "from transmot_ros.runtime import engines, weights\n"
        "print('onnxruntime' in sys.modules)\n"
        "engines.open_engine(weights.open_weights('default', KIND), 'cpu', None, None)\n"
        "print('onnxruntime' in sys.modules)"
    )
    environment = {"HOME": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True) == "False\nTrue\n"
    assert not list(tmp_path.iterdir())  # where it would keep an id for the machine
