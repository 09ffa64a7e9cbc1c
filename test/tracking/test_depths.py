import numpy as np
import pytest

from benchmarks import shapes
from transmot_ros import Tracker


@pytest.fixture(scope="module", params=["default", "research"])
def tracker(request):
    return Tracker(weights=request.param, device="cpu")


def switches(tracker, make, count, *arguments):
    """With angles or depths, and without."""
    scenes = [make(np.random.default_rng(seed), *arguments) for seed in range(count)]
    return [sum(shapes.switches(scene, tracker, informed) for scene in scenes) for informed in (True, False)]


@pytest.mark.parametrize("rate", [5, 10, 30])
def test_two_people_who_meet_and_turn_back_keep_their_ids(tracker, rate):
    tracker.reset()
    for stamp in np.arange(0, 4, 1 / rate):
        gap = 150 * abs(stamp - 2)
        boxes = [[600 - gap, 200, 680 - gap, 440], [600 + gap, 200, 680 + gap, 440]]
        tracks = tracker.update(boxes, [0.9, 0.9], stamp=stamp, depths=[2.5, 5.0])
        assert tracks.detection_index.tolist() == [0, 1]


@pytest.mark.parametrize(("make", "count"), [(shapes.meeting, 40), (shapes.long_objects, 30)])
def test_depths_and_angles_at_least_halve_the_switches(tracker, make, count):
    informed, plain = switches(tracker, make, count)
    assert plain > 10 and 2 * informed <= plain


@pytest.mark.parametrize("fault", shapes.SPOILED)
def test_missing_or_wrong_depths_are_no_worse_than_none(fault):
    informed, plain = switches(Tracker(device="cpu"), shapes.meeting, 30, shapes.SPOILED[fault])
    assert informed <= plain


@pytest.mark.parametrize("unknown", [np.nan, 0, -1, np.inf])
def test_unknown_depths_change_nothing_at_all(unknown):
    one, other = Tracker(device="cpu"), Tracker(device="cpu")
    for seen in shapes.meeting(np.random.default_rng(0)):
        plain = one.update(seen.bounds, stamp=seen.stamp)
        tracks = other.update(seen.bounds, stamp=seen.stamp, depths=[unknown] * len(seen.bounds))
        np.testing.assert_equal(vars(tracks), vars(plain))
    with pytest.raises(ValueError, match=r"depths must have shape \(2,\)"):
        one.update(seen.bounds, depths=[1.0])
