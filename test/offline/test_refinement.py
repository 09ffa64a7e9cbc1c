import numpy as np
import pytest

from transmot_ros import Tracker
from transmot_ros.formats.results import track_sequence
from transmot_ros.formats.scoring import score
from transmot_ros.formats.sequence import DetectionTable, Sequence
from transmot_ros.offline.consensus import agree
from transmot_ros.offline.log import Log
from transmot_ros.offline.refinement import refine
from transmot_ros.training.simulator import simulate

RATE = 20


def walk(frames, scores, length=100, noise=0.0):
    """One walker, detected in these frames. Returns the sequence and the true boxes."""
    truth = np.array([100.0, 100, 160, 250]) + np.outer(np.arange(length), [3, 0, 3, 0])
    boxes = truth[frames] + np.random.default_rng(0).normal(0, noise, (len(frames), 4))
    table = DetectionTable(frames, boxes, np.broadcast_to(scores, len(frames)), np.full(len(frames), -1))
    return Sequence("walk", np.arange(length) / RATE, (1280, 720), table), truth


def test_a_gap_is_filled_and_the_boxes_are_nearer_the_truth_than_online():
    sequence, truth = walk(np.r_[0:40, 60:100], 0.9, noise=2.0)
    online, offline = (track_sequence(Tracker(), sequence, offline=offline) for offline in (False, True))
    assert offline.frames.tolist() == list(range(100)) and set(offline.ids) == {1}
    assert np.abs(offline.boxes - truth).mean() < np.abs(online.boxes - truth[online.frames]).mean()


def test_the_weak_boxes_before_a_birth_are_recovered():
    sequence, _ = walk(np.repeat(np.arange(100), 2), np.where(np.arange(200) < 40, [0.2, 0.9] * 100, 0.9))
    sequence.detections.boxes[1::2] += 400  # Beside a sure object, 0.2 is weak.
    online, offline = (track_sequence(Tracker(), sequence, offline=offline) for offline in (False, True))
    assert online.frames[online.boxes[:, 1] < 300][0] >= 20
    assert offline.frames[offline.boxes[:, 1] < 300][0] == 0 and set(offline.ids) == {1, 2}


@pytest.mark.parametrize(("frames", "length"), [([], 0), ([], 10), ([0], 1), ([0, 1, 2], 3)])
def test_the_shortest_recordings_keep_what_they_have(frames, length):
    sequence, _ = walk(np.array(frames, int), 0.9, length)
    assert track_sequence(Tracker(), sequence, offline=True).frames.tolist() == frames


def test_simulated_scenes_gain():
    tracker = Tracker()
    scenes = [simulate(seed, kind, rate=15) for kind in ("walkers", "dancers") for seed in range(3)]
    online, offline = (score((s, track_sequence(tracker, s, offline=o)) for s in scenes) for o in (False, True))
    assert offline.hota > online.hota + 1


def test_a_swap_in_one_pass_is_outvoted():
    frames, ids = np.repeat(np.arange(40), 2), np.tile([[1, 3, 5], [2, 4, 6]], (40, 1))
    ids[40:, 0] = 3 - ids[40:, 0]
    assert agree(frames, ids, 1 / RATE).tolist() == [1, 2] * 40


def logged(frames):
    tracker, log = Tracker(), Log()
    for number, (seconds, boxes, scores, embeddings) in enumerate(frames):
        if not seconds:
            tracker.reset()
        tracks = tracker.update(boxes, scores, ["cart"] * len(boxes), stamp=seconds, embeddings=embeddings)
        log.add(number, seconds, tracker.detections, tracks)
    return tracker, log.frames


def test_two_visits_are_joined_by_their_appearance_but_not_across_a_restart_of_the_clock():
    here, there, look = [[100, 100, 160, 250]], [[800, 100, 860, 250]], np.ones((1, 16))
    seen = [here] * 20 + [[]] * 100 + [there] * 20
    frames = [(n / 10, boxes, None, look[: len(boxes)]) for n, boxes in enumerate(seen)]
    refined = refine(*logged(frames + frames[:20]))
    assert refined.ids.tolist() == [1] * 40 + [2] * 20 and set(refined.classes) == {"cart"}


def test_a_long_empty_recording_takes_no_room():
    rng = np.random.default_rng(0)
    corners = rng.uniform(0, 1000, (2000, 20, 2))
    noise = [(n / 10, np.hstack([at, at + 30]), np.full(20, 0.03), None) for n, at in enumerate(corners)]
    assert not logged(noise)[1]
