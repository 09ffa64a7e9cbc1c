import itertools

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

from transmot_ros.stream.backlog import MIN_WAIT, Backlog, ImageWait, QueuedMessage


def serve(arrivals, work, first=(), longest=0.1):
    """The latency of each tracked frame, on a simulated clock, and the number dropped. `first` frames' work differs."""
    works = itertools.chain(first, itertools.repeat(work))
    backlog, coming, now, latencies = Backlog(), list(arrivals), 0.0, []

    def arrived():
        due = [QueuedMessage(b"", 0, 0, time) for time in coming if time <= now]
        del coming[: len(due)]
        return due

    while coming or backlog:
        now = now if backlog else max(now, coming[0])
        backlog.extend(arrived())
        frame, took = backlog.pop(longest), next(works)
        now += took
        latencies.append(now - frame.received)
        backlog.finish(took, arrived())
    return np.array(latencies), backlog.dropped


def test_frames_that_a_hiccup_held_up_are_all_tracked():
    assert serve([0.0] + [0.2] * 6 + [0.233, 0.266], work=0.005)[1] == 0


def test_frames_that_one_slow_frame_held_up_are_all_tracked():
    assert serve(np.arange(30) / 30, work=0.001, first=[0.001, 0.3])[1] == 0


def test_a_lasting_slowdown_skips_the_backlog_after_its_second_frame():
    assert serve([0.0] + [1.0] * 30, work=0.05, first=[0.001])[1] == 27


def test_with_no_time_to_catch_up_only_the_newest_frame_is_tracked():
    assert serve([0.0] * 3 + [1.0] * 3, work=0.001, longest=0.0)[1] == 4


def test_under_overload_latency_stays_below_three_frames_of_work():
    latencies, dropped = serve(np.arange(300) * 0.001, work=0.003)
    assert latencies.max() < 3 * 0.003
    assert dropped == 300 - len(latencies) > 150


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([0.001, 0.02, 0.1, 0.3]), min_size=1, max_size=6))
@example([0.1, 0.001])
def test_latency_is_bounded_however_quick_and_slow_frames_mix(works):
    latencies, _ = serve(np.arange(600) / 30, work=works[0], first=works * 600)
    assert latencies.max() < 0.1 + 3 * max(works)


def test_a_backlog_that_would_take_long_is_skipped():
    assert serve([0.0] + [1.0] * 30, work=0.02)[1] == 29


def test_the_wait_grows_only_while_images_come_late_and_within_reach():
    image_wait = ImageWait()
    for stamp, (lateness, wait) in enumerate([(0.001, MIN_WAIT), (0.5, MIN_WAIT), (0.02, 0.03)]):
        image_wait.note_frame(stamp, 0.0)
        image_wait.note_image(stamp, lateness)
        assert image_wait.seconds(0.08) == wait
    for stamp in range(10, 40):
        image_wait.note_frame(stamp, 0.0)
    assert image_wait.seconds(0.08) == MIN_WAIT
