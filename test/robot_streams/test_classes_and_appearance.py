"""A class follows a lasting change, two things stay two, and appearance neither merges nor loses them."""

from dataclasses import fields

import numpy as np
import pytest

from benchmarks.scenarios.motion import between, clock, only, path, straight, sway
from benchmarks.scenarios.running import feed, track
from benchmarks.scenarios.scoring import identities
from benchmarks.scenarios.streams import Thing, detect
from transmot_ros import Stage, Tracker


@pytest.mark.parametrize(("seconds", "rate"), [(300, 10), (20, 30), (120, 3)])
def test_the_class_follows_a_lasting_change_within_two_seconds(rng, seconds, rate):
    times = clock(seconds + 5, rate)
    labels = np.where(times < seconds, "green_light", "red_light")
    tracks = track(detect(rng, times, [Thing(straight(times, (600, 200), size=(30, 80)), label=labels)]))
    assert {tuple(tracks[number].classes) for number in np.flatnonzero(times >= seconds + 2)} == {("red_light",)}


@pytest.mark.parametrize(("every", "lasting", "rate"), [(5, 1, 30), (20, 4, 30), (8, 2, 10)])
def test_class_flicker_is_smoothed(rng, every, lasting, rate):
    times = clock(10, rate)
    labels = np.where(np.arange(len(times)) % every < every - lasting, "car", "truck")
    tracks = track(detect(rng, times, [Thing(straight(times, (200, 400), (60, 0), (200, 110)), label=labels)]))
    assert {tuple(frame.classes) for frame in tracks[rate:]} == {("car",)}
    assert len({identity for frame in tracks for identity in frame.ids}) == 1


@pytest.mark.parametrize(
    ("scores", "iou", "speed"), [((0.95, 0.94), 0.85, 60), ((0.85, 0.9), 0.8, 0), ((0.9, 0.8), 0.88, 90)]
)
def test_a_person_in_a_wheelchair_is_two_tracks(rng, scores, iou, speed):
    times = clock(10)
    person = straight(times, (200, 400), (speed, 0), (100, 150))
    chair = person + np.array([0, 150 * (1 - iou), 0, 0])
    tracks = track(detect(rng, times, [Thing(person, scores[0], "person"), Thing(chair, scores[1], "wheelchair")]))
    assert {tuple(sorted(frame.classes)) for frame in tracks[2:]} == {("person", "wheelchair")}
    assert len({pair for frame in tracks for pair in zip(frame.ids, frame.classes, strict=True)}) == 2


@pytest.mark.parametrize(("car", "truck", "apart"), [(0.55, 0.45, 0), (0.55, 0.45, 1), (0.6, 0.35, 0.5)])
def test_a_vehicle_reported_under_two_classes_is_one_track(rng, car, truck, apart):
    times = clock(10)
    boxes = straight(times, (200, 400), (60, 0), (200, 110)) + rng.normal(size=(len(times), 4))
    tracks = track(detect(rng, times, [Thing(boxes, car, "car"), Thing(boxes, truck, "truck")], noise=apart))
    assert {tuple(frame.classes) for frame in tracks[2:]} == {("car",)}
    assert len({identity for frame in tracks for identity in frame.ids}) == 1


@pytest.mark.parametrize("before", [0, 10])
@pytest.mark.parametrize(
    "fault",
    [{"scores": [0.9, 0.8]}, {"embeddings": np.ones((3, 8))}, {"image": np.zeros((4, 4, 7), np.uint8)}],
    ids=["scores", "embeddings", "image"],
)
def test_a_refused_update_with_string_classes_changes_nothing(rng, fault, before):
    times = clock(1)
    stream = detect(rng, times, [Thing(straight(times, (200, 400), (60, 0)), label=3)])
    tracker = Tracker(device="cpu")
    for number, (frame, expected) in enumerate(zip(stream.frames, track(stream), strict=True)):
        if number == before:
            with pytest.raises(ValueError):
                tracker.update(frame.boxes, classes=["person"], stamp=frame.stamp, **fault)
        tracks = feed(tracker, frame)
        for field in fields(tracks):
            assert getattr(tracks, field.name).tolist() == getattr(expected, field.name).tolist()
    assert tracks.classes.tolist() == [3]


def track_with_images(studio, stream, sprites):
    tracker = Tracker(device="cpu")
    return [feed(tracker, frame, image=studio.image(frame, sprites)) for frame in stream.frames]


@pytest.mark.parametrize(("size", "seconds", "pause"), [((80, 80), 2, 1), ((60, 110), 2.5, 3.5)])
def test_identical_parts_that_pass_one_at_a_time_each_get_an_id(rng, studio, size, seconds, pause):
    times = clock(7 * (seconds + pause), 8)
    starts = (seconds + pause) * np.arange(7)
    parts = [Thing(straight(times - start, (0, 400), (1280 / seconds, 0), size)) for start in starts]
    stream = detect(rng, times, parts, score_noise=0.02)
    ids = identities(stream, track_with_images(studio, stream, [studio.part()] * 7))
    assert [len(set(column[column > 0])) for column in ids.T] == [1] * 7
    assert len(set(ids[ids > 0])) == 7


@pytest.mark.parametrize(("away", "edge"), [(3, 1280), (8, 0)])
def test_a_lone_person_who_steps_out_and_back_keeps_their_id(rng, studio, away, edge):
    times = clock(8 + away, 10)
    inward = np.maximum(4 - times, times - 4 - away) * np.sign(640 - edge)
    person = Thing(only(~between(times, 4, 4 + away), straight(inward, (edge, 400), (130, 0))))
    stream = detect(rng, times, [person], score_noise=0.02)
    ids = identities(stream, track_with_images(studio, stream, [studio.person()]))[:, 0]
    assert ids[-1] == ids[10] > 0


@pytest.mark.parametrize(("width", "missing"), [(128, 4), (64, 4), (32, 10)])
def test_appearances_outlast_a_few_frames_without_embeddings(rng, studio, width, missing):
    """Someone leaves before the embeddings fail, and returns elsewhere, where only their appearance can tell."""
    times = clock(11, 10)
    centres = np.where(times[:, None] < 5, (300, 400), (700, 300)) + sway(rng, times, (40, 5), 5)
    things = [Thing(only(~between(times, 3, 8), path(centres))), Thing(straight(times, (1000, 500), (10, 0)))]
    stream = detect(rng, times, things, score_noise=0.02)
    tracker, people, looks = Tracker(device="cpu"), [studio.person(), studio.person()], rng.normal(size=(2, width))
    tracks = []
    for number, frame in enumerate(stream.frames):
        views = looks[frame.things] + rng.normal(0, 0.1, (len(frame.things), width))
        embeddings = None if 50 <= number < 50 + missing else views
        tracks.append(feed(tracker, frame, image=studio.image(frame, people), embeddings=embeddings))
    ids = identities(stream, tracks)
    assert (ids[10] > 0).all()
    assert ids[-1].tolist() == ids[10].tolist()


@pytest.mark.parametrize(("odd", "rate"), [(1, 4), (1, 30), (8, 30)])
def test_an_odd_embedding_does_not_keep_a_track_from_stage_one(rng, odd, rate):
    times = np.arange(990) / rate
    things = [Thing(path(np.add(place, sway(rng, times, (40, 5), 600 / rate)))) for place in [(300, 400), (900, 400)]]
    stream = detect(rng, times, things, score_noise=0.02)
    tracker, looks, stages = Tracker(device="cpu"), rng.normal(size=(3, 64)), []
    for number, frame in enumerate(stream.frames):
        shown = np.where((frame.things == 0) & (number >= 90 - odd), 2, frame.things)
        views = looks[shown] + rng.normal(0, 0.1, (2, 64))
        tracks = feed(tracker, frame, embeddings=views if number < 90 else None)
        if number >= 90:
            stages.append(
                [Stage.MOTION in tracks.stages[tracks.detection_index == row] for row in frame.things.argsort()]
            )
    disturbed, undisturbed = np.mean(stages, axis=0)
    assert undisturbed > 0.5
    assert disturbed > 0.8 * undisturbed
