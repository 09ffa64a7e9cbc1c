"""Whole stories, each told to both sets of shipped weights under default settings."""

import numpy as np
import pytest

from transmot_ros import Stage, Tracker


@pytest.fixture(params=["default", "research"])
def tracker(request):
    return Tracker(weights=request.param)


def person(x, y=200.0, height=150.0):
    return [x, y, x + 0.4 * height, y + height]


def play(tracker, story, seconds, rate=30, score=0.9):
    """Each frame's tracks. `story(t)` gives boxes, or boxes and classes; the detector adds a little noise."""
    rng, frames = np.random.default_rng(0), []
    for stamp in np.arange(0, seconds, 1 / rate):
        told = story(stamp)
        boxes, classes = told if isinstance(told, tuple) else (told, None)
        boxes = np.reshape(boxes, (-1, 4)).astype(float)
        boxes += rng.normal(0, 0.01, boxes.shape) * np.tile(boxes[:, 2:] - boxes[:, :2], 2)
        scores = None if score is None else np.full(len(boxes), score)
        frames.append(tracker.update(boxes, scores, classes, stamp=stamp))
    return frames


def ids_of(frames):
    return {number for tracks in frames for number in tracks.ids.tolist()}


def assert_one_track(frames):
    assert ids_of(frames) == {1}
    assert np.mean([len(tracks) for tracks in frames]) > 0.9


@pytest.mark.parametrize("rate", [2, 5, 30, 120])
def test_two_walkers_keep_their_ids_as_they_cross(tracker, rate):
    frames = play(tracker, lambda t: [person(100 + 70 * t), person(520 - 70 * t, 215, 160)], 6, rate)
    assert ids_of(frames) == {1, 2}
    assert frames[-1].ids[frames[-1].detection_index.argsort()].tolist() == [1, 2]


def test_id_survives_a_two_second_occlusion(tracker):
    frames = play(tracker, lambda t: [person(300, 150, 330)] + [person(70 + 90 * t)] * (not 2 < t < 4), 6)
    assert ids_of(frames) == set(frames[-1].ids) == {1, 2}


def test_stage_3_knows_someone_who_reappears_in_place_beyond_the_horizon(tracker):
    frames = play(tracker, lambda t: [person(300)] * (not 1 < t < 5), 6)
    assert ids_of(frames) == {1}
    assert any(Stage.OCCLUSION in tracks.stages for tracks in frames)


def test_someone_far_from_a_lost_track_gets_a_new_id(tracker):
    frames = play(tracker, lambda t: [person(300)] * (t < 1).item() + [person(900)] * (t > 1.5).item(), 3)
    assert frames[-1].ids.tolist() == [2]


def test_a_flickering_class_gives_one_track_with_the_majority(tracker):
    def story(t):
        return [[100 + 80 * t, 200, 300 + 80 * t, 300]], ["truck" if round(t * 30) % 3 == 0 else "car"]

    frames = play(tracker, story, 3)
    assert_one_track(frames)
    assert {tracks.classes[0] for tracks in frames[10:]} == {"car"}


def test_a_person_never_inherits_a_passing_cars_track(tracker):
    def story(t):
        return ([[100 + 50 * t, 200, 400 + 50 * t, 350]], ["car"]) if t < 2 else ([person(320)], ["person"])

    last = play(tracker, story, 4)[-1]
    assert (last.ids.tolist(), last.classes.tolist()) == ([2], ["person"])


@pytest.mark.parametrize("offset", [0, 2])
def test_an_object_reported_twice_is_one_track(tracker, offset):
    assert_one_track(play(tracker, lambda t: [person(100 + 50 * t), person(100 + offset + 50 * t)], 3))


@pytest.mark.parametrize("sizes_a_frame", [1.2, 2.5])
def test_a_small_fast_object_that_never_overlaps_itself_is_one_track(tracker, sizes_a_frame):
    def story(t):
        x, y = 50 + sizes_a_frame * 16 * 30 * t, 500 - 300 * t + 250 * t**2
        return [[x, y, x + 16, y + 16]]

    assert_one_track(play(tracker, story, 1.3))


def test_a_person_who_walks_up_until_the_frame_cuts_them_off_is_one_track(tracker):
    def story(t):
        height = 900 / (5 - t)
        return [np.clip(person(330 + 60 * t, 200 - 0.35 * height, height), 0, [640, 480, 640, 480])]

    assert_one_track(play(tracker, story, 4.2))


@pytest.mark.parametrize("score", [None, 0.0, 0.3, 0.5, 1.0, 87.0])
def test_a_detector_without_useful_scores_is_tracked(tracker, score):
    assert_one_track(play(tracker, lambda t: [person(100 + 50 * t)], 3, score=score))


def test_faint_noise_in_an_empty_room_starts_no_track(tracker):
    rng = np.random.default_rng(1)
    for frame in range(200):
        boxes = [person(*rng.uniform([0, 0, 50], [1200, 500, 200])) for _ in range(2)]
        assert not len(tracker.update(boxes, rng.uniform(0.01, 0.1, 2), stamp=frame / 30))


@pytest.mark.parametrize("scale", [1 / 2048, 64])
def test_the_unit_of_the_boxes_does_not_matter(tracker, scale):
    def story(t):
        return np.array([person(100 + 70 * t), person(380 - 70 * t, 215, 160)])

    pixels = play(tracker, story, 4)
    tracker.reset()
    for scaled, expected in zip(play(tracker, lambda t: story(t) * scale, 4), pixels, strict=True):
        np.testing.assert_allclose(scaled.boxes / scale, expected.boxes, atol=0.01)


def test_a_jolt_of_the_camera_swaps_nobody(tracker):
    frames = play(tracker, lambda t: [person(100 + 110 * place + 45 * (t > 1)) for place in range(8)], 2)
    assert ids_of(frames) == set(range(1, 9))
    assert frames[-1].detection_index.tolist() == list(range(8))
