import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from transmot_ros import Tracker
from transmot_ros.tracking.clock import MAX_STEP, advance_clock
from transmot_ros.tracking.state import new_stream_stats


def steps_for(stamps):
    stats, steps = new_stream_stats(), []
    for stamp in stamps:
        advance_clock(stats[0], float(stamp))
        steps.append(stats["step"][0])
    return np.array(steps[1:])


@pytest.mark.parametrize("rate", [4, 30, 120])
def test_even_stamps_with_dropped_frames_and_a_pause_pass_through(rate):
    stamps = np.delete(np.arange(200), [20, 50, 51, *range(90, 150)]) / rate
    np.testing.assert_allclose(steps_for(stamps), np.diff(stamps), atol=1e-9)


@pytest.mark.parametrize("group", [2, 3, 4])
@pytest.mark.parametrize("rate", [10, 30])
def test_bunched_stamps_give_nearly_even_steps(rate, group):
    frames = np.arange(300)
    steps = steps_for(frames // group * group / rate + frames % group * 0.0005)
    np.testing.assert_allclose(steps[60:], 1 / rate, rtol=0.35)


def test_a_slow_stream_goes_by_frames_until_it_is_quick_again():
    steps = steps_for(np.cumsum([0] + [7] * 10 + [0.05] * 10))
    np.testing.assert_allclose(steps, [MAX_STEP] * 10 + [0.05] * 10)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([0, 1e-5, 0.003, 0.03, 0.3, 3, 1e6]), min_size=2, max_size=60))
def test_the_clock_never_runs_backward(gaps):
    steps = steps_for(np.cumsum(gaps))
    assert np.isfinite(steps).all() and (steps >= 0).all()


def test_a_slow_stream_is_reported_in_the_callers_seconds():
    tracker = Tracker()
    for stamp in range(0, 100, 5):
        tracks = tracker.update([[2 * stamp, 0, 2 * stamp + 60, 150]], stamp=stamp)
    np.testing.assert_allclose(tracks.velocities, [[2, 0]], atol=0.1)
    assert tracks.ages.tolist() == [95]
    assert not len(tracker.update([], stamp=100))
    assert tracker.occluded().unseen.tolist() == [5]
