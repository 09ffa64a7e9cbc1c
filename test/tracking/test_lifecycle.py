import numpy as np
from crossing import crossing

from transmot_ros.tracking.events import EventKind

BOX, ELSEWHERE = [100, 100, 160, 250], [700, 100, 760, 250]


def events_of(run, frames, rate=10):
    return [event for number, boxes in enumerate(frames) for event in run.step(number / rate, boxes)]


def test_a_track_is_born_lost_recovered_and_ended(bare):
    frames = [[BOX]] * 5 + [[]] * 3 + [[BOX]] * 5 + [[]] * 30
    expected = [EventKind.BORN, EventKind.LOST, EventKind.RECOVERED, EventKind.LOST, EventKind.ENDED]
    assert events_of(bare(max_occlusion=2), frames) == [(event, 1, 0) for event in expected]


def test_a_long_pause_ends_a_track_before_its_successor_is_born(bare):
    run = bare(max_occlusion=2)
    events_of(run, [[BOX]] * 5)
    assert run.step(10, [BOX]) == [(EventKind.ENDED, 1, 0), (EventKind.BORN, 2, 0)]


def test_a_young_track_that_is_an_older_one_is_merged_into_it(bare):
    run, appearance = bare(), np.random.default_rng(0).normal(size=(1, 32))
    for frame in range(10):
        run.step(frame / 10, [BOX], embeddings=appearance)
    assert run.step(1, []) == [(EventKind.LOST, 1, 0)]
    assert run.step(8, [ELSEWHERE]) == [(EventKind.BORN, 2, 0)]
    assert run.step(8.1, [ELSEWHERE], embeddings=appearance) == [(EventKind.RECOVERED, 1, 0), (EventKind.MERGED, 2, 1)]


def test_the_events_alone_tell_which_tracks_are_reported_and_which_are_remembered(bare):
    run, reported = bare(max_occlusion=0.2), {}
    for frame in crossing():
        for event, track_id, _ in run.step(*frame):
            assert (track_id in reported) == (event != EventKind.BORN)
            if event in (EventKind.MERGED, EventKind.ENDED):
                del reported[track_id]
            else:
                reported[track_id] = event != EventKind.LOST
        tracklets = run.cascade.lifecycle.tracklets
        assert reported == {tracklet["id"]: tracklet["reported"] for tracklet in tracklets if tracklet["id"]}
    assert reported
