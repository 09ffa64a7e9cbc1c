"""The interface: inputs, settings, clock and ids."""

import numpy as np
import pytest
import torch

from transmot_ros import Stage, Tracker
from transmot_ros.formats.results import track_sequence
from transmot_ros.training.simulator import simulate

PAIR = np.array([[100.0, 100, 150, 230], [400, 120, 450, 250]])


def settled(**settings):
    tracker = Tracker(**settings)
    for frame in range(10):
        tracker.update(PAIR + frame, [0.9, 0.9], stamp=frame / 30)
    return tracker


@pytest.mark.parametrize(
    "form", [list, np.array, np.asfortranarray, lambda x: torch.tensor(x).float().requires_grad_()]
)
def test_lists_arrays_and_tensors_are_all_taken(form):
    tracks = Tracker().update(form(PAIR.tolist()), form([0.9, 0.875]), form([3, 7]))
    assert (tracks.ids.tolist(), tracks.classes.tolist(), tracks.scores[1]) == ([1, 2], [3, 7], 0.875)
    np.testing.assert_allclose(tracks.boxes, PAIR)


def test_tracks_point_to_their_rows_in_the_callers_input():
    tracker = settled()
    boxes = [[np.nan, 0, 1, 1], PAIR[1] + 10, [5, 5, 5, 9], [9, 9, 3, 3], PAIR[0] + 10, [0, 0, np.inf, 1e300]]
    tracks = tracker.update(boxes, [0.9] * 6, stamp=10 / 30)
    assert (tracks.ids.tolist(), tracks.detection_index.tolist(), tracker.dropped_boxes) == ([1, 2], [4, 1], 4)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"boxes": [1, 2, 3, 4]}, r"boxes must have shape \(N, 4\)"),
        ({"boxes": np.ones((10_001, 4))}, r"10001 boxes .* max_detections \(10000\)"),
        ({"scores": [1]}, r"scores must have shape \(2,\)"),
        ({"classes": [1, np.nan]}, "classes must be integers or strings"),
        ({"image": np.zeros((9, 9, 3))}, "image must be uint8"),
        ({"embeddings": np.ones((3, 8))}, r"embeddings must have shape \(2, width\)"),
        ({"stamp": 0.1}, "before the previous one"),
        ({"stamp": np.nan}, "finite time"),
    ],
)
def test_bad_input_is_named_and_costs_no_track(fault, message):
    tracker, good = settled(), {"boxes": PAIR + 10, "scores": [0.9, 0.9], "stamp": 10 / 30}
    with pytest.raises(ValueError, match=message):
        tracker.update(**good | fault)
    np.testing.assert_array_equal(tracker.update(**good).boxes, settled().update(**good).boxes)


def test_tau_M_moves_matches_between_stages_from_the_next_frame():
    tracker = settled(tau_M=0.5)
    assert tracker.update(PAIR + 10, [0.9, 0.9], stamp=10 / 30).stages.tolist() == [Stage.MOTION] * 2
    tracker.configure(tau_M=1)
    tracks = tracker.update(PAIR + 11, [0.9, 0.9], stamp=11 / 30)
    assert (tracks.ids.tolist(), tracks.stages.tolist()) == ([1, 2], [Stage.TRANSMOT] * 2)


def test_stage_1_waits_for_K_r_matches_in_a_row():
    tracker = Tracker(K_r=4)
    stages = [tracker.update(PAIR[:1]).stages[0] for _ in range(5)]
    assert stages == [Stage.BIRTH, Stage.TRANSMOT, Stage.TRANSMOT, Stage.TRANSMOT, Stage.MOTION]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tau_M": 1.5}, "tau_M must be between 0 and 1"),
        ({"tau_M": np.nan}, "tau_M must be between 0 and 1"),
        ({"K_r": 2.5}, "K_r must be a whole number"),
        ({"tau_m": 0.5}, "did you mean tau_M"),
        ({"weights": "research"}, "only be set at start-up"),
    ],
)
def test_a_refused_change_changes_nothing(change, message):
    tracker = Tracker()
    before = tracker.settings
    with pytest.raises(ValueError, match=message):
        tracker.configure(horizon=1, **change)
    assert tracker.settings == before


def test_ids_are_not_reused_after_a_reset_and_not_shared_between_trackers():
    tracker = settled()
    tracker.reset()
    assert tracker.update(PAIR, stamp=0).ids.tolist() == [3, 4]
    assert Tracker().update(PAIR).ids.tolist() == [1, 2]


def test_a_missed_track_is_occluded_and_then_removed():
    tracker = settled(max_occlusion=5)
    assert len(tracker.update([], stamp=2)) == 0
    assert tracker.occluded().ids.tolist() == [1, 2]
    np.testing.assert_allclose(tracker.occluded().unseen, 1.7)
    tracker.update([], stamp=5.4)
    assert len(tracker.occluded()) == 0


@pytest.mark.parametrize("count", [1, 8], ids=["alone", "all together, like a pan"])
def test_velocities_and_predictions_are_in_pixels_and_seconds(count):
    tracker, row = Tracker(), PAIR[0] + np.arange(count)[:, None] * [200, 0, 200, 0]
    for stamp in np.arange(31) / 10:
        tracks = tracker.update(row + stamp * np.array([60, -20, 60, -20]), stamp=1.7e9 + stamp)
    np.testing.assert_allclose(tracks.velocities, [[60, -20]] * count, atol=3)
    np.testing.assert_allclose(tracker.predict(1.7e9 + 3.5).boxes, row + np.array([210, -70, 210, -70]), atol=3)


def test_tracks_do_not_depend_on_the_clocks_origin():
    scene = simulate(2, "dancers", seconds=4, rate=30)
    early = track_sequence(Tracker(), scene)
    scene.stamps[:] += 1.7e9
    np.testing.assert_array_equal(track_sequence(Tracker(), scene).boxes, early.boxes)


def test_endless_class_names_are_forgotten_but_not_those_in_use():
    tracker = Tracker(max_occlusion=0)
    for frame in range(2000):
        tracks = tracker.update(PAIR, [0.9, 0.01], ["person", f"thing {frame}"])
    assert tracks.classes.tolist() == ["person"]
    assert len(tracker._classes._names) < 1100


@pytest.mark.parametrize("seed", range(4))
def test_wild_input_gives_finite_boxes_and_distinct_ids(seed):
    rng, tracker, stamp = np.random.default_rng(seed), Tracker(), 0.0
    corners, sizes = rng.normal(size=(12, 2)) * 10.0 ** rng.integers(-3, 7, (12, 1)), 10 ** rng.uniform(-6, 7, (12, 2))
    for _ in range(500):
        stamp += rng.choice([0, 1e-5, 0.03, 0.03, 0.03, 0.5, 2.9, 1e4])
        sizes = np.clip(sizes * np.exp(rng.normal(0, 0.2, sizes.shape)), 1e-7, 1e7)
        corners += sizes * rng.normal(0, 0.2, sizes.shape) - corners * 0.01
        rows = rng.integers(12, size=rng.integers(20))
        scores = rng.choice([0, 0.5, 0.9, 0.9, 1, -3, 1e30, np.nan], len(rows))
        tracks = tracker.update(np.hstack([corners, corners + sizes])[rows], scores, rows % 2, stamp=stamp)
        for some in (tracks, tracker.occluded(), tracker.predict(stamp + 1)):
            assert np.isfinite(np.column_stack([some.boxes, some.velocities, some.scores])).all()
            assert len(set(some.ids)) == len(some)
        assert (tracks.boxes[:, 2:] > tracks.boxes[:, :2]).all()


def test_a_pause_longer_than_max_occlusion_ends_every_track():
    tracker = settled(max_occlusion=2)
    tracker.update(PAIR + 9, [0.9, 0.9], stamp=2.5)
    assert tracker.update(PAIR + 9, [0.9, 0.9], stamp=2.53).ids.tolist() == [3, 4]
    assert settled(max_occlusion=0).update(PAIR + 10, [0.9, 0.9], stamp=0.4).ids.tolist() == [1, 2]


def test_ids_last_while_the_crowd_outgrows_its_storage():
    tracker, places = Tracker(), np.mgrid[:40, :40].reshape(2, -1).T * 200.0
    boxes = np.hstack([places, places + np.array([50, 120])])
    ids = {}
    for count in np.repeat([100, 300, 1600], 5):
        tracks = tracker.update(boxes[:count])
        for row, given in zip(tracks.detection_index, tracks.ids, strict=True):
            assert ids.setdefault(row, given) == given
    assert sorted(tracks.ids) == list(range(1, 1601))
