import cv2
import numpy as np
import pytest

from transmot_ros import Tracker
from transmot_ros.geometry.rectangle import RECTANGLE
from transmot_ros.offline.log import Log
from transmot_ros.offline.refinement import refine
from transmot_ros.vision.appearance import Appearance


def spinning(frames=90):
    """A plank that turns through the wrap, from a detector with noise that writes it in any of its four forms."""
    rng = np.random.default_rng(0)
    for frame in range(frames):
        true = RECTANGLE.placed((200 + 2 * frame, 300), (160, 30), 2.5 + frame / 30)
        noisy = np.array(true) + rng.normal(0, (1, 1, 1, 1, 0.04))
        yield frame / 30, true, np.array([RECTANGLE.quarter_turned(noisy, rng.integers(-2, 2))])


def error(angle, true):
    return abs(np.sin(2 * (angle - true[4])) / 2)


def test_the_angle_is_filtered_across_its_wrap_and_across_swapped_sides():
    tracker, errors, given = Tracker(), [], []
    for stamp, true, box in spinning():
        tracks = tracker.update(box[:, :4], [0.9], stamp=stamp, angles=box[:, 4])
        assert tracks.ids.tolist() == [1] and abs(tracks.angles[0]) <= np.pi
        assert RECTANGLE.iou((*tracks.boxes[0], tracks.angles[0]), true) > 0.75
        errors.append(error(tracks.angles[0], true))
        given.append(error(box[0, 4], true))
    assert np.mean(errors[10:]) < 0.75 * np.mean(given[10:])


def test_offline_tracks_keep_their_angles_and_fill_a_gap_along_the_turn():
    tracker, log, frames = Tracker(), Log(), list(spinning())
    for number, (stamp, _, box) in enumerate(frames):
        box = box[: number not in range(15, 25)]
        tracks = tracker.update(box[:, :4], stamp=stamp, angles=box[:, 4])
        log.add(number, stamp, tracker.detections, tracks)
    refined = refine(tracker, log.frames)
    assert refined.ids.tolist() == [1] * 90 and refined.detection_index[14:16].tolist() == [0, -1]
    for box, angle, (_, true, _) in zip(refined.boxes, refined.angles, frames, strict=True):
        assert RECTANGLE.iou((*box, angle), true) > 0.8
    assert refined.velocities.mean(axis=0) == pytest.approx([60, 0], abs=2)


def test_planks_side_by_side_whose_bounds_nearly_coincide_are_each_tracked():
    tracker = Tracker()
    for frame in range(30):
        boxes = [RECTANGLE.placed((300 + 3 * frame + 10 * k, 300 - 10 * k), (400, 12), 0)[:4] for k in range(4)]
        tracks = tracker.update(boxes, [0.9] * 4, stamp=frame / 30, angles=[np.pi / 4] * 4)
    assert (tracks.ids.tolist(), tracks.detection_index.tolist()) == ([1, 2, 3, 4], [0, 1, 2, 3])


def test_a_stream_may_begin_upright_and_a_bad_angle_drops_only_its_box():
    tracker, boxes = Tracker(), [[100, 100, 160, 250], [400, 100, 460, 250]]
    assert not tracker.update(boxes).angles.any()
    for _ in range(10):
        tracks = tracker.update(boxes, angles=[0.1, 0.1])
    assert tracks.ids.tolist() == [1, 2] and tracks.angles == pytest.approx([0.1, 0.1], abs=0.02)
    assert tracker.update(boxes, angles=[np.nan, 0.1]).detection_index[-1] == 1 and tracker.dropped_boxes == 1
    with pytest.raises(ValueError, match=r"angles must have shape \(2,\)"):
        tracker.update(boxes, angles=[0.1])


def test_crops_follow_the_angle():
    rng, appearance = np.random.default_rng(0), Appearance("appearance-drawn")
    image = cv2.resize(rng.integers(256, size=(12, 12, 3), dtype=np.uint8), (400, 400), interpolation=cv2.INTER_LINEAR)
    turned = cv2.warpAffine(image, cv2.getRotationMatrix2D((199.5, 199.5), -np.degrees(1.0), 1), (400, 400))
    box = (170.0, 100.0, 230.0, 300.0, 1.0)
    before = appearance.embed_turned(image, np.array([(*box[:4], 0)]))[0]
    forms = [RECTANGLE.quarter_turned(box, turns) for turns in range(4)]
    similarities = appearance.embed_turned(turned, np.array([*forms, (*box[:4], -1.0)])) @ before
    assert similarities[:4].min() > 0.98 and similarities[4] < 0.9
