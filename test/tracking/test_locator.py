"""Scenes are ray-traced: people are ellipsoids, in a round room, seen by a noisy depth camera 1 m above the floor."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from transmot_ros import Tracker
from transmot_ros.tracking.locator import Locator
from transmot_ros.tracking.tracks import Tracks

WIDTH, HEIGHT, RATE = 212, 160, 15
K = np.array([[150, 0, WIDTH / 2], [0, 150, HEIGHT / 2], [0, 0, 1]])
RAYS = np.dstack([*(np.mgrid[:HEIGHT, :WIDTH][::-1] + 0.5), np.ones((HEIGHT, WIDTH))]) @ np.linalg.inv(K).T
PERSON, POST, ROOM = np.array([0.2, 0.2, 0.85]), np.array([0.1, 0.1, 50]), np.array([12, 12, 1e3])


def pose(x=0.0, y=0.0, yaw=0.0):
    cos, sin = np.cos(yaw), np.sin(yaw)
    return np.array([[sin, 0, cos, x], [-cos, 0, sin, y], [0, -1, 0, 1], [0, 0, 0, 1]])


def trace(camera, centre, radii, far_side=False):
    rays, start = RAYS @ camera[:3, :3].T / radii, (camera[:3, 3] - centre) / radii
    a, b = (rays**2).sum(axis=2), rays @ start
    with np.errstate(invalid="ignore"):
        depth = (-b + (1 if far_side else -1) * np.sqrt(b**2 - a * (start @ start - 1))) / a
    return np.where(depth > 0, depth, np.inf)


def photograph(rng, camera, people, posts=()):
    """A depth image with noise and holes, and the noisy boxes of the people in view by id."""
    layers = [trace(camera, [x, y, 0.85], PERSON) for x, y in people]
    floor = np.where(RAYS[..., 1] > 0, 1 / RAYS[..., 1], np.inf)
    others = [floor, trace(camera, 0, ROOM, far_side=True), *(trace(camera, [x, y, 0], POST) for x, y in posts)]
    depth = np.min(layers + others, axis=0) * rng.normal(1, 0.01, floor.shape) * (rng.random(floor.shape) > 0.25)
    boxes = {}
    for person, layer in enumerate(layers, 1):
        y, x = np.nonzero(np.isfinite(layer))
        if len(x) and np.ptp(x) > 3:
            box = np.array([x.min(), y.min(), x.max() + 1, y.max() + 1]) + rng.normal(0, 0.4, 4)
            boxes[person] = box.clip(0, [WIDTH, HEIGHT] * 2)
    return depth.astype(np.float32), boxes


def tracks_of(boxes, detected=True):
    ids, zeros = np.array(list(boxes), int), np.zeros(len(boxes))
    index = np.arange(len(ids)) if detected else np.full(len(ids), -1)
    return Tracks(ids, np.reshape([*boxes.values()], (-1, 4)), zeros, zeros, np.c_[zeros, zeros], index, *[zeros] * 5)


def follow(camera_at, people_at, seconds, posts=(), posed=True):
    """Times, positions, velocities and covariances of the first person, whenever they are located."""
    rng, locator, rows = np.random.default_rng(0), Locator(), []
    for t in np.arange(0, seconds, 1 / RATE):
        depth, boxes = photograph(rng, camera_at(t), people_at(t), posts)
        found = locator.update(tracks_of(boxes), t, depth, K, camera_pose=camera_at(t) if posed else None)
        if 1 in boxes and found.known[0]:
            rows.append((t, found.positions[0], found.velocities[0], found.covariances[0]))
    return map(np.array, zip(*rows, strict=True))


def assert_within_five_percent(times, positions, camera_at, people_at):
    """Of range, against the point of the person's surface that faces the camera."""
    centres = np.array([[*people_at(t)[0], 0.85] for t in times])
    sight = centres - [camera_at(t)[:3, 3] for t in times]
    ranges = np.linalg.norm(sight, axis=1)
    errors = np.linalg.norm(positions - (centres - PERSON[0] * sight / ranges[:, None]), axis=1)
    assert (errors / ranges).max() < 0.05


@pytest.mark.parametrize("distance", [2, 4, 9])
def test_a_walker_is_located_from_a_driving_robot(distance):
    scene = (lambda t: pose(0.6 * t, 0, 0.1 * np.sin(2 * t)), lambda t: [(distance + 0.8 * t, 0.5 * t - 0.6)])
    times, positions, velocities, _ = follow(*scene, seconds=2.4)
    assert len(times) == 36
    assert_within_five_percent(times, positions, *scene)
    np.testing.assert_allclose(velocities[times > 1].mean(axis=0), [0.8, 0.5, 0], atol=0.1)


def test_a_turning_robot_gives_a_standing_person_no_velocity():
    scene = (lambda t: pose(yaw=0.5 * t - 0.8), lambda t: [(3, 0)])  # in at one edge and out at the other
    speeds = np.linalg.norm(list(follow(*scene, seconds=3.2))[2], axis=1)
    assert speeds.max() < 0.4 and speeds[5:].max() < 0.12  # the first frames show only a sliver
    assert np.median(list(follow(*scene, seconds=3.2, posed=False))[2][:, 0]) == pytest.approx(1.5, abs=0.2)


def test_the_trackers_own_boxes_give_a_standing_person_no_velocity():
    rng, tracker, locator, speeds = np.random.default_rng(0), Tracker(device="cpu"), Locator(), []
    for t in np.arange(0, 3, 1 / RATE):
        camera = pose(0.3 * t, yaw=0.35 * np.sin(1.5 * t))
        depth, boxes = photograph(rng, camera, [(4, 0)])
        found = locator.update(tracker.update([boxes[1]], [0.9], stamp=t), t, depth, K, camera_pose=camera)
        speeds += np.linalg.norm(found.velocities[found.known], axis=1).tolist()
    assert len(speeds) > 40 and max(speeds[5:]) < 0.25


def test_a_post_and_a_passer_by_do_not_drag_the_position():
    scene = (lambda t: pose(), lambda t: [(5, 0.8 * t - 1.2), (2.5, 1.4 - 0.5 * t)])
    times, positions, velocities, _ = follow(*scene, seconds=4, posts=[(3, -0.15)])
    assert len(times) == 60
    assert_within_five_percent(times, positions, *scene)
    assert np.abs(velocities[times > 0.5, 0]).max() < 0.4


def test_the_covariance_is_longest_along_the_ray():
    covariance = list(follow(lambda t: pose(), lambda t: [(8, 4)], seconds=1))[3][-1]
    assert abs(np.linalg.eigh(covariance)[1][:, -1] @ [2, 1, 0]) / np.sqrt(5) > 0.98


def test_depth_may_be_smaller_than_the_image_and_in_millimetres():
    depth, boxes = photograph(np.random.default_rng(0), pose(), [(4, 1)])
    plain = Locator().update(tracks_of(boxes), 0, depth, K)
    large = tracks_of({1: 3 * boxes[1]}), 0, (1000 * depth).astype(np.uint16), K * [[3], [3], [1]]
    scaled = Locator().update(*large, image_size=(3 * WIDTH, 3 * HEIGHT))
    np.testing.assert_allclose(scaled.positions, plain.positions, atol=0.01)
    np.testing.assert_allclose(plain.positions, [[-0.96, 0.15, 3.85]], atol=0.05)


def test_the_detectors_position_takes_the_place_of_depth():
    depth, boxes = photograph(np.random.default_rng(0), pose(), [(4, 1), (4, 0), (4, -1)])
    stated = {"positions": [[1, 0, 7], [0, 0, 0], [np.nan] * 3], "covariances": [np.diag([1, 2, 3])] * 3}
    found = Locator().update(tracks_of(boxes), 0, depth, K, camera_pose=pose(), **stated)
    np.testing.assert_allclose(found.positions[:, 0], [7, 3.85, 3.85], atol=0.05)
    np.testing.assert_allclose(found.covariances[0], np.diag([3, 1, 2]))


ONE = tracks_of({1: [0, 0, 9, 9]})


def settled():
    """A locator that has watched one track recede at 1 m/s, to 4 m at one second."""
    locator = Locator()
    for t in np.linspace(0, 1, 21):
        locator.update(ONE, t, positions=[[0, 0, 3 + t]])
    return locator


def test_a_position_coasts_and_is_then_forgotten():
    locator, missed = settled(), tracks_of({1: [0, 0, 9, 9]}, detected=False)
    soon, later = locator.predict(ONE, 1.5), locator.update(missed, 2, positions=[[0, 0, 4]])
    assert (soon.positions[0, 2], later.positions[0, 2]) == pytest.approx((4.5, 5), abs=0.05)
    assert later.covariances[0, 2, 2] > soon.covariances[0, 2, 2]
    assert not locator.predict(ONE, 3.1).known[0] and not locator.update(ONE, 3.1).known[0]


def test_a_jump_is_ignored_until_it_lasts():
    locator = settled()
    found = [locator.update(ONE, t, positions=[[0, 0, 9]]) for t in np.arange(1.05, 2, 0.05)]
    assert found[0].positions[0, 2] == pytest.approx(4.05, abs=0.02)
    assert found[-1].positions[0, 2] == pytest.approx(9)
    assert max(abs(each.velocities[0, 2]) for each in found) < 1.1


def test_positions_from_another_frame_are_not_mixed_in():
    found = settled().update(ONE, 1.05, positions=[[0, 0, 4]], camera_pose=pose(x=0.3))
    np.testing.assert_allclose([found.positions[0], found.velocities[0]], [[4.3, 0, 1], [0, 0, 0]])


def test_reset_forgets_positions_and_time():
    locator = settled()
    locator.reset()
    assert not locator.update(ONE, 0).known[0]


def test_memory_stays_flat_as_ids_come_and_go():
    locator, used = Locator(), []
    tracemalloc.start()
    for frame in range(300):
        tracks = tracks_of({20 * frame + k: [0, 0, 9, 9] for k in range(20)})
        locator.update(tracks, frame / 10, positions=np.ones((20, 3)))
        used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert used[-1] < 2 * used[50]


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"stamp": 0.5}, "stamp"),
        ({"stamp": np.nan}, "stamp"),
        ({"depth": np.ones((4, 4))}, "intrinsics"),
        ({"depth": np.ones((4, 4)), "intrinsics": np.zeros((3, 3))}, "calibrated"),
        ({"depth": np.ones(4), "intrinsics": K}, "depth must be"),
        ({"depth": np.ones((4, 4)), "intrinsics": K, "image_size": (0, 0)}, "image_size"),
        ({"camera_pose": np.zeros((4, 4))}, "camera_pose"),
        ({"positions": np.ones((2, 3))}, "positions"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(wrong, cause):
    locator = settled()
    with pytest.raises(ValueError, match=cause):
        locator.update(ONE, **{"stamp": 9, **wrong})
    np.testing.assert_array_equal(locator.update(ONE, 1.1).positions, settled().predict(ONE, 1.1).positions)


def anything(*shape):
    return arrays(float, shape, elements=st.floats() | st.floats(0, 8))


@pytest.mark.filterwarnings("error")
@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(anything(2, 4), anything(6, 8), anything(2, 3), anything(2, 3, 3), st.floats(1e-300, 1e300), st.floats(0, 3))
def test_no_numbers_make_the_output_infinite(boxes, depth, positions, covariances, focal, step):
    locator, tracks = settled(), tracks_of(dict(enumerate(boxes, 1)))
    for frame, stated in enumerate([{}, {}, {"positions": positions, "covariances": covariances}] * 2):
        found = locator.update(tracks, 1 + frame * step, depth, np.diag([focal, focal, 1]), **stated)
        assert all(np.isfinite(values).all() for values in (found.positions, found.velocities, found.covariances))
