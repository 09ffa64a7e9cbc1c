import cv2
import numpy as np
import pytest

from transmot_ros import Tracker
from transmot_ros.adapters import track_supervision, track_ultralytics

IMAGE = np.zeros((240, 520, 3), np.uint8)


def crossing():
    """A person and a dog pass each other, and the detector lists them in a different order in each frame."""
    for frame in range(60):
        boxes = np.array([[100.0, 50, 160, 220], [400, 160, 490, 220]]) + frame * np.array([[5, 0] * 2, [-5, 0] * 2])
        order = np.roll([0, 1], frame)
        yield frame / 30, boxes[order], order


def assert_a_plank_is_tracked_at_half_a_radian(tracker):
    tracks = tracker.predict(0.3)
    size, angle = tracks.boxes[0, 2:] - tracks.boxes[0, :2], tracks.angles[0]
    length = size[0] * np.exp(1j * angle) if size[0] > size[1] else size[1] * np.exp(1j * (angle + np.pi / 2))
    assert length**2 == pytest.approx((120 * np.exp(0.5j)) ** 2, rel=0.02)  # The square forgets half a turn.


def test_supervisions_detections_keep_their_ids_and_their_data():
    sv, tracker, seen = pytest.importorskip("supervision"), Tracker(), set()
    for stamp, boxes, classes in crossing():
        names = np.array(["person", "dog"])[classes]
        detections = sv.Detections(boxes, confidence=np.full(2, 0.9), class_id=classes, data={"class_name": names})
        tracked = track_supervision(tracker, detections, stamp=stamp)
        seen |= set(zip(tracked.tracker_id.tolist(), tracked["class_name"], strict=True))
        assert detections.tracker_id is None
    assert seen == {(1, "person"), (2, "dog")}
    assert track_supervision(tracker, sv.Detections.empty(), stamp=2.0).tracker_id.shape == (0,)


def test_supervisions_oriented_boxes_are_tracked_with_their_angle():
    sv, tracker = pytest.importorskip("supervision"), Tracker()
    corners = cv2.boxPoints(((200, 100), (120, 20), np.degrees(0.5)))[None]
    detections = sv.Detections(np.hstack([corners.min(1), corners.max(1)]), data={"xyxyxyxy": corners})
    assert [track_supervision(tracker, detections, stamp=n / 30) for n in range(10)][-1].tracker_id.tolist() == [1]
    assert_a_plank_is_tracked_at_half_a_radian(tracker)


@pytest.fixture
def result(monkeypatch, tmp_path):
    monkeypatch.setenv("YOLO_OFFLINE", "true")
    monkeypatch.setenv("YOLO_CONFIG_DIR", str(tmp_path))
    results = pytest.importorskip("ultralytics.engine.results", reason="Ultralytics is AGPL, so it is no dependency")
    tensor = pytest.importorskip("torch").tensor
    return lambda **parts: results.Results(
        IMAGE, "", {0: "person", 1: "dog"}, **{name: tensor(part).float() for name, part in parts.items()}
    )


def test_ultralytics_results_keep_their_ids_and_their_keypoints(result):
    tracker, seen = Tracker(), set()
    for stamp, boxes, classes in crossing():
        found = result(boxes=np.column_stack([boxes, [0.9, 0.9], classes]), keypoints=boxes.reshape(2, 2, 2))
        tracked = track_ultralytics(tracker, found, stamp=stamp)
        seen |= {(row["track_id"], row["name"]) for row in tracked.summary()}
        assert tracked.keypoints.xy.flatten(1).tolist() == tracked.boxes.xyxy.tolist() and found.boxes.id is None
    assert seen == {(1, "person"), (2, "dog")} and tracked.plot().any()
    assert len(track_ultralytics(tracker, result(boxes=np.zeros((0, 6))), stamp=2.0)) == 0
    with pytest.raises(ValueError, match="no boxes"):
        track_ultralytics(tracker, result(probs=[0.1, 0.9]))


def test_ultralytics_oriented_boxes_are_tracked_with_their_angle(result):
    tracker, found = Tracker(), result(obb=[[200, 100, 120, 20, 0.5, 0.9, 0]])
    assert [track_ultralytics(tracker, found, stamp=n / 30) for n in range(10)][-1].obb.id.tolist() == [1]
    assert_a_plank_is_tracked_at_half_a_radian(tracker)
