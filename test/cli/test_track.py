import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import cv2
import numpy as np
import pytest

import transmot_ros
from transmot_ros.formats.bag import DETECTIONS, IMAGE, Bag, write_bag
from transmot_ros.formats.rows import read_tracks
from transmot_ros.formats.video import write_video
from transmot_ros.stream.codecs.detection2d_array import read_ids
from transmot_ros.vision.drawing import BACKGROUND, colour_of


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def pictures(path):
    video = cv2.VideoCapture(str(path))
    return [video.read()[1] for _ in range(int(video.get(cv2.CAP_PROP_FRAME_COUNT)))]


def shows(picture, colour):
    return (np.abs(picture.astype(int) - colour).max(axis=2) < 25).sum() > 30


def test_each_object_keeps_one_id_and_its_box(transmot, walk, out):
    assert transmot("track", walk, "--out", out).out == f"walk: 30 frames, 2 tracks -> {out / 'walk.txt'}\n"
    tracks = read_tracks(out / "walk.txt")
    last = tracks.boxes[tracks.frames == 29]
    np.testing.assert_allclose(last[np.argsort(last[:, 1])], [[110, 20, 150, 110], [190, 130, 230, 220]], atol=2)


@pytest.mark.parametrize("options", [[], ["--mcap", "--image-format", "png"], ["--no-images"]])
def test_a_bag_gives_the_tracks_of_its_sequence(transmot, walk, out, tmp_path, options):
    transmot("bag", walk, tmp_path / "recorded", *options)
    transmot("track", walk, "--out", out, *({"--no-images"} & set(options)))
    assert transmot("track", tmp_path / "recorded", "--out", out).err == ""
    assert (out / "recorded.txt").read_text() == (out / "walk.txt").read_text()


def test_a_bags_lone_file_is_tracked_and_its_tracks_are_written_as_a_bag(transmot, walk, out, tmp_path):
    transmot("bag", walk, tmp_path / "recorded", "--mcap")
    transmot("track", tmp_path / "recorded/recorded.mcap", "--out", out, "--bag")
    source, result = Bag(tmp_path / "recorded"), Bag(out / "recorded_tracks")
    written = list(result.messages(result.detection_topic("tracks")))
    assert [time for _, time, _ in written] == [time for _, time, _ in source.messages(source.detection_topic())]
    ids = [int(text) for _, _, data in written for text in read_ids(data)]
    assert ids == read_tracks(out / "recorded.txt").ids.tolist()


def test_topics_are_found_or_listed(transmot, walk, out, tmp_path):
    transmot("bag", walk, tmp_path / "plain")
    plain = Bag(tmp_path / "plain")
    types = dict.fromkeys(["/left/boxes", "/right/boxes", "/tracks"], DETECTIONS)
    types |= dict.fromkeys(["/camera/color", "/camera/depth"], IMAGE)
    with write_bag(tmp_path / "robot", types) as write:
        for topic, time, data in plain.messages(*plain.topics):
            for name in (name for name in types if types[name] == topic.type):
                write(name, time, data)

    error = transmot("track", tmp_path / "robot", "--out", out, status=1).err
    assert "--detection-topic" in error and "/left/boxes (30 of" in error and "/right/boxes" in error
    assert "/left/boxes" in transmot("track", tmp_path / "robot", "--out", out, "--detection-topic", "x", status=1).err
    assert "2 tracks" in transmot("track", tmp_path / "robot", "--out", out, "--detection-topic", "left/boxes").out
    assert Bag(tmp_path / "robot").image_topic().name == "/camera/color"


def test_a_bare_file_with_frames_gives_the_tracks_of_its_folder(transmot, walk, out, tmp_path):
    shutil.copy(walk / "det/det.txt", tmp_path / "boxes.csv")
    transmot("track", walk, "--out", out)
    transmot("track", tmp_path / "boxes.csv", "--out", out, "--images", walk / "img1", "--rate", 10)
    assert (out / "boxes.txt").read_text() == (out / "walk.txt").read_text()


def test_settings_reach_the_tracker_and_filter_classes(transmot, walk, out):
    assert ", 1 tracks" in transmot("track", walk, "--out", out, "--set", "classes=2").out
    assert ", 4 tracks" in transmot("track", walk, "--out", out, "--set", "max_occlusion=0.3").out


def test_interpolation_fills_the_frames_that_the_detector_missed(transmot, walk, out):
    transmot("track", walk, "--out", out, "--set", "max_coast=0")
    assert 19 not in read_tracks(out / "walk.txt").frames
    transmot("track", walk, "--out", out, "--set", "max_coast=0", "--interpolate", 1.5)
    tracks = read_tracks(out / "walk.txt")
    np.testing.assert_allclose(np.sort(tracks.boxes[tracks.frames == 19, 0]), [80, 210], atol=4)


@pytest.mark.parametrize("source", ["walk", "recorded"])
def test_offline_fills_the_gap_in_every_output_and_says_that_it_looks_ahead(transmot, walk, out, source):
    transmot("bag", walk, walk.with_name("recorded"))
    options = "--out", out, "--set", "max_coast=0", "--offline", "--video", "--bag"
    assert "using future frames" in transmot("track", walk.with_name(source), *options).out
    tracks = read_tracks(out / f"{source}.txt")
    assert set(tracks.ids) == {1, 2} and len(tracks.ids) == 60
    np.testing.assert_allclose(np.sort(tracks.boxes[tracks.frames == 15, 0]), [68, 218], atol=2)
    assert all(shows(pictures(out / f"{source}.mp4")[15], colour_of(track_id)) for track_id in (1, 2))
    assert (out / f"{source}_tracks").is_dir()


def test_the_video_shows_tracks_over_the_frames_or_on_a_canvas(transmot, walk, out, tmp_path):
    transmot("bag", walk, tmp_path / "blind", "--no-images")
    transmot("track", walk, tmp_path / "blind", "--out", out, "--video")
    over, blank = pictures(out / "walk.mp4"), pictures(out / "blind.mp4")
    assert (len(over), len(blank), over[0].shape) == (30, 30, (240, 320, 3))
    assert all(shows(video[-1], colour_of(track_id)) for video in (over, blank) for track_id in (1, 2))
    assert np.median(blank[-1], axis=(0, 1)) == pytest.approx(BACKGROUND, abs=6)
    assert np.median(np.abs(over[-1].astype(int) - cv2.imread(str(walk / "img1/000030.jpg")))) < 10


@pytest.mark.parametrize("jobs", [1, 2])
def test_bad_recordings_do_not_lose_the_others_or_leave_anything_behind(transmot, walk, out, jobs):
    shutil.copytree(walk, walk.with_name("broken"))
    (walk.with_name("broken") / "img1/000020.jpg").write_text("damaged")
    walk.with_name("cut.mcap").write_text("damaged")
    transmot("bag", walk, walk.with_name("recorded"))
    run = transmot("track", walk.parent, "--out", out, "--jobs", jobs, "--video", "--bag", status=1)
    assert [line.split(": ")[:2] for line in run.err.splitlines()] == [["error", "broken"], ["error", "cut"]]
    expected = {name + ending for name in ("walk", "recorded") for ending in (".txt", ".mp4", "_tracks")}
    assert {path.name for path in out.iterdir()} == expected
    assert (out / "recorded.txt").read_text() == (out / "walk.txt").read_text()


def test_memory_does_not_grow_with_a_recordings_images(transmot, walk, out, tmp_path):
    def peak_megabytes(name, frames):
        boxes, video, image = tmp_path / f"{name}.csv", tmp_path / "clip.mp4", cv2.imread(str(walk / "img1/000001.jpg"))
        boxes.write_text("".join(f"{frame + 1},-1,23,20,40,90,0.9\n" for frame in range(frames)))
        with write_video(video, 10) as write:
            for _ in range(frames):
                write(image)
        tracemalloc.start()
        try:
            transmot("bag", boxes, tmp_path / name, "--images", video)
            transmot("track", tmp_path / name, "--out", out, "--video", "--bag")
            return tracemalloc.get_traced_memory()[1] / 1e6
        finally:
            tracemalloc.stop()

    transmot("track", walk, "--out", out)  # so that imports and compilation are not measured
    short = peak_megabytes("short", 20)
    assert peak_megabytes("long", 150) < short + 5  # the added images come to 30


def test_inputs_are_never_overwritten(transmot, walk, out, tmp_path):
    boxes, video = Path(shutil.copy(walk / "det/det.txt", tmp_path / "walk.txt")), tmp_path / "walk.mp4"
    video.touch()
    out.symlink_to(tmp_path)
    for arguments in [boxes, "--rate", 10], [walk, "--detections", tmp_path]:
        assert "walk.txt is an input" in transmot("track", *arguments, "--out", out, status=1).err
    assert "walk.mp4 is an input" in transmot("track", walk, "--images", video, "--video", "--out", out, status=1).err
    assert "both called walk" in transmot("track", walk, boxes, "--out", tmp_path / "other", status=1).err
    assert boxes.read_text() == (walk / "det/det.txt").read_text()


def test_missing_weights_are_one_line_however_many_recordings(transmot, walk, out):
    shutil.copytree(walk, walk.with_name("again"))
    (line,) = transmot(
        "track", walk.parent, "--out", out, "--set", "weights=gone.safetensors", status=1
    ).err.splitlines()
    assert "gone.safetensors" in line


def test_tracking_on_the_cpu_imports_neither_torch_nor_ros(walk, out):
    command = [sys.executable, "-X", "importtime", "-m", "transmot_ros", "track", walk, "--out", out]
    root = Path(transmot_ros.__file__).parents[1]
    run = subprocess.run([*command, "--set", "device=cpu"], cwd=root, capture_output=True, text=True, check=True)
    imported = {line.split()[-1] for line in run.stderr.splitlines()}
    assert "onnxruntime" in imported and not imported & {"torch", "rclpy", "trackeval"}
