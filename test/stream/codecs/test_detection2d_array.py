import numpy as np

from transmot_ros.stream.codecs.detection2d_array import read_detections, write_detections
from transmot_ros.stream.codecs.message import DetectionMessage
from transmot_ros.stream.header import Header
from transmot_ros.stream.poses import NO_POSE

BOXES = np.array([[1.0, 2.0, 11.0, 32.0], [-5.0, 0.5, 0.0, 7.25]])
MESSAGE = DetectionMessage(Header(12, 34, "cam"), BOXES, np.array([0.25, 0.5]), np.array(["véhicule", ""]))


def test_what_was_never_set_is_read_as_none():
    read = read_detections(write_detections(MESSAGE))
    assert read.classes.tolist() == ["véhicule", ""]
    assert read.angles is None and read.poses is None and not read.dropped_poses


def test_what_is_not_finite_leaves_a_score_and_a_pose_unset_and_an_angles_box_malformed():
    poses = np.tile(NO_POSE, (2, 1))
    poses[:, 2] = np.nan, np.inf
    bad = np.array([np.nan, np.inf])
    read = read_detections(write_detections(DetectionMessage(MESSAGE.header, BOXES, bad, MESSAGE.classes, bad, poses)))
    assert read.scores.tolist() == [0, 0]
    assert read.angles is None and np.isnan(read.boxes).any(axis=1).all()
    assert read.poses is None and read.dropped_poses == 2
