"""`transmot track` on bags with depth, tf, embeddings and each type of detection."""

import numpy as np
import pytest
from rgbd_bag import FRAMES, OPTICAL, PEOPLE, record, seen_from_camera, tracks_in

from transmot_ros.formats.bag import typestore
from transmot_ros.formats.bag_recording import BagRecording
from transmot_ros.formats.options import ReadOptions
from transmot_ros.stream.pipeline import Pipeline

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
        messages, codec = tracks_in(tmp_path / f"out/{bag.name}_tracks")
        frames = [codec.read(data) for data in messages]
        result.positions = [None if f.poses is None else f.poses[np.argsort(f.boxes[:, 0]), :3] for f in frames]
        result.last = typestore().deserialize_cdr(messages[-1], codec.name)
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
