import numpy as np
import pytest

from transmot_ros.formats.sequence import DetectionTable, Sequence


@pytest.mark.parametrize(
    ("detected", "looked_at"),
    [
        ([7, 12, 22, 27, 32], [2, 7, 12, 17, 22, 27, 32, 37]),
        ([0, 7, 15, 22, 30, 37], [0, 7, 15, 22, 30, 37]),  # 4 Hz from 30
        ([0, 5, 10, 15, 16], range(40)),
        ([3, 13, 23], range(40)),
    ],
)
def test_frames_that_the_detector_plainly_skipped_are_left_out(detected, looked_at):
    count = len(detected)
    table = DetectionTable(np.array(detected), np.zeros((count, 4)), np.ones(count), np.zeros(count, int))
    thinned = Sequence("", np.arange(40.0), None, table).thinned()
    assert thinned.stamps.tolist() == list(looked_at)
    assert thinned.stamps[thinned.detections.frames].tolist() == detected
