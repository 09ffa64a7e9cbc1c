import os
import shutil
import subprocess
import sys

from transmot_ros.formats.motchallenge import write_sequence
from transmot_ros.runtime.kernel_cache import PACKAGE
from transmot_ros.training.simulator import simulate

USE = """
import numpy as np
from transmot_ros import Tracker, Tracker3D
from transmot_ros.cli import app

tracker, tracker_3d = Tracker(), Tracker3D()
for _ in range(20):
    tracker.update([[9, 9, 50, 90], [30, 9, 70, 90]], image=np.zeros((99, 99, 3), "u1"), angles=[1, 0], depths=[2, 5])
    tracker_3d.update([[9, 0, 1, 4, 2, 2, 0]], [5.0], ["car"])
Tracker(weights="research", association="iou", tau_M=1.0).update([[9, 9, 50, 90]])
print(len(tracker.predict(1.0)), len(tracker_3d.predict(1.0)), len(tracker_3d.occluded()))
app(["bag", "scene", "bag"], standalone_mode=False)
app(["track", "bag", "--out", "out", "--offline", "--bag"], standalone_mode=False)
"""


def test_after_it_another_user_compiles_nothing(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "transmot_ros", ignore=shutil.ignore_patterns("__pycache__"))
    write_sequence(simulate(1, "walkers", seconds=2, rate=10), tmp_path / "scene")
    subprocess.run([sys.executable, "-m", "transmot_ros", "compile"], cwd=tmp_path, check=True)

    other_user = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "own")}
    assert subprocess.check_output([sys.executable, "-c", USE], cwd=tmp_path, env=other_user).startswith(b"2 1 0\n")
    assert any((tmp_path / "out").glob("*.txt"))
    assert [path.name for path in tmp_path.glob("own/*/*/*")] == []
