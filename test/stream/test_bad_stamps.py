"""Wrong stamps change no id, while pauses, slow streams and dropped frames keep their true time."""

import numpy as np
import pytest

from transmot_ros import Tracker
from transmot_ros.stream.codecs.detection2d_array import write_detections
from transmot_ros.stream.codecs.message import DetectionMessage
from transmot_ros.stream.header import SECOND, Header
from transmot_ros.stream.pipeline import Pipeline

EPOCH = 1_700_000_000 * SECOND
OBJECTS = np.array([[0.0, 0, 60, 150], [300, 200, 360, 350], [600, 400, 660, 550]])


@pytest.fixture(scope="module")
def shared_pipeline():
    return Pipeline({"device": "cpu"})


@pytest.fixture
def pipeline(shared_pipeline):
    shared_pipeline.reset()
    shared_pipeline.counts.clear()
    return shared_pipeline


def scene(times, speed, seed=0):
    """Each frame's boxes, with a pixel of noise. The last object is parked, and the others move to the right."""
    velocities = speed * np.outer([1, 0.7, 0], [1, 0, 1, 0])
    rng = np.random.default_rng(seed)
    return [OBJECTS + time * velocities + rng.normal(0, 1, OBJECTS.shape) for time in times]


def message(stamp, boxes):
    header = Header.at(EPOCH + round(stamp * SECOND), "camera")
    return write_detections(DetectionMessage(header, boxes, np.full(len(boxes), 0.9), np.full(len(boxes), "thing")))


def play(pipeline, stamps, boxes, arrivals=None):
    rows = zip(stamps, boxes, np.zeros(len(stamps)) if arrivals is None else arrivals, strict=True)
    return [pipeline.track(message(stamp, found), round(arrival * SECOND)) for stamp, found, arrival in rows]


def id_sets(frames):
    return [frozenset(frame.tracks.ids.tolist()) for frame in frames]


def assert_three_ids_throughout(frames):
    (ids,) = set(id_sets(frames))
    assert len(ids) == 3


@pytest.mark.parametrize("offset", [0.2, 0.5, 5, 60, 1800, 10**6, -0.2, -0.5, -5, -60, -1800])
@pytest.mark.parametrize(("rate", "speed"), [(120, 100), (30, 0), (30, 600), (10, 20), (2, 20), (1, 0)])
def test_two_wrong_stamps_apart_change_no_id(pipeline, rate, speed, offset):
    times = np.arange(40) / rate
    stamps = times + offset * np.isin(np.arange(40), [15, 25])
    assert_three_ids_throughout(play(pipeline, stamps, scene(times, speed))[5:])
    assert not pipeline.counts["restarts"]


@pytest.mark.parametrize("offset", [0.5, 1800, -60])
def test_a_wrong_stamp_on_an_empty_frame_changes_no_id(pipeline, offset):
    stamps = np.arange(30) / 30
    boxes = scene(stamps, 600)
    stamps[15], boxes[15] = stamps[15] + offset, np.zeros((0, 4))
    frames = play(pipeline, stamps, boxes)
    assert_three_ids_throughout(frames[5:15] + frames[16:])
    assert pipeline.counts["stray frames"] == 1


@pytest.mark.parametrize(("frame", "offset"), [(0, 60), (1, 60), (1, -60)])
def test_a_wrong_stamp_at_the_very_start_restarts_nothing(pipeline, frame, offset):
    times = np.arange(20) / 30
    frames = play(pipeline, times + offset * (np.arange(20) == frame), scene(times, 20))
    assert len(frozenset.union(*id_sets(frames))) == 3
    assert frames[-1].seconds - frames[0].seconds == pytest.approx(times[-1], abs=0.01)


def test_a_frame_with_a_wrong_stamp_is_answered_with_its_own_header_and_boxes(pipeline):
    times = np.arange(16) / 30
    boxes = scene(times, 300)
    boxes[-1] = np.vstack([np.full(4, np.nan), boxes[-1][::-1]])
    *_, before, answer = play(pipeline, [*times[:-1], 60.0], boxes)
    assert answer.header.stamp == EPOCH + 60 * SECOND
    np.testing.assert_allclose(answer.tracks.boxes, boxes[-1][answer.tracks.detection_index])
    by_height = [frame.tracks.ids[np.argsort(frame.tracks.boxes[:, 1])].tolist() for frame in (before, answer)]
    assert by_height[0] == by_height[1]


def test_a_wrong_stamp_costs_a_slow_detectors_other_frames_no_image(pipeline, image_message):
    times, picture = np.arange(30) / 30, np.zeros((600, 800, 3), np.uint8)
    for time in times:
        pipeline.add_image(image_message(picture, stamp=EPOCH + round(time * SECOND)))
    frames = play(pipeline, times + 60 * (np.arange(30) == 15), scene(times, 20))
    assert [number for number, frame in enumerate(frames) if frame.image is None] == [15]


def test_arrival_times_change_nothing(pipeline):
    times = np.r_[np.arange(30), 300 + np.arange(30)] / 30
    stamps, boxes = times + 5 * (np.arange(60) == 15), scene(times, 0)
    runs = []
    for arrivals in (times, np.floor(times * 5) / 5, times / 1000):
        pipeline.reset()
        runs.append([frame.tracks.boxes.tolist() for frame in play(pipeline, stamps, boxes, arrivals)])
    assert runs[0] == runs[1] == runs[2]


TRUE_TIMES = {
    "a short pause": np.r_[np.arange(30), 45 + np.arange(20)] / 30,
    "a long pause": np.r_[np.arange(30), 1800 + np.arange(20)] / 30,
    "0.1 Hz": np.arange(20) * 10.0,
    "0.1 Hz, dropping one": np.delete(np.arange(20) * 10.0, 12),
    "slowing to 0.1 Hz": np.r_[np.arange(30) / 30, np.arange(1, 9) * 10.0],
    "dropping half": np.flatnonzero(np.random.default_rng(0).random(200) < 0.5) / 30,
    "in pairs": np.arange(60) // 2 / 15 + np.arange(60) % 2 * 0.0005,
}


@pytest.mark.parametrize("speed", [0, 100])
@pytest.mark.parametrize("kind", TRUE_TIMES)
def test_true_stamps_give_the_trackers_own_tracks(kind, speed):
    """All but the answer to a frame after an unusual gap, which may be provisional."""
    times = TRUE_TIMES[kind] - TRUE_TIMES[kind][0]
    boxes, pipeline, tracker = scene(times, speed), Pipeline({"device": "cpu"}), Tracker(device="cpu")
    provisional, parked_is_visible = 0, False
    for time, found, frame in zip(times, boxes, play(pipeline, times, boxes), strict=True):
        expected = tracker.update(found, np.full(3, 0.9), np.full(3, "thing"), stamp=time)
        if frame.seconds == pytest.approx(time):
            assert frame.tracks.ids.tolist() == expected.ids.tolist()
            np.testing.assert_allclose(frame.tracks.boxes, expected.boxes, atol=0.01)
        else:
            provisional += 1
            assert 2 in frame.tracks.detection_index or not parked_is_visible
        parked_is_visible = 2 in expected.detection_index
    assert provisional <= {"0.1 Hz": 0, "in pairs": 0, "dropping half": 0, "slowing to 0.1 Hz": 2}.get(kind, 1)
    assert not pipeline.counts["stray frames"] and not pipeline.counts["restarts"]


@pytest.mark.parametrize(("pause", "shift"), [(2.0, 0), (60.0, 5000)])
def test_a_pause_that_the_boxes_bear_out_is_tracked_at_once(pipeline, pause, shift):
    times = np.r_[np.arange(30) / 30, 1 + pause]
    boxes = scene(times, 100)
    boxes[-1] += shift
    frames = play(pipeline, times, boxes)
    assert frames[-1].seconds - frames[0].seconds == pytest.approx(1 + pause)


@pytest.mark.parametrize(("speed", "seed", "delay"), [(0, 0, 0), (200, 1, 0), (0, 1, 1)])
def test_a_loop_or_a_restarted_simulation_gets_fresh_ids(pipeline, speed, seed, delay):
    """Only a still scene that does not repeat its first message needs a second message to show the restart."""
    times = np.arange(60) / 30
    first, second = (id_sets(play(pipeline, times, scene(times, speed, each))) for each in (0, seed))
    assert not first[-1] & frozenset.union(*second[delay:]) and len(second[-1]) == 3
    assert pipeline.counts["restarts"] == 1


@pytest.mark.parametrize("step", [0.5, 3.0])
def test_a_clock_that_is_set_back_a_little_keeps_the_ids(pipeline, step):
    times = np.arange(330) / 30
    frames = play(pipeline, times - step * (times >= 10), scene(times, 300))
    assert_three_ids_throughout(frames[5:])
    assert frames[-1].seconds - frames[0].seconds == pytest.approx(times[-1], abs=0.01)
