import pytest

from transmot_ros.cli.settings import pipeline_settings, tracker_settings


@pytest.fixture
def params(tmp_path):
    def write(text):
        (tmp_path / "params.yaml").write_text(text)
        return tmp_path / "params.yaml"

    return write


def test_values_take_their_declared_types():
    changes = pipeline_settings(["tau_M=1", "K_r:=4", "classes=0", "weights=a=b.safetensors"], None)
    assert repr(changes) == repr({"tau_M": 1.0, "K_r": 4, "classes": "0", "weights": "a=b.safetensors"})


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("tau_M", "NAME=VALUE"),
        ("tau_m=0.5", "did you mean tau_M"),
        ("tau_M=2", "between 0 and 1"),
        ("tau_M=nan", "between 0 and 1"),
        ("K_r=1.5", "whole number"),
        ("classes=car", "no setting 'classes'"),
    ],
)
def test_a_bad_assignment_says_what_is_allowed(assignment, message):
    with pytest.raises(ValueError, match=message):
        tracker_settings([assignment], None)


def test_a_parameter_file_gives_the_trackers_sections_and_set_overrides_it(params, capsys):
    path = params(
        "/**: {ros__parameters: {K_r: 5, tau_M: 0.1, autostart: true, tau_n: 1}}\n"
        "detector: {ros__parameters: {device: tpu}}\n"
        "robot: {transmot_tracker: {ros__parameters: {tau_M: 0.2, image_tolerance: 1e-3}}}\n"
    )
    assert pipeline_settings(["K_r=6"], path) == {"K_r": 6, "tau_M": 0.2, "image_tolerance": 0.001}
    assert "not used here: tau_n" in capsys.readouterr().err


def test_only_what_the_user_gave_is_passed_on_even_if_it_equals_the_default():
    assert pipeline_settings(None, None) == tracker_settings(None, None) == {}
    assert pipeline_settings(["box_coordinates=image"], None) == {"box_coordinates": "image"}


def test_a_parameter_file_may_list_classes_as_it_does_for_the_node(params):
    path = params("/**: {ros__parameters: {classes: [0, person], ignore_classes: []}}")
    assert pipeline_settings(None, path) == {"classes": "0,person", "ignore_classes": ""}


def test_the_only_node_of_a_file_is_the_tracker_whatever_its_name(params):
    assert tracker_settings(None, params("front: {ros__parameters: {tau_M: 0.5}}")) == {"tau_M": 0.5}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tau_M: 0.5", "no ros__parameters"),
        ("", "no ros__parameters"),
        ("a: [", "line 1"),
        ("a: {ros__parameters: {}}\nb: {ros__parameters: {}}", "among /a, /b"),
        ("a: {ros__parameters: {weights: {a: b}}}", "weights must be text"),
    ],
)
def test_a_bad_parameter_file_is_refused(params, text, message):
    with pytest.raises(ValueError, match=message):
        tracker_settings(None, params(text))
