import sys

import numpy as np
import pytest

from benchmarks.speed import report
from benchmarks.speed.sections import trial
from benchmarks.speed.trial import OURS, Timing
from benchmarks.speed.workloads import Workload


@pytest.mark.parametrize("layout", ["tiled", "fitted", "packed", "turnover"])
@pytest.mark.parametrize("objects", [5, 276])
def test_a_crowd_has_the_size_that_it_is_named_for(layout, objects):
    [(_, frames)] = Workload("", layout, objects).runs()
    detections = [frame.detections for frame in frames]
    assert np.mean([len(rows) for rows in detections]) == pytest.approx(objects, rel=0.02)
    if layout in ("fitted", "packed"):
        assert np.median(np.vstack(detections)[:, 2]) < 1920 and np.vstack(detections)[:, 0].max() < 1920


def test_a_trial_times_every_frame_in_its_own_process():
    [timing] = trial(sys.executable, OURS, [Workload("few", objects=5)], settings={"device": "cpu"})
    assert (timing.workload, timing.frames) == ("few", 150)
    assert sum(timing.stages) == pytest.approx(1)


def test_the_lead_is_over_the_fastest_peer(capsys):
    medians = {OURS: 2.0, "slow": 30.0, "fast": 5.0}
    report.peer_table("", [Timing(name, "work", 5, 9, 1.0, ms, ms, 2 * ms) for name, ms in medians.items()])
    assert "| work | 2.00 (4.00) | 30.0 (60.0) | 5.00 (10.0) | 2.5× |" in capsys.readouterr().out
