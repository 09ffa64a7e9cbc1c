"""Detection3DArray and yolo_msgs/DetectionArray, which the node finds from their publishers."""

import os

import numpy as np
import pytest
import ros_messages
from geometry_msgs.msg import PoseStamped, TransformStamped
from rcl_interfaces.srv import GetParameters
from rclpy.parameter import parameter_value_to_python
from rclpy.serialization import serialize_message
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import Image
from tf2_msgs.msg import TFMessage
from transmot_ros.msg import TrackArray, TrackEvent, TrackEventArray
from transmot_ros.srv import Pin
from vision_msgs.msg import Detection3D, Detection3DArray
from visualization_msgs.msg import Marker, MarkerArray
from yolo_msgs import msg as yolo

from transmot_ros import Tracker3D
from transmot_ros.cli import main
from transmot_ros.formats.bag import Bag, typestore, write_bag
from transmot_ros.formats.bag_inputs import BagInputs
from transmot_ros.formats.bag_types import Definition
from transmot_ros.formats.options import ReadOptions
from transmot_ros.node.replay import replay
from transmot_ros.node.testing import FIRST_START, header_at
from transmot_ros.stream.codecs.message import DetectionMessage
from transmot_ros.stream.codecs.table import CODECS
from transmot_ros.stream.header import Header
from transmot_ros.stream.poses import NO_POSE
from transmot_ros.tracking.settings import Settings


def xyz(vector):
    return [vector.x, vector.y, vector.z]


def connect(robot, kind, topic="detections"):
    """A publisher of `kind`, and the node's answers."""
    robot.wait_for_log("Ready on")
    answers, publisher = robot.listen(kind, "tracks"), robot.node.create_publisher(kind, topic, 100)
    robot.spin_until(publisher.get_subscription_count, FIRST_START)
    robot.state()
    return publisher, answers


def exchange(robot, publisher, answers, message):
    publisher.publish(message)
    robot.wait(lambda: answers, f"no tracks came:\n{robot.log}")
    return answers.popleft()


def test_a_lidar_that_takes_a_cameras_place_is_tracked_in_the_target_frame(start):
    robot = start(target_frame="odom", K_r=4).connect()
    assert robot.walk() == [1, 2] and "3D" not in robot.log
    robot.node.destroy_publisher(robot.detections)
    robot.node.destroy_subscription(next(iter(robot.node.subscriptions)))
    publisher, answers = connect(robot, Detection3DArray)
    kinds = {"states": TrackArray, "events": TrackEventArray, "target": PoseStamped, "markers": MarkerArray}
    states, events, targets, markers = (robot.watch(kind, name) for name, kind in kinds.items())
    pictures, tf = robot.watch(Image, "debug_image"), robot.publisher(TFMessage, "/tf")

    for frame in range(10):  # The robot faces along y, and drives at 5 m/s towards a car that is parked at y = 20.
        header, car = header_at(frame / 10)._replace(frame_id="lidar"), Detection3D()
        car.bbox.center.position.x, car.bbox.size.x, car.bbox.size.y, car.bbox.size.z = 20 - frame / 2, 4.0, 2.0, 1.5
        pose = header._replace(frame_id="odom").put_on(TransformStamped(child_frame_id="lidar"))
        pose.transform.translation.y, pose.transform.rotation.z, pose.transform.rotation.w = frame / 2, *[0.5**0.5] * 2
        tf.publish(TFMessage(transforms=[pose]))
        robot.state()
        answer = exchange(robot, publisher, answers, header.put_on(Detection3DArray(detections=[car, Detection3D()])))
        if frame == 7:
            assert robot.call(Pin, "transmot_tracker/pin", id=3).success

    (track,) = answer.detections
    assert (track.id, Header.of(answer), Header.of(track)) == ("3", header, header)
    np.testing.assert_allclose(
        xyz(track.bbox.center.position) + xyz(track.bbox.size), [15.5, 0, 0, 4, 2, 1.5], atol=0.01
    )
    robot.wait(lambda: all(got and Header.of(got[-1]).stamp == header.stamp for got in (states, targets, pictures)))
    (state,) = states[-1].tracks
    assert states[-1].position_frame == targets[-1].header.frame_id == "odom"
    np.testing.assert_allclose(xyz(state.position) + xyz(state.linear_velocity), [0, 20, 0, 0, 0, 0], atol=0.01)
    assert targets[-1].pose.position == state.position
    happened = [(event.kind, event.id) for message in events for event in message.events]
    assert happened == [(TrackEvent.ENDED, 1), (TrackEvent.ENDED, 2), (TrackEvent.BORN, 3)]

    robot.wait(lambda: markers and Header.of(markers[-1].markers[0]).stamp == header.stamp)
    (cube,) = (marker for marker in markers[-1].markers if marker.type == Marker.CUBE)
    assert (cube.header.frame_id, cube.pose.position, cube.scale) == ("odom", state.position, track.bbox.size)
    assert abs(cube.pose.orientation.z) == pytest.approx(0.5**0.5)
    assert robot.diagnostics(lambda values: values["frames"] == "20")["dropped boxes"] == "10"

    names = list(Settings.declarations())
    shown = robot.call(GetParameters, "transmot_tracker/get_parameters", names=names).values
    in_force = Tracker3D(device="cpu", K_r=4).settings
    assert list(map(parameter_value_to_python, shown)) == [getattr(in_force, name) for name in names]


def yolo_person(box, frame):
    found = yolo.Detection(class_id=0, class_name="person", score=0.9)
    (x1, y1, x2, y2), centre = box.tolist(), found.bbox.center.position
    centre.x, centre.y, found.bbox.size.x, found.bbox.size.y = (x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1
    found.mask = yolo.Mask(height=180, width=320, data=[yolo.Point2D(x=x1, y=y1)] * (frame + 1))
    found.keypoints.data = [yolo.KeyPoint2D(id=3, point=yolo.Point2D(x=x2, y=y2), score=0.5)]
    found.keypoints3d = yolo.KeyPoint3DArray(data=[yolo.KeyPoint3D(id=frame)], frame_id="base_link")
    found.bbox3d.center.position.x, found.bbox3d.size.z, found.bbox3d.frame_id = y1 / 10, 1.7, "base_link"
    return found


def test_yolos_message_comes_back_with_ids_and_everything_else_untouched(start):
    robot = start("detections:=yolo/detections", "image:=camera/image_raw", image_wait=1.0)
    publisher, answers = connect(robot, yolo.DetectionArray, "yolo/detections")
    robot.camera, predicted = robot.publisher(Image, "camera/image_raw"), robot.watch(yolo.DetectionArray, "predicted")
    for frame in range(8):
        robot.show(frame / 30)
        robot.wait(lambda frame=frame: len(predicted) > frame)
        people = [yolo_person(box, frame) for box in robot.people(frame / 30)]
        sent = robot.stamped(yolo.DetectionArray(detections=people), frame / 30)
        answer = exchange(robot, publisher, answers, sent)

    for number, (person, track) in enumerate(zip(people, answer.detections, strict=True), 1):
        assert track.bbox.center.position.x == pytest.approx(person.bbox.center.position.x, abs=1)
        assert track.score == pytest.approx(person.score)
        person.id, person.bbox, person.score = str(number), track.bbox, track.score
    assert answer == sent
    assert [(t.id, t.class_id, t.mask) for t in predicted[-1].detections] == [
        ("1", 0, yolo.Mask()),
        ("2", 0, yolo.Mask()),
    ]


def test_a_type_that_is_not_installed_is_named_and_the_others_still_work(start, tmp_path, monkeypatch):
    (tmp_path / "yolo_msgs.py").touch()
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}{os.pathsep}{os.environ.get('PYTHONPATH', '')}")
    robot = start()
    publisher = robot.node.create_publisher(yolo.DetectionArray, "detections", 1)
    robot.wait_for_log("Ready on")
    robot.wait_for_log("source the workspace that has yolo_msgs")
    robot.node.destroy_publisher(publisher)
    assert robot.connect().walk() == [1, 2]


def walkers(frame, rng):
    """Two people who meet at different depths, of whom one is missed now and then: their boxes and depths."""
    boxes = np.array([[40.0, 40, 80, 160], [200, 30, 240, 150]]) + 6 * frame * np.outer([1, -1], [1, 0, 1, 0])
    rows = slice(1 if frame % 7 == 6 else 2)
    return rng.normal(boxes, 1)[rows], np.array([2.5, 5.0])[rows]


def confident(header, boxes, **extras):
    return DetectionMessage(header, boxes, np.full(len(boxes), 0.9), np.full(len(boxes), "thing"), **extras)


def turned_boxes_and_depth(frame, header, rng):
    (boxes, metres), depth = walkers(frame, rng), np.full((180, 320), 9, np.float32)
    for (x1, y1, x2, y2), distance in reversed(list(zip(boxes.astype(int), metres, strict=True))):
        depth[y1:y2, x1:x2] = distance
    yield "/camera_info", ros_messages.camera_info()
    yield "/depth", ros_messages.image(depth, "32FC1", header.stamp)
    yield "/detections", confident(header, boxes, angles=rng.normal(0.2, 0.02, len(boxes)))


def cuboids_from_a_moving_camera(frame, header, rng):
    turn, place = Rotation.from_euler("xyz", [-2.1, 0, 0.02 * frame]), np.array([0, 0.3 * frame, 3])
    yield "/tf", ros_messages.tf("odom", "camera", header.stamp, place, turn.as_quat())
    centres = rng.normal([[-3, 15 + 0.2 * frame, 1], [3, 20, 1]], 0.03)[: len(walkers(frame, rng)[0])]
    boxes = np.column_stack([turn.inv().apply(centres - place), [[4, 2, 1.5, 0]] * len(centres)])
    yield "/detections", confident(header, boxes, orientations=np.tile(turn.inv().as_quat(), (len(boxes), 1)))


def depthais_pixels(frame, header, rng):
    boxes, metres = (values[: 0 if frame < 2 else None] for values in walkers(frame, rng))
    yield "/detections", confident(header, boxes, poses=NO_POSE + np.outer(metres, np.arange(len(NO_POSE)) == 2))


def yolos_masks(frame, header, rng):
    people = [yolo_person(box, frame) for box in walkers(frame, rng)[0]]
    yield "/detections", serialize_message(header.put_on(yolo.DetectionArray(detections=people)))


@pytest.mark.parametrize(
    ("type_name", "scene", "settings"),
    [
        ("vision_msgs/msg/Detection2DArray", turned_boxes_and_depth, {}),
        ("vision_msgs/msg/Detection3DArray", cuboids_from_a_moving_camera, {"target_frame": "odom"}),
        ("vision_msgs/msg/Detection3DArray", depthais_pixels, {}),
        ("yolo_msgs/msg/DetectionArray", yolos_masks, {}),
    ],
)
def test_a_bag_through_the_node_gives_the_bytes_that_track_writes(start, tmp_path, type_name, scene, settings):
    robot, codec, rng = start(image_wait=1.0, **settings), CODECS[type_name], np.random.default_rng(0)
    headers = [header_at(frame / 10) for frame in range(20)]
    messages = [(header.stamp, *sent) for frame, header in enumerate(headers) for sent in scene(frame, header, rng)]
    types = {topic: getattr(message, "__msgtype__", type_name) for _, topic, message in messages}
    if type_name not in typestore().types:  # as Humble records it
        types["/detections"] = Definition(type_name, "", f"RIHS01_{'0' * 64}")
    with write_bag(tmp_path / "bag", types) as write:
        for stamp, topic, message in messages:
            if isinstance(message, DetectionMessage):
                message = codec.write(message)
            write(topic, stamp, message if topic == "/detections" else typestore().serialize_cdr(message, types[topic]))

    options = [f"--set={name}={value}" for name, value in {"device": "cpu", **settings}.items()]
    with pytest.raises(SystemExit) as outcome:
        main(["track", str(tmp_path / "bag"), "--out", str(tmp_path), "--bag", *options])
    assert not outcome.value.code
    written = Bag(tmp_path / "bag_tracks")
    expected = [data for _, _, data in written.messages(*written.topics)]
    assert written.topics[0].type == type_name and codec.read_ids(expected[-1]) == ["1", "2"]

    robot.wait_for_log("Ready on")
    inputs = BagInputs(Bag(tmp_path / "bag"), ReadOptions(), pytest.fail, bool(settings))
    types = {role: topic.type for role, topic in inputs.topics.items()}
    answers = replay(inputs.messages(decode=False), types, robot.namespace, FIRST_START)
    assert [data.rstrip(b"\0") for data in answers] == [data.rstrip(b"\0") for data in expected]  # DDS pads the end.
