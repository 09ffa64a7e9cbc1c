import functools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from transmot_ros import Tracker
from transmot_ros.stream.clock import Step, StreamClock
from transmot_ros.stream.continuity import Boxes, Continuity
from transmot_ros.stream.header import SECOND

FORWARD, UNSTAMPED, OUT_OF_ORDER, DEFERRED, REBASED, RESTART = Step
EPOCH = 1_700_000_000


@functools.cache
def no_tracks():
    """With nothing to continue, the stamps alone decide. test_bad_stamps.py has the cases with tracks."""
    return Continuity(Tracker(device="cpu"), lambda seconds: Boxes(np.zeros((0, 4)), None))


def run(stamps, period=0.1):
    """Each message's step, and the clock at the end."""
    clock = StreamClock()
    steps = [
        clock.advance(round(s * 1000) * 10**6, round(i * period * SECOND), no_tracks(), b"%d" % i)
        for i, s in enumerate(stamps)
    ]
    return steps, clock.seconds


def steady(start, frames, period=0.1):
    return [start + period * frame for frame in range(frames)]


def test_time_goes_by_the_stamps_and_not_by_arrival():
    assert run([EPOCH, EPOCH + 0.5, EPOCH + 60.5], period=0.001) == ([FORWARD] * 3, 60.5)


def test_a_simulation_may_start_at_zero():
    assert run([0, 0.5, 1.0]) == ([FORWARD] * 3, 1.0)


@pytest.mark.parametrize("start", [0, 5, EPOCH])
@pytest.mark.parametrize("frames", [6, 300])
def test_a_loop_restarts_at_its_first_message(start, frames):
    steps, _ = run(steady(start, frames) * 2)
    assert steps == [FORWARD] * frames + [RESTART] + [FORWARD] * (frames - 1)


def test_a_loop_whose_first_messages_are_lost_restarts_at_once():
    assert run(steady(EPOCH, 50) + steady(EPOCH + 0.3, 2))[0][50:] == [RESTART, FORWARD]


@pytest.mark.parametrize("stamp", [EPOCH + 9.9, EPOCH + 9.8, EPOCH + 7.0, EPOCH + 10**6])
def test_one_repeated_late_or_wild_stamp_changes_nothing(stamp):
    steps, seconds = run([*steady(EPOCH, 100), stamp, EPOCH + 10])
    assert steps[100:] == [OUT_OF_ORDER, FORWARD]
    assert seconds == 10


@pytest.mark.parametrize(("start", "ignored"), [(EPOCH + 7, 1), (EPOCH + 10**6, 1), (EPOCH + 9.2, 3)])
def test_a_run_of_out_of_order_stamps_is_a_new_clock(start, ignored):
    assert run(steady(EPOCH, 100) + steady(start, ignored + 2))[0][100:] == [OUT_OF_ORDER] * ignored + [
        RESTART,
        FORWARD,
    ]


def test_zero_stamps_go_by_arrival():
    assert run([0] * 4) == ([FORWARD] + [UNSTAMPED] * 3, 0.3)


def test_a_stuck_stamp_goes_by_arrival():
    steps, seconds = run([EPOCH] * 6)
    assert steps[-3:] == [UNSTAMPED] * 3
    assert seconds == 0.5


def test_one_missing_stamp_is_no_restart_and_adds_no_time():
    steps, seconds = run([*steady(EPOCH, 10), 0, EPOCH + 1.1])
    assert steps[-2:] == [UNSTAMPED, FORWARD]
    assert seconds == 1.1


def test_stamps_may_begin_late():
    assert run([0, 0, EPOCH, EPOCH + 1]) == ([FORWARD, UNSTAMPED, FORWARD, FORWARD], 1.2)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(-(2**31) * SECOND, 2**31 * SECOND) | st.integers(0, 5), st.integers(0, SECOND))))
def test_the_clock_never_falls(messages):
    clock, seconds = StreamClock(), 0.0
    for stamp, arrival in messages:
        clock.advance(stamp, arrival, no_tracks(), b"")
        assert clock.seconds >= seconds
        seconds = clock.seconds
