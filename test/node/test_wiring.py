from array import array

import cv2
import numpy as np
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import String
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2DArray

from transmot_ros.node.testing import header_at

BEST_EFFORT = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)


def subscribed_reliability(robot, name):
    found = robot.node.get_subscriptions_info_by_topic(f"{robot.namespace}/{name}")
    return [subscription.qos_profile.reliability for subscription in found]


def test_a_best_effort_publisher_is_heard_and_then_a_reliable_one_reliably(start):
    robot = start().connect(BEST_EFFORT)
    for frame in range(100):  # best effort may lose the first few
        robot.send(frame / 30)
        if robot.spin_until(lambda: robot.tracks, 0.3):
            break
    assert robot.answer().header.frame_id == "camera"
    robot.node.destroy_publisher(robot.detections)
    robot.detections = robot.publisher(Detection2DArray, "detections")
    robot.wait(lambda: subscribed_reliability(robot, "detections") == [ReliabilityPolicy.RELIABLE])


def test_silence_names_the_resolved_topic_and_one_that_would_do(start):
    robot = start("detections:=boxes")
    robot.node.create_publisher(Detection2DArray, "yolo", 1)
    robot.wait_for_log(f"No detections on {robot.namespace}/boxes: nothing publishes it")
    robot.diagnostics(lambda values: f"{robot.namespace}/yolo" in values["message"])
    robot.node.create_publisher(String, "boxes", 1)
    robot.diagnostics(lambda values: "published as std_msgs/msg/String" in values["message"])
    assert robot.log.count("No detections") == 1


def test_qos_can_be_overridden(start):
    overrides = {"subscription": "detections", "publisher": "tracks"}
    names = (f"qos_overrides.{{namespace}}/{topic}.{role}.reliability" for role, topic in overrides.items())
    robot = start(**dict.fromkeys(names, "best_effort"))
    robot.wait_for_log("Ready on")
    robot.wait(lambda: subscribed_reliability(robot, "detections") == [ReliabilityPolicy.BEST_EFFORT])
    robot.wait(lambda: robot.node.count_publishers(f"{robot.namespace}/tracks"))
    (tracks,) = robot.node.get_publishers_info_by_topic(f"{robot.namespace}/tracks")
    assert tracks.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT


def test_two_nodes_are_independent_and_a_reset_reuses_no_id(start):
    left, right = (robot.connect() for robot in (start(), start()))
    assert left.walk() == right.walk(start=5.0) == [1, 2]
    assert left.call(Trigger, "transmot_tracker/reset").success
    assert (left.walk(1 / 3), right.walk(5 + 1 / 3)) == ([3, 4], [1, 2])


def test_a_second_camera_on_the_topic_gets_no_ids_and_is_named(robot):
    assert robot.walk() == [1, 2]
    for frame in range(10, 20):
        assert robot.ids(frame / 30, header=header_at(frame / 30)._replace(frame_id="rear")) == []
        assert robot.ids(frame / 30) == [1, 2]
    robot.wait_for_log("Two cameras publish on one topic, with frame_id 'camera' and 'rear'")


def test_a_managed_node_subscribes_only_while_it_is_active(start):
    robot = start(autostart=False)
    robot.wait_for_log("Waiting to be configured")

    def change(*names):
        for name in names:
            transition = Transition(id=getattr(Transition, f"TRANSITION_{name}"))
            assert robot.call(ChangeState, "transmot_tracker/change_state", transition=transition).success

    assert robot.state() == "unconfigured" and not subscribed_reliability(robot, "detections")
    change("CONFIGURE", "ACTIVATE")
    assert robot.connect().walk() == [1, 2]
    change("DEACTIVATE")
    robot.wait(lambda: not robot.detections.get_subscription_count())
    change("CLEANUP", "CONFIGURE", "ACTIVATE")
    robot.wait(robot.detections.get_subscription_count)
    assert robot.walk(1 / 3) == [3, 4]


def test_a_reliable_cameras_large_images_arrive(robot):
    receipts = robot.watch(Detection2DArray, "predicted")
    for frame in range(5):
        robot.show(frame / 30, np.zeros((1080, 1920, 3), np.uint8))
    robot.wait(lambda: len(receipts) == 5)
    assert subscribed_reliability(robot, "image") == [ReliabilityPolicy.RELIABLE]


def test_without_images_tracking_goes_on_and_says_so_once(robot):
    for frame in range(1000):
        ids = robot.ids(frame / 30)
        if frame > 5 and robot.spin_until(lambda: "No images" in robot.log, 0.3):
            break
    assert ids == [1, 2]
    assert robot.log.count(f"No images on {robot.namespace}/image: nothing publishes it") == 1


def test_lost_images_are_counted_with_the_remedy_and_a_stop_is_said_once(robot):
    receipts = robot.watch(Detection2DArray, "predicted")
    for frame in range(60):
        if frame < 20 and frame % 5 != 2:
            robot.show(frame / 30)
            robot.wait(lambda: receipts)
            receipts.clear()
        ids = robot.ids(frame / 30)
    assert ids == [1, 2]
    assert robot.diagnostics(lambda values: values["frames"] == "60")["lost images"] == "4"
    robot.wait_for_log("config/fastdds_large_images.xml")
    assert robot.log.count("Images have stopped") == 1


def test_compressed_images_follow_the_remapped_topic_and_bad_ones_are_named_once(start):
    robot = start("image:=camera/color", image_transport="compressed").connect()
    camera = robot.publisher(CompressedImage, "camera/color/compressed")
    receipts = robot.watch(Detection2DArray, "predicted")
    jpeg = cv2.imencode(".jpg", np.zeros((180, 320, 3), np.uint8))[1].tobytes()
    for frame in range(12):
        data = array("B", jpeg if frame < 6 else b"no picture")
        camera.publish(robot.stamped(CompressedImage(format="jpeg", data=data), frame / 30))
        robot.wait(lambda frame=frame: len(receipts) > frame)
        ids = robot.ids(frame / 30)
    assert ids == [1, 2]
    assert robot.log.count("Cannot read an image") == 1
