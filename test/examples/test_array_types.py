import numpy as np
import pytest

from transmot_ros import Tracker

torch = pytest.importorskip("torch")


def last_tracks(convert):
    tracker = Tracker()
    for frame in range(10):
        boxes = [[100.0 + 4 * frame, 48.0, 160.0 + 4 * frame, 220.0], [200.0, 80.0, 250.0, 210.0]]
        tracks = tracker.update(convert(boxes), convert([0.875, 0.75]), convert([0.0, 2.0]), stamp=frame / 30)
    return tracks.ids.tolist(), tracks.boxes.tolist(), tracks.classes.tolist()


@pytest.mark.parametrize(
    "convert",
    [
        np.array,
        torch.tensor,
        lambda values: torch.tensor(values, requires_grad=True),
        lambda values: torch.tensor(values, dtype=torch.float16),
        lambda values: torch.tensor(values, dtype=torch.bfloat16),
    ],
    ids=["numpy", "tensor", "with gradients", "float16", "bfloat16"],
)
def test_a_detectors_arrays_and_tensors_track_as_lists_do(convert):
    expected = last_tracks(list)
    assert len(expected[0]) == 2 and last_tracks(convert) == expected
