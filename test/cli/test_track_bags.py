"""`transmot track` on bags with depth, tf, embeddings and each type of detection."""

from pathlib import Path

import numpy as np
import pytest
from kitti_street import write_street
from rgbd_bag import FRAMES, OPTICAL, PEOPLE, messages, record, seen_from_camera, stamp, tracks_in
from ros_messages import camera_info
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from transmot_ros.formats.bag import DETECTIONS, DETECTIONS_3D, typestore, write_bag
from transmot_ros.formats.bag_recording import BagRecording
from transmot_ros.formats.bag_types import CAMERA_INFO, IMAGE, Definition, serialized
from transmot_ros.formats.options import ReadOptions
from transmot_ros.formats.rows import read_tracks
from transmot_ros.formats.video import VideoReader
from transmot_ros.stream.codecs.message import DetectionMessage
from transmot_ros.stream.codecs.table import CODECS
from transmot_ros.stream.header import Header
from transmot_ros.stream.pipeline import Pipeline
from transmot_ros.stream.poses import NO_POSE

PLAIN = {"depth": "/depth", "camera_info": "/camera_info"}
REALSENSE = {
    "image": "/camera/color/image_raw",
    "camera_info": "/camera/color/camera_info",
    "depth": "/camera/aligned_depth_to_color/image_raw",
    "compressedDepth": "/camera/aligned_depth_to_color/image_raw/compressedDepth",
    "unaligned": "/camera/depth/image_rect_raw",
    "other_info": "/camera/depth/camera_info",
}
OAK = {"image": "/oak/rgb/image_rect", "camera_info": "/oak/rgb/camera_info", "depth": "/oak/stereo/image_raw"}
IN_ODOM = "--set", "target_frame=odom"


@pytest.fixture
def track(transmot, tmp_path):
    """Tracks a bag. The result has each frame's positions from left to right, and the last message."""

    def run(bag, *options):
        result = transmot("track", bag, "--out", tmp_path / "out", "--bag", *options)
        written, codec = tracks_in(tmp_path / f"out/{bag.name}_tracks")
        frames = [codec.read(data) for data in written]
        result.positions = [None if f.poses is None else f.poses[np.argsort(f.boxes[:, 0]), :3] for f in frames]
        result.last = typestore().deserialize_cdr(written[-1], codec.name)
        return result

    return run


@pytest.mark.parametrize(
    "topics",
    [PLAIN, REALSENSE, OAK, {"compressedDepth": "/depth/compressedDepth", "camera_info": "/info"}],
    ids=["plain", "realsense", "oak", "compressed"],
)
def test_people_stand_still_in_the_target_frame(track, tmp_path, topics):
    run = track(record(tmp_path / "run", **topics), *IN_ODOM)
    np.testing.assert_allclose(run.positions[3:], [PEOPLE] * (FRAMES - 3), atol=0.03)
    assert (run.last.header.frame_id, run.last.detections[0].header.frame_id, run.err) == (OPTICAL, "odom", "")


def test_without_a_target_frame_positions_are_the_cameras(track, tmp_path):
    run = track(record(tmp_path / "run", **PLAIN), "--mcap")
    np.testing.assert_allclose(run.positions[-1], seen_from_camera(FRAMES - 1), atol=0.03)
    assert (tmp_path / "out/run_tracks/run_tracks.mcap").is_file()


def test_positions_go_on_after_a_loop_though_the_static_transform_came_once(track, tmp_path):
    run = track(record(tmp_path / "run", [*range(FRAMES)] * 2, **PLAIN), *IN_ODOM)
    np.testing.assert_allclose(run.positions[-10:], [PEOPLE] * 10, atol=0.03)


def test_offline_tracks_have_positions_from_their_first_frame_and_through_a_gap(track, tmp_path):
    run = track(
        record(tmp_path / "run", missed=range(8, 12), image="/image", **PLAIN), "--offline", "--video", *IN_ODOM
    )
    np.testing.assert_allclose(run.positions, [PEOPLE] * FRAMES, atol=0.05)


def test_depth_of_another_camera_is_used_only_when_it_is_named(track, tmp_path):
    topics = {"unaligned": "/camera/depth/image", "other_info": "/camera/depth/camera_info"}
    run = track(record(tmp_path / "run", **topics))
    assert run.positions[-1] is None and "--depth-topic among /camera/depth/image" in run.err
    run = track(record(tmp_path / "named", **topics), "--depth-topic", "camera/depth/image")
    np.testing.assert_allclose(run.positions[-1][:, 2], seen_from_camera(FRAMES - 1)[:, 2] / 2, atol=0.03)


def test_a_target_frame_that_tf_lacks_is_named(track, tmp_path):
    run = track(record(tmp_path / "run", **PLAIN), "--set", "target_frame=map")
    assert run.positions[-1] is None and f"does not connect '{OPTICAL}' to 'map'" in run.err


def test_embeddings_reach_the_tracker_and_are_not_taken_for_images(tmp_path):
    warnings = []
    pipeline = Pipeline({"device": "cpu"}, warnings.append)
    bag = record(tmp_path / "run", range(3), image="/image", embeddings="/reid/embeddings")
    *_, (_, frame) = BagRecording(bag, ReadOptions(), pipeline).track()
    assert frame.image.shape == (180, 320, 3) and not warnings
    np.testing.assert_allclose(pipeline.tracker.detections.embeddings, np.eye(2, 8))


def walker_bag(path, kind, make):
    """One object in 20 frames, behind one of a class that is not tracked. The detector misses frames 8 to 10."""
    with write_bag(path, {"/detections": kind}, mcap=True) as write:
        for frame in range(FRAMES):
            write("/detections", stamp(frame), make(frame, [] if 8 <= frame <= 10 else ["bench", "walker"]))
    return path


@pytest.mark.parametrize("offline", [[], ["--offline"]])
def test_turned_boxes_keep_their_angles_and_orientations(transmot, tmp_path, offline):
    def make(frame, classes):
        count, poses = len(classes), np.tile(NO_POSE, (2, 1))
        boxes = np.array([[300.0, 20, 340, 60], [20 + frame, 40, 120 + frame, 70]])
        poses[1, :7] = 0.5, 0, 3, 0.6, 0, 0, 0.8
        fields = boxes, np.full(2, 0.9), np.array(classes), np.array([0, 0.5]), poses
        return CODECS[DETECTIONS].write(
            DetectionMessage(Header.at(stamp(frame), OPTICAL), *(f[:count] for f in fields))
        )

    bag = walker_bag(tmp_path / "run", DETECTIONS, make)
    transmot("track", bag, "--out", tmp_path, "--bag", "--set", "classes=walker", *offline)
    written, codec = tracks_in(tmp_path / "run_tracks")
    for tracks in map(codec.read, written if offline else written[-5:]):
        np.testing.assert_allclose(tracks.angles, [0.5], atol=0.01)
        np.testing.assert_allclose(tracks.poses[:, :7], [[0.5, 0, 3, 0.6, 0, 0, 0.8]], atol=0.01)


@pytest.mark.parametrize("offline", [[], ["--offline"]])
def test_cuboids_come_out_as_cuboids_in_their_own_frame(transmot, tmp_path, offline):
    def cuboids(frame):
        return np.array([[-3, 0.5, 9, 1, 1, 1, 0], [1 + frame / 20, 0.2, 5, 0.6, 1.8, 0.4, 0]])

    def make(frame, classes):
        fields = cuboids(frame)[: len(classes)], np.full(len(classes), 0.9), np.array(classes)
        return CODECS[DETECTIONS_3D].write(DetectionMessage(Header.at(stamp(frame), OPTICAL), *fields))

    bag = walker_bag(tmp_path / "run", DETECTIONS_3D, make)
    transmot("track", bag, "--out", tmp_path, "--bag", "--video", "--set", "classes=walker", *offline)
    written, codec = tracks_in(tmp_path / "run_tracks")
    assert codec.name == DETECTIONS_3D
    for frame in range(0 if offline else 15, FRAMES):
        assert codec.read_ids(written[frame]) == ["1"]
        np.testing.assert_allclose(codec.read(written[frame]).boxes, cuboids(frame)[1:], atol=0.1)


@pytest.mark.parametrize("offline", [[], ["--offline"]])
def test_yolo_messages_come_out_with_ids_their_masks_and_the_bags_own_definition(transmot, tmp_path, offline):
    name, store = "yolo_msgs/msg/DetectionArray", get_typestore(Stores.ROS2_JAZZY)
    for path in (Path(__file__).parents[2] / "scripts/yolo_msgs/msg").glob("*.msg"):
        store.register(get_types_from_msg(path.read_text(), f"yolo_msgs/msg/{path.stem}"))

    def make(frame, classes):
        boxes = np.array([[300.0, 20, 340, 60], [20 + frame, 40, 60 + frame, 140]])[: len(classes)]
        found = DetectionMessage(Header.at(stamp(frame), OPTICAL), boxes, np.full(len(classes), 0.9), np.array(classes))
        message = store.deserialize_cdr(CODECS[name].write(found), name)
        for row, detection in enumerate(message.detections):
            detection.mask.data = [store.types["yolo_msgs/msg/Point2D"](frame, row)]
        return bytes(store.serialize_cdr(message, name))

    kind = Definition(name, store.generate_msgdef(name, ros_version=2)[0], store.hash_rihs01(name))
    bag = walker_bag(tmp_path / "run", kind, make)
    transmot("track", bag, "--out", tmp_path, "--bag", "--set", "classes=walker", *offline)
    with AnyReader([tmp_path / "run_tracks"]) as reader:
        frames = [reader.deserialize(data, name).detections for _, _, data in reader.messages()]
    for frame in range(0 if offline else 15, FRAMES):
        (track,) = frames[frame]
        assert (track.id, track.class_name) == ("1", "walker")
        assert [(point.x, point.y) for point in track.mask.data] == ([] if 8 <= frame <= 10 else [(frame, 1)])


def test_a_kitti_sequence_as_a_bag_gives_its_tracks(transmot, tmp_path):
    street = write_street(tmp_path / "street") / "det/0000.txt"
    transmot("bag", street, tmp_path / "run")
    transmot("track", street, "--out", tmp_path, "--format", "csv")
    transmot("track", tmp_path / "run", "--out", tmp_path, "--format", "csv", *IN_ODOM)
    direct, bagged = (
        np.genfromtxt(tmp_path / name, None, delimiter=",", names=True, encoding="utf-8")
        for name in ("0000.csv", "run.csv")
    )
    assert len(direct) > FRAMES
    for column in "id", "x", "y", "vx", "vy":
        np.testing.assert_allclose(bagged[column], direct[column], atol=1e-3)


def test_a_cut_mcap_is_tracked_and_its_loss_is_stated_once(transmot, tmp_path):
    def make(frame, classes):
        return messages(frame)["detections"]

    file = walker_bag(tmp_path / "run", DETECTIONS, make) / "run.mcap"
    whole = file.read_bytes()
    file.write_bytes(whole[: whole.index(make(12, [])) + 50])
    (tmp_path / "run/metadata.yaml").unlink()
    run = transmot("track", tmp_path / "run", "--out", tmp_path / "out", "--offline", "--bag")
    assert "12 frames, 2 tracks" in run.out and run.err.count("was cut off") == 1


def test_cuboids_need_no_choice_among_a_vehicles_cameras(transmot, tmp_path):
    cuboid = np.array([[9.0, 0, 1, 4, 2, 2, 0]]), np.full(1, 0.9), np.array(["car"])
    with write_bag(tmp_path / "run", {"/objects": DETECTIONS_3D, "/left/image": IMAGE, "/right/image": IMAGE}) as write:
        for frame in range(5):
            found = DetectionMessage(Header.at(stamp(frame), "lidar"), *cuboid)
            write("/objects", stamp(frame), CODECS[DETECTIONS_3D].write(found))
            for topic in "/left/image", "/right/image":
                write(topic, stamp(frame), serialized(messages(frame)["image"]))
    run = transmot("track", tmp_path / "run", "--out", tmp_path)
    assert "5 frames, 1 tracks" in run.out and not run.err


@pytest.mark.parametrize(("stated", "size", "canvas"), [((320, 180), (320, 180), 320), ((0, 0), (640, 640), 1280)])
def test_normalized_boxes_go_by_the_calibrations_size_if_it_has_one(transmot, tmp_path, stated, size, canvas):
    box, info = np.array([[0.25, 0.25, 0.5, 0.75]]), camera_info(frame_id=OPTICAL)
    info.width, info.height = stated
    with write_bag(tmp_path / "run", {"/detections": DETECTIONS, "/camera_info": CAMERA_INFO}) as write:
        for frame in range(5):
            found = DetectionMessage(Header.at(stamp(frame), OPTICAL), box, np.full(1, 0.9), np.array(["a"]))
            write("/camera_info", stamp(frame), serialized(info))
            write("/detections", stamp(frame), CODECS[DETECTIONS].write(found))
    transmot("track", tmp_path / "run", "--out", tmp_path, "--video", "--set", "box_coordinates=normalized")
    np.testing.assert_allclose(read_tracks(tmp_path / "run.txt").boxes[-1:], box * (size * 2), atol=0.1)
    video = VideoReader(tmp_path / "run.mp4")
    next(video.times())
    assert max(video.image().shape) == canvas
