"""Nothing is assumed about how fast a thing moves, what shape it has, or how still the camera is."""

import numpy as np
import pytest

from benchmarks.scenarios.motion import belt, clock, path, places, rally, straight, sway, viewed
from benchmarks.scenarios.running import feed, track
from benchmarks.scenarios.scoring import count, identities
from benchmarks.scenarios.streams import Thing, detect
from transmot_ros import Tracker


def distinct_ids(tracks):
    return len({identity for frame in tracks for identity in frame.ids})


@pytest.mark.parametrize(("side", "pitch", "speed", "angle"), [(60, 80, 600, 0), (40, 56, 450, 90), (70, 95, 750, 180)])
def test_parts_on_a_fast_belt_keep_their_ids(rng, side, pitch, speed, angle):
    times = clock(15)
    parts = belt(times, side, pitch, speed, np.radians(angle), 640 if angle == 90 else 1200)
    stream = detect(rng, times, [Thing(boxes) for boxes in parts], score_noise=0.02, misses=0.02)
    counts = count(stream, track(stream))
    assert (counts.switches, counts.handovers) == (0, 0)
    assert counts.coverage > 0.9


@pytest.mark.parametrize(("side", "steps", "rate"), [(14, (10, 45), 30), (20, (20, 50), 30), (10, (8, 25), 60)])
def test_a_ball_keeps_its_id_as_it_bounces_and_is_hit_back(rng, side, steps, rate):
    times = clock(10, rate)
    stream = detect(rng, times, [Thing(rally(rng, times, side, np.multiply(steps, rate)))], score_noise=0.02)
    tracks = track(stream)
    assert distinct_ids(tracks) == 1
    assert count(stream, tracks).coverage > 0.9


@pytest.mark.parametrize(("side", "step"), [(8, (60, 0)), (6, (40, 15)), (12, (70, -10))])
def test_a_tiny_fast_object_has_one_id(rng, side, step):
    times = clock(1200 / step[0] / 30)
    stream = detect(rng, times, [Thing(straight(times, (30, 240), np.multiply(step, 30), (side, side)))])
    tracks = track(stream)
    assert distinct_ids(tracks) == 1
    assert count(stream, tracks).coverage > 0.8


def assert_ids_survive(rng, studio, times, shifts, zooms, apart):
    centres = [
        np.add(place, sway(rng, times, (25, 5), 6)) for place in [(640 - apart, 340), (640, 380), (640 + apart, 350)]
    ]
    stream = detect(rng, times, [Thing(viewed(path(one), shifts, zooms)) for one in centres], score_noise=0.02)
    tracker, people = Tracker(device="cpu"), [studio.person() for _ in centres]
    tracks = [
        feed(tracker, frame, image=studio.image(frame, people, shift, zoom))
        for frame, shift, zoom in zip(stream.frames, shifts, zooms, strict=True)
    ]
    counts = count(stream, tracks)
    assert counts.switches == 0
    assert counts.coverage > 0.9


def staircase(times, every):
    """Rests at 0, 1, 2, 1, 0, −1, −2, −1 and round again, for `every` frames each."""
    return np.array([0, 1, 2, 1, 0, -1, -2, -1])[np.arange(len(times)) // every % 8]


@pytest.mark.parametrize(("step", "rate", "every"), [((150, 0), 5, 1), ((150, 0), 5, 4), ((190, 50), 10, 3)])
def test_ids_survive_a_large_pan_between_images(rng, studio, step, rate, every):
    times = np.arange(50) / rate
    assert_ids_survive(rng, studio, times, staircase(times, every)[:, None] * step, np.ones(len(times)), 170)


@pytest.mark.parametrize(("step", "rate", "every"), [(1.2, 5, 1), (1.2, 30, 6), (1.3, 15, 3)])
def test_ids_survive_steps_of_zoom_between_images(rng, studio, step, rate, every):
    times = np.arange(50) / rate
    assert_ids_survive(rng, studio, times, np.zeros((len(times), 2)), step ** staircase(times, every), 300)


@pytest.mark.parametrize(("jolt", "size", "rate"), [(25, (60, 150), 30), (15, (30, 40), 30), (35, (60, 150), 15)])
def test_six_objects_keep_their_ids_under_a_shaking_camera(rng, jolt, size, rate):
    times = clock(15, rate)
    shifts = rng.normal(0, jolt, (len(times), 2))
    things = [Thing(viewed(path(place + sway(rng, times, (50, 10), 8), size), shifts)) for place in places(rng, 6)]
    stream = detect(rng, times, things, score_noise=0.02, misses=0.02)
    tracks = track(stream)
    assert distinct_ids(tracks) <= 7
    assert count(stream, tracks).coverage > 0.9


@pytest.mark.parametrize("size", [(15, 300), (8, 300), (300, 8)])
def test_poles_are_reported_in_every_frame(rng, size):
    times = clock(10)
    poles = [Thing(straight(times, (x, 360), (20, 0), size), 0.88) for x in (200, 550, 900)]
    stream = detect(rng, times, poles, score_noise=0.02)
    ids = identities(stream, track(stream))[2:]  # An id may take until the third frame.
    assert np.mean(ids > 0) == 1
    assert (ids == ids[0]).all()


def filtered_as_by_bytetrack(boxes):
    """ByteTrack's constant-velocity Kalman filter over (frames, ...), with its noises as shares of the height."""
    position, velocity = 1 / 20, 1 / 160
    step, process = np.array([[1, 1], [0, 1]]), np.diag([position, velocity]) ** 2
    covariance = np.diag([2 * position, 10 * velocity]) ** 2
    estimates, drift = [boxes[0]], 0
    for box in boxes[1:]:
        covariance = step @ covariance @ step.T + process
        gain = covariance[0] / (covariance[0, 0] + position**2)
        covariance = covariance - np.outer(gain, covariance[0])
        error = box - estimates[-1] - drift
        estimates.append(estimates[-1] + drift + gain[0] * error)
        drift = drift + gain[1] * error
    return np.array(estimates)


def crossings(boxes):
    """How often the middle of the bottom edge crosses a grid with a line every 20 pixels."""
    x1, _, x2, y2 = np.moveaxis(boxes, -1, 0)
    return np.count_nonzero(np.diff(np.stack([(x1 + x2) / 2, y2]) // 20, axis=1))


@pytest.mark.parametrize(("noise", "stride", "rate"), [(1, 4, 30), (3, 0, 30), (2, 3, 15)])
def test_foot_points_cross_lines_no_more_often_than_bytetracks(rng, noise, stride, rate):
    times = clock(15, rate)
    people = [
        straight(times, (150 + 200 * row, 110 + 30 * row), (20, 30))
        + stride * np.sin(2 * np.pi * (1.8 * times + rng.random()))[:, None] * [-1, 0.3, 1, 0.5]
        for row in range(4)
    ]
    stream = detect(rng, times, [Thing(boxes) for boxes in people], noise=noise, score_noise=0.02)
    tracks = track(stream)
    ids = identities(stream, tracks)[2:]
    assert (ids > 0).all()
    ours = [[one.boxes[one.ids == identity][0] for identity in row] for one, row in zip(tracks[2:], ids, strict=True)]
    theirs = filtered_as_by_bytetrack(np.array([frame.boxes[frame.things.argsort()] for frame in stream.frames]))
    assert crossings(np.array(ours)) <= crossings(theirs[2:])
