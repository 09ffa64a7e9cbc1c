"""A recording through the real node, by `transmot replay` and by ROS's own tools."""

import dataclasses
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import rgbd_bag
from kitti_street import write_street
from vision_msgs.msg import Detection2DArray

from transmot_ros.cli import main
from transmot_ros.formats.bag import DETECTIONS, Bag, write_bag
from transmot_ros.formats.bag_inputs import BagInputs
from transmot_ros.formats.motchallenge import write_sequence
from transmot_ros.formats.options import ReadOptions
from transmot_ros.node.replay import replay
from transmot_ros.stream.header import Header
from transmot_ros.training.simulator import render, simulate

MOT17 = Path(__file__).parents[3] / "shared/data/val/mot17/MOT17-09"
LAUNCH = ["ros2", "launch", "transmot_ros", "tracker.launch.py"]
needs_ros2 = pytest.mark.skipif(not shutil.which("ros2"), reason="ros2 launch is not installed")


def transmot(*arguments):
    with pytest.raises(SystemExit) as outcome:
        main([str(argument) for argument in arguments])
    return outcome.value.code


@pytest.fixture
def scene(tmp_path):
    scene, folder = dataclasses.replace(simulate(1, "walkers", seconds=1.5, rate=10), name="scene"), tmp_path / "scene"
    write_sequence(scene, folder)
    (folder / "img1").mkdir()
    for number, image in enumerate(render(scene), 1):
        cv2.imwrite(str(folder / f"img1/{number:06}.jpg"), image)
    return folder


def assert_node_equals_library(robot, sequence, out):
    assert not transmot("bag", sequence, out / "bag", "--image-format", "raw")
    assert not transmot("track", sequence, "--out", out, "--set", "device=cpu")
    robot.wait_for_log("Ready on")
    assert not transmot("replay", out / "bag", "--out", out / "node.txt", "--namespace", robot.namespace)
    assert (out / "node.txt").read_text() == (out / f"{sequence.name}.txt").read_text() != ""


def test_the_node_gives_the_librarys_tracks_with_images(start, scene, tmp_path):
    assert_node_equals_library(start(), scene, tmp_path)


@pytest.mark.skipif(not MOT17.exists(), reason="MOT17 is not beside the checkout")
def test_the_node_gives_the_librarys_tracks_on_mot17(start, tmp_path):
    assert_node_equals_library(start(), MOT17, tmp_path)


def rewritten_bag(scene, folder, change):
    """The scene as a bag, in which `change(number, data)` has replaced each message."""
    transmot("bag", scene, folder / "plain", "--no-images")
    plain = Bag(folder / "plain")
    with write_bag(folder / "bag", {"/detections": DETECTIONS}) as write:
        for number, (topic, time, data) in enumerate(plain.messages(*plain.topics)):
            write(topic.name, time, change(number, data))
    return folder / "bag"


def assert_replay_equals_track(robot, bag, out, *options):
    assert not transmot("track", bag, "--out", out, "--set", "device=cpu", *options)
    robot.wait_for_log("Ready on")
    assert not transmot("replay", bag, "--out", out / "node.txt", "--namespace", robot.namespace)
    assert (out / "node.txt").read_text() == (out / "bag.txt").read_text() != ""


def test_unreadable_messages_in_a_bag_are_refused_by_the_node_and_by_track(start, scene, tmp_path):
    def damage(number, data):
        return {4: data[:8], 8: b"\0\0" + data[2:]}.get(number, data)

    robot = start()
    assert_replay_equals_track(robot, rewritten_bag(scene, tmp_path, damage), tmp_path, "--video")
    assert robot.diagnostics(lambda values: values["frames"] == "15")["refused frames"] == "2"


def test_a_bag_with_a_wrong_stamp_and_a_pause_gives_the_same_tracks_every_way(start, scene, tmp_path):
    def restamp(number, data):
        header = Header.read(data)
        shift = 60 * (number == 5) + 20 * (number >= 10)
        return data[:4] + header._replace(sec=header.sec + shift).serialized()[:8] + data[12:]

    assert_replay_equals_track(start(), rewritten_bag(scene, tmp_path, restamp), tmp_path)


def test_the_node_gives_the_positions_of_track_through_a_loop(start, tmp_path):
    topics = {"camera_info": "/camera_info", "embeddings": "/embeddings", "compressedDepth": "/depth/compressedDepth"}
    bag = rgbd_bag.record(tmp_path / "run", [*range(15)] * 2, **topics)
    assert not transmot("track", bag, "--out", tmp_path, "--bag", "--set", "device=cpu", "--set", "target_frame=odom")
    expected, codec = rgbd_bag.tracks_in(tmp_path / "run_tracks")
    robot = start(target_frame="odom", depth_transport="compressedDepth")
    robot.wait_for_log("Ready on")
    inputs = BagInputs(Bag(bag), ReadOptions(), pytest.fail, tf=True)
    types = {role: topic.type for role, topic in inputs.topics.items()}
    answers = list(replay(inputs.messages(decode=False), types, robot.namespace, 60))
    np.testing.assert_allclose(codec.read(answers[-1]).poses[:, :3], rgbd_bag.PEOPLE, atol=0.03)
    assert [answer[: len(data)] for answer, data in zip(answers, expected, strict=True)] == expected


def test_replay_writes_cuboids_as_track_does(start, tmp_path):
    transmot("bag", write_street(tmp_path / "street") / "det/0000.txt", tmp_path / "bag")
    assert_replay_equals_track(start(), tmp_path / "bag", tmp_path)


def test_replay_goes_on_without_depth_that_the_node_does_not_take(start, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("transmot_ros.node.replay._PATIENCE", 1)
    bag, robot = rgbd_bag.record(tmp_path / "run", range(5), compressedDepth="/depth/compressedDepth"), start()
    robot.wait_for_log("Ready on")
    assert not transmot("replay", bag, "--out", tmp_path / "node.txt", "--namespace", robot.namespace)
    assert "depth_transport:=compressedDepth" in capsys.readouterr().err and (tmp_path / "node.txt").read_text()


def test_replay_without_a_node_says_so_and_writes_nothing(scene, tmp_path, capsys):
    transmot("bag", scene, tmp_path / "bag", "--no-images")
    assert transmot("replay", tmp_path / "bag", "--out", tmp_path / "out", "--namespace", "/nobody", "--timeout", 0.1)
    assert "no node subscribes to /nobody/detections" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@needs_ros2
def test_the_launch_file_takes_topics_a_namespace_and_parameters(start):
    robot = start(command=[*LAUNCH, "detections:=boxes", "use_sim_time:=true"], classes=["person"])
    assert robot.connect(topic="boxes").walk() == [1, 2]
    assert robot.set(classes="car").successful and robot.walk(5.0) == []


@needs_ros2
def test_the_launch_file_plays_a_bag(start, scene, tmp_path):
    pytest.importorskip("ros2bag", reason="rosbag2 is not installed")
    transmot("bag", scene, tmp_path / "bag", "--no-images")
    robot = start(command=[*LAUNCH, "detections:=/detections", f"bag:={tmp_path / 'bag'}"])
    tracks = robot.listen(Detection2DArray, "tracks")
    robot.wait(lambda: tracks and tracks[-1].detections)
    assert Header.of(tracks[-1]).frame_id == "camera"
