import signal

import numpy as np
import pytest
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image
from transmot_ros.msg import TrackArray
from vision_msgs.msg import Detection2DArray

from transmot_ros.node.testing import header_at
from transmot_ros.stream.header import Header


def shade(frame):
    return np.full((180, 320, 3), 100 + frame, np.uint8)


def paired_frame(robot, pictures):
    """Which `shade` lies under the next debug image; negative on a blank canvas."""
    robot.wait(lambda: pictures)
    return int(np.median(pictures.popleft().data)) - 100


def test_detections_far_behind_the_camera_get_their_own_image(robot):
    pictures, receipts = robot.watch(Image, "debug_image"), robot.watch(Detection2DArray, "predicted")
    for frame in range(10):
        robot.show(frame / 30, shade(frame))
    robot.wait(lambda: len(receipts) == 10)
    for frame in range(10):
        robot.ids(frame / 30)
        assert paired_frame(robot, pictures) == frame


def test_detections_that_come_before_their_image_wait_for_it(start):
    robot = start(image_wait=1.0).connect()
    pictures, paired = robot.watch(Image, "debug_image"), []
    for frame in range(12):
        robot.send(frame / 30)
        robot.spin_until(lambda: False, 0.1 if frame < 4 else 0.02)
        robot.show(frame / 30, shade(frame))
        robot.answer()
        paired.append(paired_frame(robot, pictures) == frame)
    assert sum(paired[4:]) >= 6


def test_a_restamping_detector_is_tracked_without_images_and_named(robot):
    pictures = robot.watch(Image, "debug_image")
    for frame in range(25):
        robot.show(frame / 30, shade(frame))
        ids = robot.ids(frame / 30 + 0.031)
        assert paired_frame(robot, pictures) < 0
    assert ids == [1, 2]
    robot.wait_for_log("No image has the stamp of the detections")


def test_zero_stamps_are_tracked_by_the_simulated_clock_and_named(start):
    robot = start(use_sim_time=True).connect()
    clock, states = robot.publisher(Clock, "/clock"), robot.watch(TrackArray, "states")
    for frame in range(10):
        tick = Clock()
        tick.clock.sec = 1 + frame // 5
        clock.publish(tick)
        robot.state()
        ids = robot.ids(0.0, header=Header(0, 0, "camera"))
    assert ids == [1, 2]
    robot.wait(lambda: len(states) == 10)
    assert states[-1].tracks[0].age == pytest.approx(1.0)
    robot.wait_for_log("zero or unchanging stamp")


def test_a_loop_gives_fresh_tracks_as_promptly_as_the_first_pass(robot):
    first, second = ([robot.ids(frame / 30) for frame in range(20)] for _ in range(2))
    assert first[-1] == [1, 2]
    assert second == [[number + 2 for number in ids] for ids in first]


def test_a_late_or_repeated_message_is_answered_and_harms_no_track(robot):
    assert robot.walk(frames=20) == [1, 2]
    assert [robot.ids(frame / 30) for frame in (19, 20, 12, 21, 22)] == [[1, 2]] * 5
    values = robot.diagnostics(lambda values: values["frames"] == "25")
    assert (values["stray frames"], values["restarts"]) == ("2", "0")


def test_single_wrong_stamps_change_no_id(robot):
    offsets = dict(zip(range(20, 110, 10), [0.2, 0.5, 5, 60, 1800, -0.5, -5, -60, -1800], strict=True))
    assert robot.walk() == [1, 2]
    for frame in range(10, 110):
        assert robot.ids(frame / 30, header=header_at(frame / 30 + offsets.get(frame, 0))) == [1, 2], frame
    assert robot.diagnostics(lambda values: values["frames"] == "110")["restarts"] == "0"


def test_motion_and_track_life_go_by_the_stamps(start):
    robot = start(max_occlusion=5.0).connect()
    states, seconds = robot.watch(TrackArray, "states"), 0.0
    for steps in ([1 / 120] * 120, [0.5] * 6, [0.01, 0.3, 0.07, 0.2], [2.0]):
        for step in steps:
            seconds += step
            ids = robot.ids(seconds)
        robot.wait(lambda now=seconds: states and Header.of(states[-1]) == header_at(now))
        assert ids == [1, 2]
        assert states[-1].tracks[0].velocity[0] == pytest.approx(20, rel=0.2)
    assert robot.walk(seconds + 6.0) == [3, 4]


def test_under_a_flood_the_newest_frame_wins_and_drops_are_counted(robot):
    assert robot.set(max_catch_up=0.0).successful  # any backlog is then too long, however fast the machine
    robot.ids(0.0)
    robot.process.send_signal(signal.SIGSTOP)
    for frame in range(1, 100):
        robot.send(frame / 30)  # small, so that all are there on waking: large ones would be resent one by one
    robot.process.send_signal(signal.SIGCONT)
    robot.wait(lambda: robot.tracks and Header.read(robot.tracks[-1]) == header_at(99 / 30))
    answered = 1 + len(robot.tracks)
    values = robot.diagnostics(lambda values: values["frames"] == str(answered))
    assert int(values["dropped frames"]) == 100 - answered > 0
