import numpy as np
import pytest
from ros_messages import camera_info, image, tf

from transmot_ros.stream import localizer
from transmot_ros.stream.codecs.detection2d_array import write_detections
from transmot_ros.stream.codecs.message import DetectionMessage
from transmot_ros.stream.header import SECOND, Header
from transmot_ros.stream.localizer import DepthView
from transmot_ros.stream.pipeline import Pipeline
from transmot_ros.stream.poses import NO_POSE, Transform

POINT = np.array([0.6, -0.2, 3.0])
P = np.array([[500.0, 0, 300, 0], [0, 520, 250, 0], [0, 0, 1, 0]])
RIGHT_P = P + np.outer([1, 0, 0], [0, 0, 0, -500 * 0.12])


def stamp(frame):
    return 100 * SECOND + frame * SECOND // 30


def track(pipeline, frame, box, frame_id="camera", poses=None):
    found = DetectionMessage(Header.at(stamp(frame), frame_id), box[None], np.ones(1), np.array(["a"]), poses=poses)
    return pipeline.track(write_detections(found), stamp(frame))


def watch(info, centre, size, frame_id="camera", picture=False):
    """The last frame and the warnings, for an object at `POINT`'s depth, seen at `centre` in an image of `size`."""
    warnings = []
    pipeline = Pipeline({"device": "cpu"}, warnings.append)
    if info:
        pipeline.localizer.calibrate(info)
    box = np.tile(centre, 2) + np.array([-20, -30, 20, 30])
    left, top, right, bottom = (box / 2).round().astype(int)
    depth = np.full((size[1] // 2, size[0] // 2), 8.0, np.float32)
    depth[top:bottom, left:right] = POINT[2]
    for frame in range(5):
        pipeline.add_depth(image(depth, "32FC1", stamp(frame)))
        if picture:
            pipeline.add_image(image(np.zeros(size[::-1], np.uint8), "mono8", stamp(frame)))
        answer = track(pipeline, frame, box, frame_id)
    return answer, warnings


def pixel(projection):
    return (projection @ [*POINT, 1])[:2] / POINT[2]


@pytest.mark.parametrize(
    ("fields", "centre", "size"),
    [
        ({}, np.array([320, 240]) + 300 * POINT[:2] / POINT[2], (640, 480)),
        ({"p": P}, pixel(P), (640, 480)),
        ({"p": RIGHT_P}, pixel(RIGHT_P), (640, 480)),
        ({"p": RIGHT_P, "frame_id": "left"}, pixel(P), (640, 480)),
        ({"p": P, "binning": (2, 1)}, pixel(P) / [2, 1], (320, 480)),
        ({"p": P, "roi": (200, 100, 400, 300)}, pixel(P) - [200, 100], (400, 300)),
        ({"p": RIGHT_P, "binning": (2, 2), "roi": (200, 40, 400, 400)}, (pixel(RIGHT_P) - [200, 40]) / 2, (200, 200)),
    ],
    ids=["K alone", "rectified", "right camera", "right camera's own frame", "binning", "region", "all three"],
)
def test_a_point_comes_back_from_where_the_camera_info_projects_it(fields, centre, size):
    frame, warnings = watch(camera_info((640, 480), **fields), centre, size)
    np.testing.assert_allclose(frame.locations.positions, [POINT], atol=1e-3)
    assert not warnings


def test_the_calibration_is_scaled_to_a_smaller_picture():
    frame, _ = watch(camera_info((640, 480), p=P), pixel(P) / 2, (320, 240), picture=True)
    np.testing.assert_allclose(frame.locations.positions, [POINT], atol=1e-3)


@pytest.mark.parametrize(
    ("info", "cause"), [(None, "no camera_info"), (camera_info(focal=0.0), "Cannot measure positions")]
)
def test_depth_without_a_calibration_is_named(info, cause):
    frame, (warning,) = watch(info, [100, 100], (320, 180))
    assert len(frame.tracks) == 1 and not frame.locations.known.any() and cause in warning


def test_a_depth_image_is_decoded_once_a_frame(monkeypatch):
    decoded, read_depth = [], localizer.read_depth
    monkeypatch.setattr(localizer, "read_depth", lambda message: decoded.append(message) or read_depth(message))
    watch(camera_info(), [100, 100], (320, 180))
    assert len(decoded) == 5


def test_detections_get_the_depth_of_their_pose_or_else_of_the_image():
    depth = np.zeros((100, 100), np.uint16)
    depth[10:40, 10:30], depth[10:40, 40:60] = 2500, 5000
    boxes = np.array([[20.0, 20, 60, 80], [80, 20, 120, 80], [140, 120, 180, 180], [np.nan, 0, np.inf, 1]])
    poses = np.tile(NO_POSE, (4, 1))
    poses[1, 2] = 4.0
    view = DepthView(depth, (200, 200))
    np.testing.assert_allclose(view.depths(boxes, None, None), [2.5, 5, np.nan, np.nan])
    np.testing.assert_allclose(view.depths(boxes, None, poses), [2.5, 4, np.nan, np.nan])
    assert view.depths(boxes[:0], None, None).shape == (0,) and DepthView().depths(boxes, None, None) is None


def test_depth_is_sampled_in_the_turned_box():
    y, x = np.mgrid[-100:100, -100:100]
    depth = np.where((np.abs(y - x) < 6) & (np.abs(y + x) < 110), 2.0, 6.0)  # a rod from top left to bottom right
    boxes = np.array([[22.0, 96, 178, 104]] * 2)
    np.testing.assert_allclose(DepthView(depth).depths(boxes, np.array([1, -1]) * np.pi / 4, None), [2, 6])


def test_in_a_target_frame_a_turning_camera_gives_a_standing_person_no_velocity():
    pipeline = Pipeline({"device": "cpu", "target_frame": "odom"})
    for frame in range(20):
        camera = Transform((0.0, 0.0, 1.0), (0.0, np.sin(frame / 120), 0.0, np.cos(frame / 120)))
        pipeline.localizer.transforms.add(tf("odom", "camera", stamp(frame), *camera))
        x, y, z, _ = np.linalg.inv(camera.matrix()) @ [0.5, 0, 4, 1]
        box = 160 + 300 * x / z + np.array([-20.0, -130, 20, -10])
        answer = track(pipeline, frame, box, poses=np.array([[x, y, z, *NO_POSE[3:]]]))
    assert answer.pose_frame == "odom"
    np.testing.assert_allclose(answer.locations.positions, [[0.5, 0, 4]], atol=1e-3)
    np.testing.assert_allclose(answer.locations.velocities, 0, atol=1e-3)
