import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from transmot_ros.geometry.upright import UPRIGHT

BOX, OTHER = (0.0, 0.0, 40.0, 100.0), (20.0, 50.0, 100.0, 150.0)


def test_overlaps_and_distances_of_two_upright_boxes():
    assert UPRIGHT.iou(BOX, OTHER) == pytest.approx(1000 / 11000)
    assert (UPRIGHT.share_inside(BOX, OTHER), UPRIGHT.share_inside(OTHER, BOX)) == (0.25, 0.125)
    assert UPRIGHT.size_ratio(BOX, OTHER) == UPRIGHT.size_ratio(OTHER, BOX) == 2
    assert UPRIGHT.top_distance(BOX, OTHER) == pytest.approx(np.hypot(40, 50) / 100)
    assert UPRIGHT.is_in_front(OTHER, BOX) and not UPRIGHT.is_in_front(BOX, OTHER)


def test_a_box_comes_back_from_the_filters_axes():
    assert UPRIGHT.from_axes(np.array(UPRIGHT.to_axes(OTHER))) == pytest.approx(OTHER)


def test_a_blend_whose_sides_cross_is_no_box():
    assert UPRIGHT.blend(np.array(BOX), OTHER, np.full(4, 0.5))
    assert not UPRIGHT.blend(np.array(BOX), (60.0, 0.0, 100.0, 100.0), np.array([1.0, 0, 0, 0]))


def test_a_geometry_of_three_numbers_trains_and_tracks_with_no_index_out_of_bounds(tmp_path):
    path = os.pathsep.join([str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH", "")])
    environment = os.environ | {"PYTHONPATH": path, "NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, Path(__file__).with_name("discs.py")], env=environment)
    np.testing.assert_allclose(json.loads(printed), [[1, 218, 130, 20], [2, 518, 160, 30], [3, 368, 330, 25]], atol=2)
