"""A good box is believed, whatever the scores and boxes that came before it."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.scenarios.motion import between, clock, only, path, straight
from benchmarks.scenarios.running import track
from benchmarks.scenarios.scoring import count_thing, identities
from benchmarks.scenarios.streams import Thing, detect


def counts_of_each(stream):
    return [count_thing(ids) for ids in identities(stream, track(stream)).T]


def assert_tracked(counts):
    """It has an id by its third frame, and the same one in every later frame that detects it."""
    assert counts.detected > 0
    assert counts.waited < 3
    assert counts.covered == counts.detected - counts.waited
    assert counts.switches == 0


def walker(times, start, seconds, y=450):
    """Someone who crosses the image, from `start` on."""
    return only(between(times, start, start + seconds), straight(times - start, (60, y), (1160 / seconds, 0)))


@pytest.mark.parametrize(("parked", "walking", "spread"), [(0.9, 0.88, 0), (0.9, 0.8, 0.01), (0.75, 0.7, 0.005)])
def test_a_walker_who_scores_less_than_a_parked_object_gets_an_id(rng, parked, walking, spread):
    times = clock(30)
    things = [
        Thing(straight(times, (900, 150)), parked),
        Thing(walker(times, 10, 20), walking + spread * rng.normal(size=len(times))),
    ]
    for counts in counts_of_each(detect(rng, times, things)):
        assert_tracked(counts)


@pytest.mark.parametrize(("dog", "person", "rate"), [(0.5, 0.92, 30), (0.42, 0.85, 15), (0.6, 0.97, 10)])
def test_a_dog_is_tracked_alone_and_beside_a_person_who_scores_more(rng, dog, person, rate):
    times = clock(10, rate)
    pet = Thing(straight(times, (300, 500), (70, 0), (90, 60)), dog, "dog")
    owner = Thing(straight(times, (180, 450), (70, 0)), person, "person")
    for things in [pet], [pet, owner]:
        for counts in counts_of_each(detect(rng, times, things)):
            assert_tracked(counts)


@pytest.mark.parametrize(("usual", "once", "pause"), [(0.6, 0.9, 20), (0.5, 0.99, 10), (0.7, 0.95, 60)])
def test_one_confident_box_long_ago_has_no_say(rng, usual, once, pause):
    times = clock(pause + 33)
    early = Thing(only(times == 0, straight(times, (900, 150))), once)
    walkers = [
        Thing(walker(times, pause + 11 * turn, 10, 300 + 120 * turn), rng.normal(usual, 0.02, len(times)))
        for turn in range(3)
    ]
    for counts in counts_of_each(detect(rng, times, [early, *walkers]))[1:]:
        assert_tracked(counts)


@pytest.mark.parametrize("stray", [0.01, 0.5, 1])
def test_scores_left_at_zero_still_track_after_one_that_is_not(rng, stray):
    times = clock(20)
    things = [
        Thing(only(times == 3, straight(times, (900, 120))), stray),
        Thing(walker(times, 0, 20, 330), 0.0),
        Thing(walker(times, 8, 12, 560), 0.0),
    ]
    for counts in counts_of_each(detect(rng, times, things))[1:]:
        assert_tracked(counts)


@pytest.mark.parametrize(("score", "spread", "misses"), [(0.85, 0, 0.05), (0.85, 0.02, 0.05), (0.7, 0.01, 0.1)])
def test_a_lone_object_is_reported_whenever_it_is_detected(rng, score, spread, misses):
    times = clock(30)
    stream = detect(rng, times, [Thing(walker(times, 0, 30), score)], score_noise=spread, misses=misses)
    assert_tracked(*counts_of_each(stream))


@pytest.mark.parametrize(("low", "seconds", "rate"), [(0.15, 60, 10), (0.12, 40, 30), (0.2, 120, 5)])
def test_a_parked_car_keeps_its_id_while_its_score_sinks(rng, low, seconds, rate):
    times = clock(2 * (10 + seconds) + 10, rate)
    scores = np.where(times % (10 + seconds) < 10, 0.9, low)
    car = Thing(straight(times, (600, 400), size=(220, 120)), scores)
    stream = detect(rng, times, [car], score_noise=0.01, misses=0.05)
    tracks = track(stream)
    assert len({identity for frame in tracks for identity in frame.ids}) == 1
    assert identities(stream, tracks)[-rate:].max() > 0


@pytest.mark.parametrize("wild", [(20000, 15000), (5000, 400), (-6000, -3000)])
def test_one_box_far_outside_the_image_is_forgotten(rng, wild):
    """A minute later, those who walk out of the image are reported as if that box had never come."""
    times = clock(90, 15)
    things = [
        Thing(only(times >= start, straight(times - start, (640 - 660 * way, y), (way * 220, 0))))
        for start, way, y in zip(range(0, 84, 3), [1, -1] * 14, [90, 270, 450, 630] * 7, strict=True)
    ]
    stream = detect(rng, times, things, score_noise=0.03)
    usual = track(stream)

    frame = stream.frames[30]
    stream.frames[30] = replace(
        frame,
        boxes=np.vstack([frame.boxes, path(np.array([wild]))]),
        scores=np.append(frame.scores, 0.9),
        classes=np.append(frame.classes, 0),
    )
    later = np.flatnonzero(times > 62)
    disturbed = track(stream)
    assert sum(len(usual[number]) for number in later) > len(later)
    assert sum(len(disturbed[number]) != len(usual[number]) for number in later) <= 2
