import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from transmot_ros.stream.codecs.detection2d_array import read_detections, read_ids, write_detections
from transmot_ros.stream.codecs.message import DetectionMessage
from transmot_ros.stream.header import Header
from transmot_ros.stream.poses import NO_POSE

BOXES = np.array([[1.0, 2.0, 11.0, 32.0], [-5.0, 0.5, 0.0, 7.25]])
MESSAGE = DetectionMessage(Header(12, 34, "cam"), BOXES, np.array([0.25, 0.5]), np.array(["véhicule", ""]))


def test_a_message_survives_writing_and_reading():
    data = write_detections(MESSAGE, np.array([7, 2**63 - 1]))
    read = read_detections(data)
    assert read.header == MESSAGE.header
    assert read.boxes.tolist() == BOXES.tolist()
    assert read.scores.tolist() == [0.25, 0.5]
    assert read.classes.tolist() == ["véhicule", ""]
    assert read.angles is None and read.poses is None
    assert read_ids(data) == ["7", str(2**63 - 1)]


def test_scores_angles_and_poses_that_are_not_finite_are_left_unset():
    poses = np.tile(NO_POSE, (2, 1))
    poses[:, 2] = np.nan, np.inf
    bad = np.array([np.nan, np.inf])
    read = read_detections(write_detections(DetectionMessage(MESSAGE.header, BOXES, bad, MESSAGE.classes, bad, poses)))
    assert read.scores.tolist() == [0, 0]
    assert read.angles is None and read.poses is None


def test_limits_are_named():
    with pytest.raises(ValueError, match="max_detections"):
        read_detections(write_detections(MESSAGE), limit=1)
    with pytest.raises(ValueError, match="255 bytes"):
        read_detections(
            write_detections(DetectionMessage(MESSAGE.header, BOXES, np.ones(2), np.array(["x" * 256, ""])))
        )


def test_arrays_of_different_lengths_are_refused():
    for scores, classes in ((np.ones(1), MESSAGE.classes), (np.ones(2), MESSAGE.classes[:1])):
        with pytest.raises(ValueError):
            write_detections(DetectionMessage(MESSAGE.header, BOXES, scores, classes))


def test_every_truncation_is_refused():
    data = write_detections(MESSAGE)
    for length in range(len(data)):
        with pytest.raises(ValueError):
            read_detections(data[:length])


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.lists(st.tuples(st.integers(0, 900), st.integers(0, 255)), max_size=8))
def test_damaged_bytes_are_read_or_refused(damage):
    data = bytearray(write_detections(MESSAGE))
    for position, value in damage:
        data[position % len(data)] = value
    with contextlib.suppress(ValueError):
        assert np.isfinite(read_detections(bytes(data)).scores).all()
