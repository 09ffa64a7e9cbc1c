from array import array

import numpy as np
import pytest
from geometry_msgs.msg import TransformStamped
from rclpy.serialization import serialize_message
from sensor_msgs.msg import CameraInfo, Image
from tf2_msgs.msg import TFMessage
from transmot_ros.msg import TrackArray, TrackState
from vision_msgs.msg import Detection2D, Detection2DArray
from visualization_msgs.msg import Marker, MarkerArray

from transmot_ros.node.testing import header_at
from transmot_ros.stream.header import Header


def latest(robot, messages, seconds):
    robot.wait(lambda: messages and Header.of(messages[-1]).stamp == header_at(seconds).stamp)
    return messages[-1]


def test_a_bare_box_with_the_detectors_id_comes_out_with_ours_and_can_be_traced(robot):
    states, found = robot.watch(TrackArray, "states"), Detection2D(id="person")
    found.bbox.size_x, found.bbox.size_y, found.bbox.center.theta = 40.0, 80.0, 0.5
    for frame in range(5):
        message = robot.stamped(Detection2DArray(detections=[Detection2D(), found]), frame / 30)
        robot.detections.publish(serialize_message(message))
        answer = robot.answer()
    (track,) = answer.detections
    assert (track.id, track.bbox.center.theta, track.header) == ("1", pytest.approx(0.5), message.header)
    assert [(state.id, state.detection_index) for state in latest(robot, states, 4 / 30).tracks] == [(1, 1)]
    assert robot.diagnostics(lambda values: values["frames"] == "5")["dropped boxes"] == "5"


def test_states_hold_the_occluded_tracks_and_diagnostics_the_figures(robot):
    states = robot.watch(TrackArray, "states")
    robot.walk(frames=30)
    for frame in range(30, 75):
        ids = robot.ids(frame / 30, robot.people(frame / 30)[1:])
    assert ids == [2]
    held = [(state.id, state.state) for state in latest(robot, states, 74 / 30).tracks]
    assert held == [(2, TrackState.STATE_TRACKED), (1, TrackState.STATE_OCCLUDED)]

    stages = [state.stage for message in states for state in message.tracks]
    values = robot.diagnostics(lambda values: values["frames"] == "75")
    assert [int(values[f"stage {stage} matches"]) for stage in (1, 2, 3)] == [stages.count(s) for s in (1, 2, 3)]
    assert (values["device"], values["tracks"], values["frames with an image (%)"]) == ("cpu", "1", "0")


def test_a_slow_detector_feeds_predictions_for_every_image(robot):
    predicted = robot.watch(Detection2DArray, "predicted")
    robot.walk(frames=11, rate=5)
    for frame in range(61, 66):
        robot.show(frame / 30)
        centres = sorted(track.bbox.center.position.x for track in latest(robot, predicted, frame / 30).detections)
        np.testing.assert_allclose(centres, robot.people(frame / 30)[:, 0] + 20, atol=0.6)


def watch_people_at_two_metres(robot, frames, before_frame=lambda seconds: None):
    """The last tracks and states."""
    depths, infos = robot.publisher(Image, "depth"), robot.publisher(CameraInfo, "camera_info")
    states = robot.watch(TrackArray, "states")
    infos.publish(CameraInfo(width=320, height=180, k=[200.0, 0.0, 160.0, 0.0, 200.0, 90.0, 0.0, 0.0, 1.0]))
    for frame in range(frames):
        depth = np.full((180, 320), 6000, np.uint16)
        for x1, y1, x2, y2 in robot.people(frame / 30).astype(int):
            depth[y1:y2, x1:x2] = 2000
        image = Image(height=180, width=320, encoding="16UC1", step=640, data=array("B", depth.tobytes()))
        depths.publish(robot.stamped(image, frame / 30))
        before_frame(frame / 30)
        robot.state()
        robot.send(frame / 30)
        answer = robot.answer()
    return answer, latest(robot, states, (frames - 1) / 30)


def test_depth_gives_positions_velocities_and_markers(robot):
    markers = robot.watch(MarkerArray, "markers")
    answer, states = watch_people_at_two_metres(robot, 31)
    pose, state = answer.detections[0].results[0].pose, states.tracks[0]
    position = pose.pose.position
    np.testing.assert_allclose([position.x, position.y, position.z], [-0.8, 0.1, 2.0], atol=0.05)
    assert pose.covariance[0] > 0 and state.has_position and state.position == position
    assert (states.position_frame, state.linear_velocity.x) == ("camera", pytest.approx(0.2, abs=0.05))
    robot.wait(lambda: markers and any(marker.pose.position == position for marker in markers[-1].markers))
    assert [marker.text for marker in markers[-1].markers if marker.type == Marker.TEXT_VIEW_FACING] == ["1", "2"]


def test_in_target_frame_the_cameras_own_motion_is_taken_out(start):
    robot = start(target_frame="odom").connect()
    tf = robot.publisher(TFMessage, "/tf")

    def drive_left(seconds):
        transform = robot.stamped(TransformStamped(child_frame_id="camera"), seconds)
        transform.header.frame_id, transform.transform.translation.x = "odom", 5.0 - 0.2 * seconds
        tf.publish(TFMessage(transforms=[transform]))

    answer, states = watch_people_at_two_metres(robot, 31, drive_left)
    assert (answer.header.frame_id, answer.detections[0].header.frame_id) == ("camera", "odom")
    assert (states.position_frame, states.tracks[0].position.x) == ("odom", pytest.approx(4.0, abs=0.05))
    assert abs(states.tracks[0].linear_velocity.x) < 0.05
