import numpy as np

from transmot_ros.formats.results import interpolate, tabulate
from transmot_ros.formats.sequence import TrackTable


def table(*rows):
    frames, ids, lefts = np.array(rows).T
    return TrackTable(frames, lefts[:, None] + np.array([0.0, 0, 10, 20]), ids, np.ones(len(ids)))


def test_interpolation_fills_short_gaps_within_one_track():
    tracks = table((0, 1, 0), (0, 2, 50), (3, 1, 30), (4, 2, 90), (6, 3, 0))
    expected = table((0, 1, 0), (0, 2, 50), (1, 1, 10), (2, 1, 20), (3, 1, 30), (4, 2, 90), (6, 3, 0))
    filled = interpolate(tracks, max_gap=2)
    assert (filled.frames.tolist(), filled.ids.tolist()) == (expected.frames.tolist(), expected.ids.tolist())
    np.testing.assert_allclose(filled.boxes, expected.boxes)


def test_no_tracks_interpolate_to_none():
    assert interpolate(tabulate([]), max_gap=5).boxes.shape == (0, 4)
