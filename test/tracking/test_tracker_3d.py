import numpy as np
import pytest

from transmot_ros import Tracker, Tracker3D
from transmot_ros.offline.log import Log
from transmot_ros.offline.refinement import refine

CAR = np.array([20, 3, 0.8, 4.2, 1.8, 1.6, 0.0])


def pose_at(x, y, yaw):
    cosine, sine = np.cos(yaw), np.sin(yaw)
    return np.array([[cosine, -sine, 0, x], [sine, cosine, 0, y], [0, 0, 1, 0], [0, 0, 0, 1]])


def drive(origin=(0, 0)):
    """A parked car and one at 5 m/s, seen from a sensor that drives and turns. Yields stamps, poses and boxes."""
    for stamp in np.arange(40) / 10:
        pose, boxes = pose_at(8 * stamp, 0, 0.4 * stamp), np.array([CAR, CAR + np.r_[5 * stamp, 6, np.zeros(5)]])
        boxes[:, :3], boxes[:, 6] = (boxes[:, :3] - pose[:3, 3]) @ pose[:3, :3], -0.4 * stamp
        pose[:2, 3] += origin
        yield stamp, pose, boxes


@pytest.mark.parametrize("origin", [(0, 0), (5e5, 5.4e6)], ids=["odometry", "UTM"])
def test_with_poses_boxes_stay_in_the_sensors_frame_and_velocities_leave_out_its_motion(origin):
    tracker = Tracker3D()
    for stamp, pose, boxes in drive(origin):
        tracks = tracker.update(boxes, [0.9, 0.9], ["car", "car"], stamp=stamp, pose=pose)
    assert tracks.ids.tolist() == [1, 2] and tracks.classes.tolist() == ["car", "car"]
    np.testing.assert_allclose(tracks.boxes, boxes, atol=0.05)
    np.testing.assert_allclose(tracks.angles, boxes[:, 6], atol=0.01)
    np.testing.assert_allclose(tracks.velocities @ pose[:3, :3].T, [[0, 0, 0], [5, 0, 0]], atol=0.1)


@pytest.mark.parametrize("first_pose", [10, 99], ids=["late", "never"])
def test_ids_last_without_poses_and_when_poses_begin_late(first_pose):
    tracker = Tracker3D()
    for number, (stamp, pose, boxes) in enumerate(drive((300, -70))):
        tracks = tracker.update(boxes, stamp=stamp, pose=pose if number >= first_pose else None)
        assert tracks.ids.tolist() == [1, 2]
    np.testing.assert_allclose(tracks.boxes, boxes, atol=0.3)


@pytest.mark.parametrize("size", [(0.08, 0.08, 0.1), (0.6, 0.6, 1.7), (12, 2.6, 3.2)], ids=["cup", "person", "bus"])
@pytest.mark.parametrize(
    "scores", [(0.9, 0.8, 0.1), (9.0, 7.0, -0.6), (90, 80, 5)], ids=["chance", "logit", "per cent"]
)
def test_any_size_and_any_scale_of_scores_and_a_heading_that_flips(size, scores):
    tracker, rng = Tracker3D(), np.random.default_rng(0)
    for frame in range(40):
        places = [(0.2 * frame, 0), (8 - 0.2 * frame, 1.6), rng.uniform(20, 60, 2)]
        boxes = np.array([[x * size[0], y * size[1], 0, *size, 0] for x, y in places])
        boxes[:, :6] += rng.normal(0, 0.02, (3, 6)) * np.tile(size, 2)
        boxes[:, 6] += np.pi * (frame % 5 == 0)
        tracks = tracker.update(boxes, scores, stamp=frame / 10)
        if frame > 3:
            assert tracks.ids.tolist() == [1, 2] and tracks.detection_index.tolist() == [0, 1]
            assert np.abs(tracks.angles).max() < 0.05 and tracks.scores == pytest.approx(scores[:2])


def test_bad_boxes_are_dropped_and_a_bad_pose_changes_nothing():
    tracker, boxes = Tracker3D(), np.tile(CAR, (4, 1))
    boxes[1, 0], boxes[2, 4], boxes[3, 6] = np.nan, 0, np.inf
    assert tracker.update(boxes, stamp=0, pose=np.eye(4)).ids.tolist() == [1] and tracker.dropped_boxes == 3
    for pose in (np.eye(3), np.zeros((4, 4)), pose_at(np.nan, 0, 0), pose_at(3, 0, 0).T, np.diag([1, -1, 1, 1])):
        with pytest.raises(ValueError, match="pose must be"):
            tracker.update([CAR], stamp=5, pose=pose)
    with pytest.raises(ValueError, match=r"\(N, 7\), as x y z length"):
        tracker.update([CAR[:4]])
    assert tracker.update([CAR], stamp=0.1).ids.tolist() == [1]


def test_weights_for_the_other_shape_are_refused_by_name():
    with pytest.raises(ValueError, match="for boxes of x y z"):
        Tracker(weights="default-3d")


def test_a_pinned_track_outlives_the_others_and_identities_are_saved(tmp_path):
    tracker = Tracker3D(max_occlusion=2)
    tracker.update([CAR, CAR + np.r_[0, 9, np.zeros(5)]], stamp=0)
    assert [event.id for event in tracker.events] == [1, 2]
    tracker.pin(2)
    for stamp in np.arange(1, 40) / 10:
        tracker.update([], stamp=stamp)
    tracker.save_identities(tmp_path / "ids")
    tracker = Tracker3D()
    tracker.load_identities(tmp_path / "ids")
    assert tracker.occluded().ids.tolist() == [2] and tracker.pinned == {2} and tracker.next_id == 3


def test_offline_fills_a_gap_in_the_fixed_frame():
    tracker, log, frames = Tracker3D(), Log(), list(drive())
    for number, (stamp, pose, boxes) in enumerate(frames):
        tracks = tracker.update(boxes[: 1 if 15 < number < 24 else 2], stamp=stamp, pose=pose)
        log.add(number, stamp, tracker.detections, tracks)
    refined = refine(tracker, log.frames)
    assert refined.ids.tolist() == [1, 2] * 40
    np.testing.assert_allclose(refined.boxes, np.vstack([boxes for _, _, boxes in frames]), atol=0.2)
