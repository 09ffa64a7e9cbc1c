import signal
from pathlib import Path

import pytest
import rclpy
from rcl_interfaces.srv import DescribeParameters, GetParameters
from rclpy.parameter import Parameter, parameter_value_to_python
from rclpy.signals import SignalHandlerOptions
from transmot_ros.msg import TrackArray, TrackState

from transmot_ros.node.parameters import ConfigurableNode
from transmot_ros.node.settings import NodeSettings
from transmot_ros.stream.pipeline import Pipeline


def test_tau_M_moves_matches_between_the_stages_and_loses_no_track(robot):
    states = robot.watch(TrackArray, "states")
    for turn, (tau, stage) in enumerate([(0.5, TrackState.STAGE_MOTION), (1, TrackState.STAGE_TRANSMOT)] * 2):
        assert robot.set(tau_M=tau).successful
        assert robot.walk(turn / 3) == [1, 2]
        robot.wait(lambda turn=turn: len(states) == 10 * (turn + 1))
        assert [state.stage for state in states[-1].tracks] == [stage] * 2


def test_every_setting_is_a_described_parameter_and_a_bad_request_changes_nothing(robot):
    declarations = NodeSettings.declarations() | Pipeline.declarations()
    described = robot.call(DescribeParameters, "transmot_tracker/describe_parameters", names=list(declarations))
    for descriptor, declared in zip(described.descriptors, declarations.values(), strict=True):
        assert descriptor.description == declared.description
        assert len(descriptor.floating_point_range) + len(descriptor.integer_range) == bool(declared.limits)

    for name, value in [("tau_M", 1.5), ("tau_M", 2), ("tau_M", float("nan")), ("K_r", "many"), ("device", "cuda")]:
        result = robot.set(classes=["car", "bus"], image_wait=0.5, **{name: value})
        assert not result.successful and name in result.reason
    assert robot.call(GetParameters, "transmot_tracker/get_parameters", names=["classes"]).values[0].string_value == ""
    assert robot.walk() == [1, 2]
    assert robot.set(classes=["car", "bus"]).successful
    assert robot.walk(5.0) == []


def test_parameters_show_the_values_in_force(start):
    given = {"tau_M": 1, "classes": ["person", "car"], "ignore_classes": [], "another_nodes_list": []}
    robot = start(**given).connect()
    names = ["tau_M", "classes", "ignore_classes", "horizon"]
    shown = robot.call(GetParameters, "transmot_tracker/get_parameters", names=names).values
    assert list(map(parameter_value_to_python, shown)) == [1.0, "person,car", "", Pipeline().tracker.settings.horizon]
    assert robot.walk() == [1, 2]


def test_only_what_the_user_gave_is_taken_even_if_it_equals_the_default():
    declarations, context = Pipeline.declarations(), rclpy.Context()
    given = {"tau_M": declarations["tau_M"].default, "K_r": 7}
    overrides = [Parameter(name, value=value) for name, value in {**given, "use_sim_time": True}.items()]
    rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = ConfigurableNode("configurable", context=context, parameter_overrides=overrides)
        assert node.take_given(declarations) == given
        assert node.get_clock().ros_time_is_active
        node.destroy_node()
    finally:
        context.try_shutdown()


def test_the_start_up_lines_name_the_device_the_licence_and_a_misspelt_parameter(start):
    robot = start(device="auto", tau_m=0.5)
    robot.wait_for_log("Ready on")
    tracker = Pipeline().tracker
    assert f"Ready on {tracker.device}, with weights default ({tracker.weights.licence})" in robot.log
    assert "did you mean tau_M?" in robot.log


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"device": "cuda"}, "device is cuda"),
        ({"weights": "missing.safetensors"}, "missing.safetensors"),
        ({"weights": __file__}, Path(__file__).name),
        ({"tau_M": 1.5}, "tau_M"),
        ({"detection_type": "boxes"}, "yolo_msgs/msg/DetectionArray, not 'boxes'"),
    ],
)
def test_the_node_refuses_to_start_and_says_why(start, monkeypatch, parameters, cause):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    robot = start(**parameters)
    robot.wait_for_log("Cannot start")
    assert robot.process.wait(60) == 1
    assert cause in robot.log.partition("Cannot start")[2]


def test_ctrl_c_while_loading_leaves_no_traceback(start):
    robot = start(tau_m=0.5)
    robot.wait_for_log("did you mean")
    assert robot.interrupt() in (0, -signal.SIGINT)
