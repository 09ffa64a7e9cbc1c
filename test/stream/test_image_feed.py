"""Angles, depths and yolo's attachments through the pipeline."""

import dataclasses
import struct

import numpy as np
import pytest
from ros_messages import camera_info, image

from transmot_ros import Tracker
from transmot_ros.stream.codecs.detection2d_array import DETECTION_2D_ARRAY
from transmot_ros.stream.codecs.message import Attachments, DetectionMessage
from transmot_ros.stream.codecs.yolo_array import YOLO_ARRAY
from transmot_ros.stream.coordinates import turned_onto_image
from transmot_ros.stream.header import SECOND, Header
from transmot_ros.stream.pipeline import Pipeline
from transmot_ros.stream.settings import StreamSettings

BOXES = np.array([[40.0, 40, 80, 160], [200, 30, 240, 150]])
LABELS = {"person": (0, "person"), "dog": (16, "dog")}


def stamp(frame):
    return 100 * SECOND + frame * SECOND // 20


def message(frame, boxes=BOXES, classes=("person", "dog"), **extras):
    header = Header.at(stamp(frame), "camera")
    return DetectionMessage(header, boxes, np.full(len(boxes), 0.9), np.array(classes), **extras)


def yolo(frame, rows=(0, 1), classes=("person", "dog"), centres=((3, 4, 0), (5, -12, 0)), box_frame=b"base_link"):
    """Each detection has a 3D box, and a mask whose one point is its row and the frame."""
    layout = f"10dI{len(box_frame) + 1}s0I3I0d2d3Ix"
    parts = [
        struct.pack(
            layout, *centres[row], 0, 0, 0, 1, 1, 1, 1, len(box_frame) + 1, box_frame, 9, 9, 1, row, frame, 0, 0, 1
        )
        for row in rows
    ]
    starts = len(parts[0]) * np.arange(len(rows))
    attached = Attachments(np.frombuffer(b"".join(parts), np.uint8), np.column_stack([starts, starts + len(parts[0])]))
    names = [classes[row] for row in rows]
    return YOLO_ARRAY.write(message(frame, BOXES[list(rows)], names, labels=LABELS, attachments=attached))


def attachments(data):
    body, spans = YOLO_ARRAY.read(data).attachments
    return [body[start:end].tobytes() for start, end in spans]


def test_angles_reach_the_tracker_and_come_back_filtered():
    pipeline, tracker, rng = Pipeline({"device": "cpu"}), Tracker(device="cpu"), np.random.default_rng(0)
    for number in range(12):
        angles = rng.normal([0.5, -1.0], 0.02)
        frame = pipeline.track(DETECTION_2D_ARRAY.write(message(number, angles=angles)), 0)
        tracks = tracker.update(BOXES, [0.9] * 2, ["person", "dog"], stamp=number / 20, angles=angles)
    answer = DETECTION_2D_ARRAY.read(frame.serialized(DETECTION_2D_ARRAY))
    assert answer.angles.tolist() == tracks.angles.tolist() != angles.tolist()
    np.testing.assert_allclose(answer.angles, [0.5, -1.0], atol=0.06)


def test_a_turned_box_is_stretched_with_the_image():
    settings = StreamSettings(box_coordinates="stretched", network_width=100, network_height=100)
    boxes, angles = turned_onto_image(np.array([[30.0, 45, 70, 55]] * 2), np.radians([90, 45]), (200, 100), settings)
    np.testing.assert_allclose(boxes[0], [80, 40, 120, 60])
    np.testing.assert_allclose(angles, [np.pi / 2, np.arctan(0.5)])


def test_the_depth_image_gives_each_wanted_detection_its_depth():
    pipeline, depth = Pipeline({"device": "cpu", "classes": "dog"}), np.full((180, 320), 9000, np.uint16)
    depth[40:160, 40:80], depth[30:150, 200:240] = 2500, 5000
    pipeline.localizer.calibrate(camera_info())
    pipeline.add_depth(image(depth, "16UC1", stamp(0)))
    pipeline.track(DETECTION_2D_ARRAY.write(message(0)), 0)
    np.testing.assert_allclose(pipeline.tracker.detections.depths, [5.0])


@pytest.mark.parametrize(
    ("box_frame", "centres", "depths"),
    [("base_link", [(3, 4, 0), (5, -12, 0)], [5, 13]), ("camera", [(3, 0, 4), (5, 0, 12)], [4, 12])],
)
def test_yolos_3d_boxes_give_depths_and_positions_in_their_own_frame(box_frame, centres, depths):
    pipeline = Pipeline({"device": "cpu"}, codec=YOLO_ARRAY)
    for number in range(6):
        frame = pipeline.track(yolo(number, centres=centres, box_frame=box_frame.encode()), 0)
    assert pipeline.tracker.detections.depths.tolist() == depths
    assert (frame.header.frame_id, frame.pose_frame) == ("camera", box_frame)
    np.testing.assert_allclose(frame.locations.positions, centres, atol=1e-6)


def test_a_yolo_track_has_its_own_detections_attachments_or_none_and_its_majority_class():
    pipeline = Pipeline({"device": "cpu", "report_threshold": 0.0}, codec=YOLO_ARRAY)
    for number in range(10):
        sent = yolo(number, rows=(1, 0) if number % 2 else (0, 1))
        answer = pipeline.track(sent, 0).serialized(YOLO_ARRAY)
    assert YOLO_ARRAY.read_ids(answer) == ["1", "2"] and attachments(answer) == attachments(sent)[::-1]

    sent = yolo(10, rows=(1,), classes=("person", "person"))
    answer = pipeline.track(sent, 0).serialized(YOLO_ARRAY)
    assert attachments(answer) == [attachments(YOLO_ARRAY.write(message(0)))[0], *attachments(sent)]
    assert YOLO_ARRAY.read(answer).labels == LABELS


def test_refined_tracks_keep_the_attachments_of_filtered_detections():
    pipeline = Pipeline({"device": "cpu", "classes": "dog"}, codec=YOLO_ARRAY)
    frame = [pipeline.track(yolo(number), 0) for number in range(6)][-1]
    refined = dataclasses.replace(frame.tracks, ids=np.array([77]), detection_index=np.array([0]))
    answer = frame.with_tracks(refined).serialized(YOLO_ARRAY)
    assert YOLO_ARRAY.read_ids(answer) == ["77"] and attachments(answer) == attachments(yolo(5))[1:]
