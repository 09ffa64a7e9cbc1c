import shutil
import sys

import cv2
import numpy as np
import pytest
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage, Image
from tiny_detector import save_dog_detector
from vision_msgs.msg import Detection2DArray

from transmot_ros.node.images import image_message
from transmot_ros.node.testing import header_at
from transmot_ros.stream.header import Header

PICTURE = np.zeros((120, 200, 3), np.uint8)
# The rig appends launch arguments, which this turns into those of a node.
NODE = """
import sys
from transmot_ros.node.main import main
namespace, params_file = (argument.partition(":=")[2] for argument in sys.argv[1:])
sys.argv[1:] = ["--ros-args", "-r", f"__ns:={namespace}", "--params-file", params_file]
main("transmot_detector")
"""


@pytest.fixture
def model(tmp_path):
    return str(save_dog_detector(tmp_path))


def film_until(robot, camera, image, enough):
    """Publish as a camera does, since the detector takes only the newest image."""
    for frame in range(1200):
        camera.publish(robot.stamped(image, frame / 30))
        if robot.spin_until(enough, 0.05):
            return
    raise TimeoutError(robot.log)


def test_a_best_effort_cameras_images_are_answered_under_their_header(start, model):
    robot = start(command=[sys.executable, "-c", NODE], detector=model, image_transport="compressed")
    robot.wait_for_log("Ready on")
    answers = robot.listen(Detection2DArray, "detections")
    camera = robot.publisher(CompressedImage, "image/compressed", qos_profile_sensor_data)
    film_until(robot, camera, CompressedImage(format="png", data=b"torn"), lambda: "Cannot read an image" in robot.log)
    image = CompressedImage(format="png", data=cv2.imencode(".png", PICTURE)[1].tobytes())
    film_until(robot, camera, image, lambda: answers)

    assert Header.of(answers[0]) in [header_at(frame / 30) for frame in range(1200)]
    (dog,) = answers[0].detections
    box, hypothesis = dog.bbox, dog.results[0].hypothesis
    assert (box.center.position.x, box.center.position.y, box.size_x, box.size_y) == (100, 60, 100, 60)
    assert (hypothesis.class_id, round(hypothesis.score, 2)) == ("dog", 0.91)

    stricter = [Parameter("detector_min_score", value=0.95).to_parameter_msg()]
    assert robot.call(SetParameters, "transmot_detector/set_parameters", parameters=stricter).results[0].successful
    film_until(robot, camera, image, lambda: not answers[-1].detections)


def test_without_a_model_the_node_says_what_to_set(start):
    robot = start(command=[sys.executable, "-c", NODE])
    robot.wait_for_log("Cannot start: set the parameter detector")
    assert robot.process.wait(60) == 1


@pytest.mark.skipif(not shutil.which("ros2"), reason="ros2 launch is not installed")
def test_the_launch_file_tracks_a_camera_with_a_detector(start, model):
    robot = start(command=["ros2", "launch", "transmot_ros", "tracker.launch.py", f"detector:={model}", "image:=left"])
    robot.wait_for_log("Ready on cpu, with weights")
    tracks, camera = robot.listen(Detection2DArray, "tracks"), robot.publisher(Image, "left")
    film_until(robot, camera, image_message(PICTURE), lambda: tracks and tracks[-1].detections)
    assert [(track.id, track.results[0].hypothesis.class_id) for track in tracks[-1].detections] == [("1", "dog")]
