"""The bytes that the node reads and writes by itself, against rclpy's."""

import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest
from ament_index_python.packages import get_package_share_directory
from hypothesis import given, settings
from hypothesis import strategies as st
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import Image
from transmot_ros.msg import TrackArray, TrackState
from vision_msgs.msg import Detection2D, Detection2DArray, Detection3D, Detection3DArray, ObjectHypothesisWithPose
from yolo_msgs import msg as yolo

from transmot_ros import Stage, Tracks
from transmot_ros.node.images import image_message
from transmot_ros.stream.codecs import track_array
from transmot_ros.stream.codecs.detection2d_array import read_detections, read_ids, write_detections
from transmot_ros.stream.codecs.detection3d_array import DETECTION_3D_ARRAY
from transmot_ros.stream.codecs.message import DetectionMessage
from transmot_ros.stream.codecs.yolo_array import YOLO_ARRAY
from transmot_ros.stream.header import Header
from transmot_ros.stream.images import read_bgr
from transmot_ros.tracking.locator import Locations

quick = settings(derandomize=True, deadline=None, max_examples=50, database=None)
texts = st.text("ab7 é車", max_size=9)


def set_pose(pose, numbers):
    position, turn = pose.position, pose.orientation
    position.x, position.y, position.z, turn.x, turn.y, turn.z, turn.w = map(float, numbers)


def set_cuboid(box, pose, size):
    set_pose(box.center, pose)
    box.size.x, box.size.y, box.size.z = map(float, size)


def hypothesis(name, score, pose):
    result = ObjectHypothesisWithPose()
    result.hypothesis.class_id, result.hypothesis.score = name, score
    set_pose(result.pose.pose, pose[:7].tolist())
    result.pose.covariance = pose[7:].tolist()
    return result


def detection(header, box, angle, results, name):
    found = header.put_on(Detection2D(results=results, id=name))
    centre, (x1, y1, x2, y2) = found.bbox.center, box.tolist()
    centre.position.x, centre.position.y, centre.theta = (x1 + x2) / 2, (y1 + y2) / 2, float(angle)
    found.bbox.size_x, found.bbox.size_y = x2 - x1, y2 - y1
    return found


def same_but_for_padding(ours, message):
    """rclpy leaves padding as it found it. A byte is padding if inverting it does not change what rclpy reads."""
    theirs = serialize_message(message)
    assert len(ours) == len(theirs) or 0 < len(theirs) - len(ours) < 4
    assert deserialize_message(ours, type(message)) == message
    differing = [index for index in range(4, len(ours)) if ours[index] != theirs[index]]
    inverted = bytes(byte ^ 0xFF if index in differing else byte for index, byte in enumerate(ours))
    return ours[:2] == theirs[:2] and deserialize_message(inverted, type(message)) == message


@pytest.mark.parametrize(
    ("name", "digest"),
    [
        ("Detection2DArray", "214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968"),
        ("Detection3DArray", "793f5eab9595ac1c0da07873cc859db42eae51f0ee76056db8562515d830e018"),
    ],
)
def test_the_message_type_is_upstreams(name, digest):
    description = Path(get_package_share_directory("vision_msgs"), "msg", f"{name}.json")
    if not description.exists():
        pytest.skip("this distro has no type hashes")
    assert json.loads(description.read_text())["type_hashes"][0]["hash_string"] == f"RIHS01_{digest}"


@quick
@given(texts, st.lists(st.tuples(texts, st.integers(1, 2**63 - 1)), max_size=4))
def test_tracks_are_written_as_rclpy_writes_them(frame_id, rows):
    rng, header, count = np.random.default_rng(0), Header(-3, 999, frame_id), len(rows)
    boxes, scores, angles, poses = (rng.random(shape) for shape in ((count, 4), count, count, (count, 43)))
    expected = header.put_on(Detection2DArray())
    expected.detections = [
        detection(header, boxes[row], angles[row], [hypothesis(name, float(scores[row]), poses[row])], str(number))
        for row, (name, number) in enumerate(rows)
    ]
    classes, ids = np.array([name for name, _ in rows], str), np.array([number for _, number in rows])
    assert same_but_for_padding(
        write_detections(DetectionMessage(header, boxes, scores, classes, angles, poses), ids), expected
    )


@quick
@given(texts, st.lists(st.tuples(texts, texts, st.lists(texts, max_size=4)), min_size=1, max_size=4))
def test_the_best_hypothesis_is_read_from_rclpys_bytes(frame_id, rows):
    rng, message, boxes = np.random.default_rng(0), Header(1, 2, frame_id).put_on(Detection2DArray()), []
    for own_frame, name, classes in rows:
        boxes.append(rng.random(4))
        results = [hypothesis(label, rng.random(), rng.random(43)) for label in classes]
        message.detections.append(detection(Header(0, 0, own_frame), boxes[-1], 0.5, results, name))
    data = serialize_message(message)
    read = read_detections(data)

    assert (read.header, read_ids(data)) == (Header(1, 2, frame_id), [name for _, name, _ in rows])
    np.testing.assert_allclose(read.boxes, boxes)
    assert read.angles.tolist() == [0.5] * len(rows)
    for row, found in enumerate(message.detections):
        best = max(found.results, key=lambda result: result.hypothesis.score, default=None)
        expected = (best.hypothesis.class_id, best.hypothesis.score) if best else ("", 1.0)
        assert (read.classes[row], read.scores[row]) == expected
        assert not best or read.poses[row, 7:].tolist() == list(best.pose.covariance)


def cuboid(header, pose, size, results=(), name=""):
    found = header.put_on(Detection3D(results=list(results), id=name))
    set_cuboid(found.bbox, pose, size)
    return found


def cuboids(*detections):
    return Header(1, 2, "lidar").put_on(Detection3DArray(detections=list(detections)))


@quick
@given(texts, st.lists(st.tuples(texts, st.integers(1, 2**63 - 1)), max_size=4))
def test_cuboids_are_read_and_written_as_rclpy_does(frame_id, rows):
    rng, header, count = np.random.default_rng(0), Header(-3, 999, frame_id), len(rows)
    centres, sizes, scores, poses = (rng.random(shape) for shape in ((count, 3), (count, 3), count, (count, 43)))
    turns = np.array([[0.5, -0.5, 0.5, 0.5], [0, 0, 0, 1], [1, 0, 0, 0], [0, 0, -1, 0]])
    message = header.put_on(Detection3DArray())
    for row, (name, number) in enumerate(rows):
        results = [hypothesis(name, float(scores[row]), poses[row])]
        message.detections.append(cuboid(header, [*centres[row], *turns[row]], sizes[row], results, str(number)))
    read = DETECTION_3D_ARRAY.read(serialize_message(message))

    assert read.boxes[:, :6].tolist() == np.hstack([centres, sizes]).tolist()
    assert (read.classes.tolist(), read.scores.tolist()) == ([name for name, _ in rows], scores.tolist())
    assert same_but_for_padding(DETECTION_3D_ARRAY.write(read, np.array([number for _, number in rows])), message)


def test_a_quaternion_may_be_unset_or_unnormalised_and_a_malformed_one_spoils_only_its_box():
    turns = [0, 0, 0, 0], [0, 0, 3, 3], [np.nan, 0, 0, 1], [0, 0, np.inf, 1]
    message = cuboids(*(cuboid(Header(0, 0), [1, 2, 3, *turn], [4, 5, 6]) for turn in turns))
    read = DETECTION_3D_ARRAY.read(serialize_message(message))
    np.testing.assert_allclose(read.boxes[:2], [[1, 2, 3, 4, 5, 6, 0], [1, 2, 3, 4, 5, 6, np.pi / 2]])
    assert np.isnan(read.boxes[2:, :6]).all() and read.orientations is None


def test_depthais_pixels_are_read_as_image_boxes_and_a_thin_cuboid_is_not():
    header, results = Header(1, 2, "lidar"), [hypothesis("15", 0.5, np.r_[0.5, 0, 2, 0, 0, 0, 1, np.zeros(36)])]
    message = cuboids(cuboid(header, [100, 60, 0, 0, 0, 0, 1], [40, 80, 0.01], results))
    read = DETECTION_3D_ARRAY.read(serialize_message(message))
    assert (read.boxes.tolist(), read.poses[0, :3].tolist()) == ([[80, 20, 120, 100]], [0.5, 0, 2])
    assert same_but_for_padding(DETECTION_3D_ARRAY.write(read), message)
    sheet = cuboids(cuboid(header, [1, 0.6, 0, 0, 0, 0, 1], [0.3, 0.2, 0.01]))
    assert DETECTION_3D_ARRAY.read(serialize_message(sheet)).boxes.shape == (1, 7)


def yolo_detection(rng, number, name, frame_id, outline, joints, joints3d):
    found = yolo.Detection(class_id=number, class_name=name, score=rng.random(), id=frame_id)
    centre, size = found.bbox.center, found.bbox.size
    centre.position.x, centre.position.y, centre.theta, size.x, size.y = (rng.integers(1, 400, 5) / 4).tolist()
    set_cuboid(found.bbox3d, rng.random(7), rng.random(3))
    found.bbox3d.frame_id = found.keypoints3d.frame_id = frame_id
    found.mask = yolo.Mask(height=3, width=5, data=[yolo.Point2D(x=rng.random(), y=2.0) for _ in range(outline)])
    found.keypoints.data = [yolo.KeyPoint2D(id=joint, score=rng.random()) for joint in range(joints)]
    found.keypoints3d.data = [yolo.KeyPoint3D(id=joint, score=rng.random()) for joint in range(joints3d)]
    return found


@quick
@given(texts, st.lists(st.tuples(texts, texts, *[st.integers(0, 3)] * 3), max_size=4), st.integers(1, 2**62))
def test_a_yolo_answer_is_rclpys_message_with_other_ids_in_another_order(frame_id, rows, first_id):
    rng, message = np.random.default_rng(0), Header(-3, 999, frame_id).put_on(yolo.DetectionArray())
    message.detections = [yolo_detection(rng, 100 - 101 * len(row[0]), *row) for row in rows]
    data = serialize_message(message)
    read = YOLO_ARRAY.read(data)
    assert YOLO_ARRAY.read_ids(data) == [found.id for found in message.detections]
    assert read.classes.tolist() == [found.class_name or "100" for found in message.detections]
    for row, found in enumerate(message.detections):
        assert (read.poses[row, 2], read.angles[row]) == (found.bbox3d.center.position.z, found.bbox.center.theta)
    assert read.pose_frame == (rows[-1][1] if rows else "")

    columns = {name: column[::-1] for name, column in vars(read).items() if isinstance(column, np.ndarray)}
    attachments = read.attachments._replace(spans=read.attachments.spans[::-1])
    answer = YOLO_ARRAY.write(
        dataclasses.replace(read, **columns, attachments=attachments), first_id + np.arange(len(rows))
    )
    message.detections.reverse()
    for number, found in enumerate(message.detections, first_id):
        found.id = str(number)
    assert same_but_for_padding(answer, message)


def test_a_yolo_detection_with_nothing_attached_has_rclpys_defaults():
    sent = DetectionMessage(Header(0, 0), np.zeros((2, 4)), np.zeros(2), np.array(["cat", "dog"]))
    expected = [yolo.Detection(class_id=-1, class_name=name) for name in ("cat", "dog")]
    assert same_but_for_padding(YOLO_ARRAY.write(sent), yolo.DetectionArray(detections=expected))


def test_a_yolo_message_with_further_fields_is_refused():
    with pytest.raises(ValueError, match="has fields that"):
        YOLO_ARRAY.read(serialize_message(yolo.DetectionArray(detections=[yolo.Detection()])) + bytes(48))


@pytest.mark.parametrize("frame_id", ["", "camera"])
@pytest.mark.parametrize("count", [0, 2])
def test_states_are_written_as_rclpy_writes_them(frame_id, count):
    values = (9, [0.0, 0, 4, 6], 0.5, "", [7.0, 8], 3, Stage.TRANSMOT, 1.5, 0.25, 1.0, 0.0)
    tracks = Tracks(*(np.array([value] * 2)[:count] for value in values))
    located = Locations(*(np.array([value] * 2)[:count] for value in (True, [1.0, 2, 3], [4.0, 5, 6], np.eye(3))))
    state = TrackState(id=9, center=[2.0, 3.0], size=[4.0, 6.0], velocity=[7.0, 8.0], age=1.5, unseen=0.25)
    state.detection_index, state.stage, state.has_position = 3, TrackState.STAGE_TRANSMOT, True
    state.position.x, state.position.y, state.position.z = 1.0, 2.0, 3.0
    state.linear_velocity.x, state.linear_velocity.y, state.linear_velocity.z = 4.0, 5.0, 6.0
    header = Header(1, 2, frame_id)
    expected = header.put_on(TrackArray(tracks=[state] * count, position_frame="odom"))
    assert same_but_for_padding(
        track_array.write_states(header, track_array.state_rows(tracks, located, False), "odom"), expected
    )


def test_the_messages_constants_are_the_codes():
    assert all(getattr(TrackState, f"STAGE_{stage.name}") == stage for stage in Stage)
    assert all(getattr(TrackState, f"STATE_{n}") == getattr(track_array, n) for n in ("TRACKED", "MISSED", "OCCLUDED"))


def test_a_picture_survives_rclpys_serialization():
    picture = np.random.default_rng(0).integers(256, size=(3, 5, 3), dtype=np.uint8)
    received = deserialize_message(serialize_message(image_message(picture)), Image)
    np.testing.assert_array_equal(read_bgr(received), picture)
