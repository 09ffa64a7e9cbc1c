from types import SimpleNamespace

import numpy as np
import pytest

from transmot_ros.vision.birds_eye import BirdsEye
from transmot_ros.vision.drawing import colour_of


def outline(view, x, y, yaw):
    """The rows and the columns of a bus's outline and label."""
    boxes = np.array([[x, y, 0, 12, 1, 3, yaw]])
    tracks = SimpleNamespace(ids=np.array([7]), boxes=boxes, classes=np.array([-1]), unseen=np.zeros(1))
    return np.nonzero((view.draw(tracks, None, 0.0) == colour_of(7)).all(axis=2))


def test_x_points_up_and_y_left_and_yaw_turns_to_the_left():
    rows, columns = outline(BirdsEye(np.array([(-20, -20), (20, 20)])), 10, 10, np.pi / 4)
    assert (np.median(rows), np.median(columns)) == pytest.approx((273, 273), abs=25)
    assert np.corrcoef(rows, columns)[0, 1] > 0.9  # Its front is further up and further left.


def test_without_an_extent_the_view_widens_to_its_tracks():
    view = BirdsEye()
    assert all(len(outline(view, x, y, 0)[0]) > 100 for x, y in [(5, 0), (-60, 30), (5, 0)])
