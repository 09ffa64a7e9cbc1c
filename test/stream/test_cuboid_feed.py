"""Detection3DArray through the pipeline."""

import numpy as np
import pytest
from ros_messages import image, tf
from scipy.spatial.transform import Rotation

from transmot_ros import Tracker3D
from transmot_ros.runtime.weights import SHIPPED
from transmot_ros.stream.codecs.detection2d_array import DETECTION_2D_ARRAY
from transmot_ros.stream.codecs.detection3d_array import DETECTION_3D_ARRAY as CODEC
from transmot_ros.stream.codecs.detection3d_array import orientations_of
from transmot_ros.stream.codecs.message import DetectionMessage
from transmot_ros.stream.header import SECOND, Header
from transmot_ros.stream.pipeline import Pipeline
from transmot_ros.stream.poses import NO_POSE

CARS = np.array([[30.0, 3, 0.8, 4.2, 1.8, 1.6, 0.1], [40, -4, 0.8, 4.6, 1.9, 1.5, 1.2]])
PIXELS = np.array([[40.0, 40, 80, 160], [200, 30, 240, 150]])
OPTICAL = Rotation.from_quat([-0.5, 0.5, -0.5, 0.5])
MOUNTS = {
    "lidar": Rotation.identity(),
    "hanging_lidar": Rotation.from_euler("x", np.pi),
    "camera_optical": OPTICAL,
    "mast_camera": Rotation.from_euler("y", 0.9) * OPTICAL,
}


def stamp(frame):
    return 100 * SECOND + round(frame * SECOND / 10)


def message(frame, boxes=CARS, frame_id="lidar", **extras):
    known = Header.at(stamp(frame), frame_id), boxes, np.full(len(boxes), 0.9), np.full(len(boxes), "car")
    return CODEC.write(DetectionMessage(*known, **extras))


class Stream(Pipeline):
    def __init__(self, codec=CODEC, **settings):
        self.warnings = []
        super().__init__({"device": "cpu", **settings}, self.warnings.append, codec)

    def play(self, frames, *arguments, **keywords):
        return [self.track(message(frame, *arguments, **keywords), 0) for frame in frames][-1]

    def drive(self, frame, sensor="lidar", stamped=None, has_tf=True, cars=CARS):
        """One frame from a robot that passes the parked cars at 15 m/s, on a bend. Returns what it sent too."""
        place, turn = np.array([1.5 * frame, 0, 2]), Rotation.from_euler("z", 0.02 * frame) * MOUNTS[sensor]
        if has_tf:
            self.localizer.transforms.add(tf("odom", sensor, stamp(frame), place, turn.as_quat()))
        boxes = np.column_stack([turn.inv().apply(cars[:, :3] - place), cars[:, 3:]])
        orientations = (turn.inv() * Rotation.from_euler("z", cars[:, 6:])).as_quat()
        data = message(frame if stamped is None else stamped, boxes, sensor, orientations=orientations)
        return self.track(data, 0), CODEC.read(data)


def assert_answers_with(frame, sent, rows=slice(None)):
    answer, order = CODEC.read(frame.serialized(CODEC)), np.argsort(frame.tracks.ids)
    assert answer.header == sent.header
    np.testing.assert_allclose(answer.boxes[order, :6], sent.boxes[rows, :6], atol=0.02)
    np.testing.assert_allclose(
        np.abs((orientations_of(answer)[order] * orientations_of(sent)[rows]).sum(1)), 1, atol=1e-4
    )


def test_the_tracks_are_tracker_3ds():
    stream, tracker = Stream(), Tracker3D(device="cpu")
    for number in range(12):
        boxes = CARS + np.outer([0.5, -0.2], [number, 0, 0, 0, 0, 0, 0])
        frame, tracks = stream.play([number], boxes), tracker.update(boxes, [0.9] * 2, ["car"] * 2, stamp=number / 10)
        np.testing.assert_allclose(frame.tracks.boxes, tracks.boxes, atol=1e-5)
    assert frame.tracks.ids.tolist() == tracks.ids.tolist() == [1, 2]
    assert frame.pose_frame == "lidar" and (frame.locations.positions == frame.tracks.boxes[:, :3]).all()


@pytest.mark.parametrize("sensor", MOUNTS)
def test_parked_cars_stand_still_in_the_target_frame_and_are_answered_in_the_sensors(sensor):
    stream = Stream(target_frame="odom")
    for number in range(10):
        frame, sent = stream.drive(number, sensor)
    assert (frame.tracks.ids.tolist(), frame.pose_frame, stream.warnings) == ([1, 2], "odom", [])
    np.testing.assert_allclose(frame.locations.positions, CARS[:, :3], atol=0.01)
    np.testing.assert_allclose(frame.locations.velocities, 0, atol=0.01)
    np.testing.assert_allclose(frame.tracks.boxes[:, 3:6], CARS[:, 3:6], atol=0.01)
    assert_answers_with(frame, sent)


def test_without_tf_an_optical_frame_is_known_by_its_name_and_a_missed_box_keeps_its_tilt():
    stream, tilt = Stream(report_threshold=0.0), Rotation.from_euler("y", [[0.0], [0.5]])
    boxes = np.column_stack([OPTICAL.inv().apply(CARS[:, :3]), CARS[:, 3:]])
    turns = (OPTICAL.inv() * tilt * Rotation.from_euler("z", CARS[:, 6:])).as_quat()
    stream.play(range(10), boxes, "camera_optical", orientations=turns)
    frame = stream.play([10], boxes[:1], "camera_optical", orientations=turns[:1])
    assert frame.tracks.detection_index.tolist() == [0, -1]
    np.testing.assert_allclose(frame.tracks.boxes, CARS, atol=0.01)
    assert_answers_with(frame, CODEC.read(message(10, boxes, "camera_optical", orientations=turns)))


def test_a_wrong_stamp_on_a_driving_robot_changes_no_id():
    stream = Stream(target_frame="odom")
    for number in range(14):
        frame, sent = stream.drive(number, stamped=number + 600 * (number == 9))
        if number > 5:
            assert frame.tracks.ids.tolist() == [1, 2]
            assert_answers_with(frame, sent)
    assert stream.counts["stray frames"] == 1


def test_a_prediction_is_in_the_sensors_frame_as_it_has_moved_since():
    stream = Stream(target_frame="odom")
    for number in range(10):
        stream.drive(number)
    stream.localizer.transforms.add(tf("odom", "lidar", stamp(10), (20.0, 0.0, 0.0)))
    predicted = CODEC.read(stream.predict(Header.at(stamp(10), "camera"), 0).serialized(CODEC))
    assert predicted.header == Header.at(stamp(10), "lidar")
    np.testing.assert_allclose(predicted.boxes, CARS - [20, 0, 0, 0, 0, 0, 0], atol=0.02)


def test_until_tf_comes_boxes_are_tracked_and_not_located():
    stream = Stream(target_frame="odom")
    early = stream.play(range(6))
    assert len(early.tracks) == 2 and not early.locations.known.any()
    assert stream.counts["frames without a transform"] == 6 and "No transform" in stream.warnings[0]
    stream.localizer.transforms.add(tf("odom", "lidar", shift=(500.0, 0.0, 0.0)), static=True)
    late = stream.play([6])
    assert late.tracks.ids.tolist() == early.tracks.ids.tolist()
    np.testing.assert_allclose(late.locations.positions, CARS[:, :3] + [500, 0, 0], atol=0.01)


def test_another_target_frame_starts_afresh():
    stream = Stream(target_frame="odom")
    ids = [stream.drive(number)[0].tracks.ids.tolist() for number in range(6)][-1]
    stream.configure(target_frame="lidar")
    frame = stream.play([6])
    assert [event.id for event in frame.events if event.kind == "ended"] == ids == [1, 2]


@pytest.mark.parametrize("column", range(7))
def test_a_malformed_box_or_pose_is_dropped_and_counted_and_the_rest_are_tracked(column):
    boxes, poses = np.vstack([CARS[0] + 50, CARS]), np.tile(NO_POSE, (3, 1))
    boxes[0, column], poses[1, column % 6], poses[2, :3] = np.nan, np.inf, [7, 8, 9]
    stream = Stream()
    frame = stream.play(range(6), boxes, "optical" if column % 2 else "lidar", poses=poses)
    assert frame.tracks.detection_index.tolist() == [1, 2]
    assert stream.tracker.dropped_boxes == stream.counts["dropped poses"] == 6
    np.testing.assert_allclose(frame.cuboids().poses[:, :3], [CARS[0, :3], [7, 8, 9]], atol=0.01)


def test_a_loop_starts_afresh_and_keeps_the_target():
    stream = Stream()
    stream.play(range(20))
    stream.follow(2)
    stream.play(range(6))
    assert stream.counts["restarts"] == 1 and stream.target == 2


def test_depthais_boxes_are_tracked_in_the_image_with_their_poses():
    stream, poses = Stream(), np.tile(NO_POSE, (2, 1))
    poses[:, :3] = [-1, 0, 3], [1, 0, 5]
    stream.play([0], np.zeros((0, 4)))
    for number in range(1, 7):
        stream.add_image(image(np.zeros((180, 320), np.uint8), "mono8", stamp(number)))
        frame = stream.play([number], PIXELS, "camera", poses=poses)
    answer = CODEC.read(frame.serialized(CODEC))
    assert not stream.is_3d and stream.counts["frames with an image"] == 6 and not stream.warnings
    assert stream.tracker.detections.depths.tolist() == [3, 5]
    np.testing.assert_allclose(answer.boxes, PIXELS, atol=0.01)
    np.testing.assert_allclose(answer.poses[:, :3], poses[:, :3], atol=0.01)


def test_one_message_of_the_other_kind_ends_no_track():
    stream = Stream()
    stream.play(range(6))
    assert stream.play([6], PIXELS).tracks.boxes.shape == (0, 7) and "mixes boxes" in stream.warnings[0]
    assert stream.play([7]).tracks.ids.tolist() == [1, 2]


def test_a_change_of_type_ends_the_tracks_keeps_the_settings_and_reuses_no_id():
    stream = Stream(DETECTION_2D_ARRAY, K_r=5)
    for number in range(6):
        found = DetectionMessage(Header.at(stamp(number)), PIXELS, np.ones(2), np.zeros(2, int))
        stream.track(DETECTION_2D_ARRAY.write(found), 0)
    stream.configure(tau_M=0.5)
    stream.use(CODEC)
    assert [event.id for event in stream.play([0]).events if event.kind == "ended"] == [1, 2]
    assert stream.play(range(1, 6)).tracks.ids.tolist() == [3, 4]
    assert (stream.tracker.settings.K_r, stream.tracker.settings.tau_M) == (5, 0.5)


def test_saved_cuboids_load_before_the_type_is_known(tmp_path):
    stream = Stream()
    stream.play(range(10))
    stream.follow(2)
    stream.tracker.save_identities(tmp_path / "file")
    later = Stream(DETECTION_2D_ARRAY)
    later.load_identities(tmp_path / "file")
    later.use(CODEC)
    assert later.is_3d and later.target == 2 and later.tracker.occluded().ids.tolist() == [1, 2]


def test_a_weights_file_chooses_the_first_tracker_and_is_named_if_the_boxes_do_not_suit_it():
    assert Stream(DETECTION_2D_ARRAY, weights=SHIPPED / "default-3d.safetensors").is_3d
    stream = Stream(weights=SHIPPED / "default.safetensors")
    assert not len(stream.play([0]).tracks) and "the weights are for boxes of" in stream.warnings[0]
    assert len(stream.play(range(1, 7), PIXELS).tracks) == 2


def test_image_boxes_load_no_3d_tracker_even_if_their_own_cannot_start(monkeypatch):
    monkeypatch.setattr(Tracker3D, "__init__", lambda self, **settings: pytest.fail("it was loaded"))
    assert not Stream(DETECTION_2D_ARRAY).is_3d
    with pytest.raises(ValueError, match="weights file"):
        Stream(DETECTION_2D_ARRAY, encoder=__file__)
