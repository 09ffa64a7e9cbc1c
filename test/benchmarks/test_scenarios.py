import numpy as np
import pytest

from benchmarks.scenarios.kinds import KINDS, build
from benchmarks.scenarios.motion import clock, only, straight
from benchmarks.scenarios.running import Report
from benchmarks.scenarios.scoring import Counts, count
from benchmarks.scenarios.streams import Thing, detect


def detections(stream):
    return [
        (frame.stamp, frame.boxes.tolist(), frame.scores.tolist(), frame.classes.tolist()) for frame in stream.frames
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_a_seed_gives_the_same_stream_again(kind):
    assert detections(build(kind, 0)) == detections(build(kind, 0)) != detections(build(kind, 1))


def test_the_counts_of_a_small_case():
    times, numbers = clock(6, 1), np.arange(6)
    missed_once = Thing(straight(times, (200, 300)), hidden=numbers == 3)
    steps_out = Thing(only(numbers != 2, straight(times, (600, 300))))
    imagined = Thing(straight(times, (1000, 300)), real=False)
    things = [missed_once, steps_out, imagined]
    stream = detect(np.random.default_rng(0), times, things)
    ids = np.array([[0, 2, 0], [0, 2, 9], [1, 0, 9], [1, 3, 0], [4, 0, 0], [4, 1, 0]])
    boxes = np.stack([thing.boxes for thing in things], axis=1)
    reports = [Report(row[row > 0], shown[row > 0]) for row, shown in zip(ids, boxes, strict=True)]
    # The switches are from 1 to 4 and from 3 to 1. From 2 to 3, the thing had been out of view.
    expected = Counts(detected=10, covered=7, switches=2, handovers=1, false_tracks=1, things=2, waited=2)
    assert count(stream, reports) == expected
