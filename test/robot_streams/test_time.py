"""A stamp is a noisy measurement, and a track's life depends on frames and movement as well as on seconds."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from benchmarks.scenarios.kinds import build
from benchmarks.scenarios.motion import between, bunched, clock, only, path, places, straight, sway
from benchmarks.scenarios.running import track
from benchmarks.scenarios.scoring import count, identities
from benchmarks.scenarios.streams import Thing, detect
from transmot_ros import Tracker
from transmot_ros.formats.motchallenge import find_sequences, read_sequence
from transmot_ros.formats.results import track_sequence
from transmot_ros.formats.scoring import score
from transmot_ros.formats.sequence import DetectionTable, LabelTable, Sequence

VAL = Path(__file__).parents[3] / "shared/data/val"


def as_sequence(stream):
    frames = stream.frames
    numbers = np.repeat(np.arange(len(frames)), [len(frame.boxes) for frame in frames])
    columns = (np.concatenate([getattr(frame, name) for frame in frames]) for name in ("boxes", "scores", "classes"))
    truth = np.stack([frame.truth for frame in frames])
    shown, things = np.nonzero(np.isfinite(truth[..., 0]))
    labels = LabelTable(shown, truth[shown, things], things + 1, np.ones(len(shown), bool), np.ones(len(shown)))
    stamps = np.array([frame.stamp for frame in frames])
    return Sequence("generated", stamps, None, DetectionTable(numbers, *columns), labels)


def hota_lost_to_bunching(sequences, group, apart):
    def hota(sequences):
        return score((sequence, track_sequence(Tracker(device="cpu"), sequence)) for sequence in sequences).hota

    return hota(sequences) - hota([replace(one, stamps=bunched(one.stamps, group, apart)) for one in sequences])


@pytest.mark.parametrize(("group", "apart"), [(2, 0.0005), (2, 0.002), (3, 0.0001)])
def test_bunched_stamps_cost_little_on_generated_scenes(group, apart):
    scenes = [as_sequence(build(kind, group)) for kind in ("walkers", "turning_robot", "followed_person")]
    assert hota_lost_to_bunching(scenes, group, apart) < 1.5


@pytest.mark.skipif(not VAL.is_dir(), reason="needs the validation suites")
@pytest.mark.parametrize("suite", ["mot17", "kitti"])
def test_bunched_stamps_cost_little_on_real_sequences(suite):
    assert hota_lost_to_bunching([read_sequence(folder) for folder in find_sequences(VAL / suite)], 2, 0.0005) < 1.5


@pytest.mark.parametrize(("speed", "rate", "late"), [(300, 30, 0.032), (150, 15, 0.066), (400, 60, 0.016)])
def test_one_late_stamp_does_not_double_a_velocity(rng, speed, rate, late):
    times = clock(2.5, rate)
    stamps = times + late * (np.arange(len(times)) == len(times) // 2)
    stream = detect(rng, times, [Thing(straight(times, (100, 400), (speed, 0)))], stamps=stamps)
    speeds = np.concatenate([np.hypot(*tracks.velocities.T) for tracks in track(stream)])
    assert np.median(speeds) == pytest.approx(speed, rel=0.1)
    assert speeds.max() < 2 * speed


@pytest.mark.parametrize(("rate", "epoch"), [(30, 0), (10, 1.7e9), (60, 500)])
def test_milliseconds_given_as_seconds_are_tracked_or_refused_by_name(rng, rate, epoch):
    times = clock(6, rate)
    things = [Thing(straight(times, (100, y), (speed, 0))) for y, speed in [(150, 60), (350, 120), (550, 170)]]
    stream = detect(rng, times, things, stamps=1000 * (epoch + times), misses=0.02)
    try:
        tracks = track(stream)
    except ValueError as error:
        assert "millisecond" in str(error).lower()
    else:
        counts = count(stream, tracks)
        assert counts.switches == 0
        assert counts.coverage > 0.95


@pytest.mark.parametrize("period", [3.1, 6.1, 10])
def test_still_objects_keep_their_ids_when_frames_are_seconds_apart(rng, period):
    times = period * np.arange(100)
    stream = detect(rng, times, [Thing(straight(times, place)) for place in places(rng, 6)], score_noise=0.02)
    tracks = track(stream)
    assert len({identity for frame in tracks for identity in frame.ids}) == 6
    assert count(stream, tracks).coverage > 0.95


@pytest.mark.parametrize(("rate", "misses"), [(0.5, 0.05), (0.3, 0.05), (1, 0.1)])
def test_slow_movers_keep_their_ids_through_misses_at_a_low_rate(rng, rate, misses):
    times = np.arange(100) / rate
    things = [Thing(path(place + sway(rng, times, (110, 40), 50 / rate))) for place in places(rng, 6)]
    stream = detect(rng, times, things, score_noise=0.02, misses=misses)
    counts = count(stream, track(stream))
    assert counts.switches <= 2  # ByteTrack has that many on such a stream.
    assert counts.coverage > 0.95


@pytest.mark.parametrize(("gap", "rate"), [(10, 30), (20, 30), (25, 5)])
def test_a_parked_car_keeps_its_id_through_a_long_gap(rng, gap, rate):
    times = clock(gap + 8, rate)
    car = Thing(straight(times, (600, 400), size=(220, 120)), hidden=between(times, 5, 5 + gap))
    stream = detect(rng, times, [car], score_noise=0.02)
    ids = identities(stream, track(stream))[:, 0]
    assert ids[-1] == ids[times < 5][-1] > 0


@pytest.mark.parametrize(("gap", "way"), [(10, 1), (10, -1), (20, -1)])
def test_a_newcomer_where_a_walker_left_gets_a_new_id(rng, gap, way):
    times = clock(gap + 8)
    leaver = Thing(only(times < 5, straight(times - 5, (800, 400), (100, 0))))
    newcomer = Thing(only(times >= 5 + gap, straight(times - 5 - gap, (800, 400), (100 * way, 0))))
    stream = detect(rng, times, [leaver, newcomer], score_noise=0.02)
    counts = count(stream, track(stream))
    assert counts.handovers == 0
    assert counts.coverage > 0.95


@pytest.mark.parametrize("count", [3, 6])
def test_a_parked_car_keeps_its_id_while_everything_else_moves_as_one(rng, count):
    times = clock(20, 15)
    car = Thing(straight(times, (600, 600), size=(220, 120)), hidden=between(times, 3, 15))
    surge = 150 * np.tanh(times - 8)[:, None] * (1, 0)
    crowd = [Thing(path(np.add((300 + 130 * place, 200), surge))) for place in range(count)]
    stream = detect(rng, times, [car, *crowd], score_noise=0.02)
    ids = identities(stream, track(stream))[:, 0]
    assert ids[-1] == ids[10] > 0
