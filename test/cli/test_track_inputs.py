"""`transmot track` on KITTI and YOLO folders, CSV files, videos and cameras."""

import csv
import json
import shutil
import signal

import cv2
import numpy as np
import pytest
from kitti_street import FRAMES, write_street

from transmot_ros.formats.bag import Bag
from transmot_ros.formats.rows import read_detections, read_tracks
from transmot_ros.formats.video import VideoReader, write_video
from transmot_ros.vision.drawing import colour_of


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def clip(walk):
    with write_video(walk.parent.with_name("clip.mp4"), 10) as write:
        for frame in range(1, 9):
            write(cv2.imread(str(walk / f"img1/{frame:06}.jpg")))
    return walk.parent.with_name("clip.mp4")


@pytest.fixture(scope="module")
def detector(tmp_path_factory):
    from tiny_detector import save_dog_detector

    return save_dog_detector(tmp_path_factory.mktemp("detector"))


def records(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def pictures(path):
    video = VideoReader(path)
    return [video.image() for _ in video.times()]


@pytest.mark.parametrize("options", [[], ["--offline"]])
def test_a_kitti_folder_is_tracked_in_3d_drawn_from_above_and_scored(transmot, tmp_path, out, options):
    pytest.importorskip("trackeval")
    street = write_street(tmp_path / "street")
    assert "0000: 20 frames, 2 tracks" in transmot("track", street, "--out", out, "--video", "--bag", *options).out
    scores = json.loads(transmot("eval", street, out, "--json").out)["classes"]
    assert scores["car"]["idf1"] > 90 and scores["pedestrian"]["idf1"] > 90

    tracks, video = read_tracks(out / "0000.txt"), pictures(out / "0000.mp4")
    car = colour_of(int(tracks.ids[tracks.classes == "Car"][0]))
    (early_y, _), (late_y, late_x) = (
        np.argwhere(np.abs(video[frame].astype(int) - car).max(axis=2) < 30).mean(axis=0) for frame in (5, FRAMES - 1)
    )
    assert late_y > early_y + 50 and late_x > video[0].shape[1] / 2  # It comes nearer, on the right.


def test_3d_results_as_csv_have_velocities_without_the_sensors_own(transmot, tmp_path, out):
    street = write_street(tmp_path / "street")
    transmot("track", street / "det/0000.txt", "--out", out, "--format", "csv", "--set", "classes=Car")
    last = records(out / "0000.csv")[-1]
    assert (last["class"], last["time"]) == ("Car", "1.900000")
    assert [float(last[name]) for name in ("x", "y", "length", "vx")] == pytest.approx([15.5, -4, 4.2, 0], abs=0.1)
    assert "no 3D boxes" in transmot("track", street, "--out", out, "--format", "mot", status=1).err
    assert "is an input" in transmot("track", street, "--out", street / "label_02", status=1).err


@pytest.mark.parametrize("options", [["--interpolate", 1.5], ["--offline"]])
def test_csv_results_have_time_class_velocity_and_whether_detected(transmot, walk, out, options):
    transmot("track", walk, "--out", out, "--format", "csv", "--set", "max_coast=0", *options)
    rows = [row for row in records(out / "walk.csv") if row["class"] == "1"]
    assert ",".join(rows[0]) == "frame,time,id,class,x1,y1,x2,y2,score,vx,vy,detected"
    assert [int(row["frame"]) for row in rows if row["detected"] == "0"] == list(range(11, 21))
    assert [float(rows[-1][name]) for name in ("time", "x2", "vx", "vy")] == pytest.approx([2.9, 150, 30, 0], abs=3)


def test_a_csvs_angles_are_tracked_and_written(transmot, tmp_path, out):
    boxes = tmp_path / "turned.csv"
    boxes.write_text("frame,cx,cy,w,h,angle,depth\n" + "".join(f"{n},{90 + n},90,80,20,0.5,3\n" for n in range(9)))
    transmot("track", boxes, "--rate", 10, "--out", out, "--format", "csv")
    assert float(records(out / "turned.csv")[-1]["angle"]) == pytest.approx(0.5, abs=0.01)
    assert "--format csv has their angles" in transmot("track", boxes, "--rate", 10, "--out", out).err


@pytest.mark.parametrize("options", [[], ["--offline"]])
def test_detections_on_every_fifth_frame_are_the_same_stream_at_a_fifth_of_the_rate(transmot, walk, out, options):
    lines = [line.split(",", 1) for line in (walk / "det/det.txt").read_text().splitlines(keepends=True)]
    (walk / "fifth.txt").write_text("".join(f"{5 * int(frame) - 4},{rest}" for frame, rest in lines))
    shutil.copy(walk / "det/det.txt", walk / "every.txt")
    transmot("track", walk / "fifth.txt", "--rate", 50, "--out", out, *options)
    transmot("track", walk / "every.txt", "--rate", 10, "--out", out, *options)
    fifth, every = read_tracks(out / "fifth.txt"), read_tracks(out / "every.txt")
    assert len(every.ids) > 30
    np.testing.assert_equal([fifth.frames, fifth.ids, fifth.boxes], [5 * every.frames, every.ids, every.boxes])


def test_boxes_from_0_to_1_give_the_same_tracks_in_their_own_unit(transmot, walk, out):
    table, size = read_detections(walk / "det/det.txt"), [320, 240] * 2
    numbers = np.column_stack([table.frames + 1, table.boxes / size, table.scores, table.classes])
    np.savetxt(walk / "unit.csv", numbers, delimiter=",", header="frame,x1,y1,x2,y2,score,class")
    transmot("track", walk, "--out", out)
    transmot("track", walk / "unit.csv", "--images", walk / "img1", "--rate", 10, "--out", out)
    np.testing.assert_allclose(
        read_tracks(out / "unit.txt").boxes * size, read_tracks(out / "walk.txt").boxes, atol=0.02
    )


@pytest.mark.parametrize(("images", "labels"), [("images", "labels"), (".", "."), (".", "labels")])
def test_a_yolo_folder_gives_the_tracks_of_its_sequence(transmot, walk, tmp_path, out, images, labels):
    folder, table = tmp_path / "yolo", read_detections(walk / "det/det.txt")
    shutil.copytree(walk / "img1", folder / images)
    (folder / labels).mkdir(exist_ok=True)
    (folder / labels / "classes.txt").write_text("cat\ndog\ntraffic cone\n")
    for frame, box, kind in zip(table.frames, table.boxes / ([320, 240] * 2), table.classes, strict=True):
        with (folder / labels / f"{frame + 1:06}.txt").open("a") as file:
            print(kind, *(box[:2] + box[2:]) / 2, *box[2:] - box[:2], 0.95, file=file)
    transmot("track", walk, folder, "--rate", 10, "--out", out, "--format", "csv")
    ours, theirs = read_tracks(out / "yolo.csv"), read_tracks(out / "walk.csv")
    np.testing.assert_allclose(ours.boxes, theirs.boxes, atol=0.02)
    assert set(ours.classes) == {"dog", "traffic cone"}

    assert "--rate" in transmot("track", folder, "--out", out, status=1).err
    (folder / labels / "000003.txt").write_text("1 100 50 40 90\n")
    assert "000003.txt, line 1: the cx is 100" in transmot("track", folder, "--rate", 10, "--out", out, status=1).err
    (folder / images / "000003.jpg").unlink()
    assert "000003.txt has no frame" in transmot("track", folder, "--rate", 10, "--out", out, status=1).err


def test_a_video_without_detections_names_the_next_step(transmot, clip, out):
    assert "add --detector MODEL, or --detections FILE" in transmot("track", clip, "--out", out, status=1).err
    clip.with_name("boxes.txt").write_text("".join(f"{frame},-1,23,20,40,90,0.9\n" for frame in range(1, 7)))
    run = transmot("track", clip, "--detections", clip.with_name("boxes.txt"), "--out", out)
    assert "clip: 8 frames, 1 tracks" in run.out


@pytest.mark.parametrize("options", [[], ["--offline"]])
def test_a_detector_finds_what_is_tracked_in_a_video(transmot, clip, detector, out, options):
    transmot("track", clip, "--detector", detector, "--out", out, "--format", "csv", "--video", *options)
    last = records(out / "clip.csv")[-1]
    assert (last["frame"], last["time"], last["id"], last["class"]) == ("8", "0.700000", "1", "dog")
    assert [float(last[name]) for name in ("x1", "y1", "x2", "y2")] == pytest.approx([80, 60, 240, 180], abs=2)
    assert len(pictures(out / "clip.mp4")) == 8
    run = transmot("track", clip, "--detector", detector, "--out", clip.parent, "--video", status=1)
    assert "clip.mp4 is an input" in run.err


def test_a_detector_takes_a_sequences_images(transmot, walk, detector, out):
    assert "walk: 30 frames, 1 tracks" in transmot("track", walk.parent, "--detector", detector, "--out", out).out


def test_ctrl_c_ends_a_cameras_recording_and_keeps_it(transmot, clip, detector, out, monkeypatch):
    real = cv2.VideoCapture

    class Camera:
        """Plays the clip, and is interrupted during its sixth frame."""

        def __init__(self):
            self.video = real(str(clip))

        def __getattr__(self, name):
            return getattr(self.video, name)

        def read(self):
            if self.video.get(cv2.CAP_PROP_POS_FRAMES) == 5:
                signal.raise_signal(signal.SIGINT)
            return self.video.read()

    monkeypatch.setattr(cv2, "VideoCapture", lambda source, *more: Camera() if source == 3 else real(source, *more))
    arguments = "track", 3, "--detector", detector, "--out", out, "--video"
    assert "camera3: 6 frames" in transmot(*arguments).out
    assert (out / "camera3.txt").exists() and pictures(out / "camera3.mp4")
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert "an earlier recording" in transmot(*arguments, status=1).err


def test_motchallenges_rows_in_a_folder_called_det_are_not_taken_for_kittis(transmot, walk, out):
    shutil.copy(walk / "det/det.txt", walk / "det/mine.txt")
    transmot("track", walk, walk / "det/mine.txt", "--rate", 10, "--no-images", "--out", out)
    assert (out / "mine.txt").read_text() == (out / "walk.txt").read_text()


def test_weights_for_3d_boxes_are_refused_for_a_file_of_2d_ones(transmot, walk, out):
    assert "weights" in transmot("track", walk, "--out", out, "--set", "weights=default-3d", status=1).err


def test_a_files_angles_are_stretched_with_its_boxes(transmot, walk, tmp_path, out):
    boxes = tmp_path / "turned.csv"
    boxes.write_text("frame,cx,cy,w,h,angle_deg\n" + "".join(f"{n},300,300,80,20,45\n" for n in range(30)))
    options = "--images", walk / "img1", "--no-images", "--set", "box_coordinates=stretched", "--format", "csv"
    transmot("track", boxes, "--rate", 10, "--out", out, *options)
    assert float(records(out / "turned.csv")[-1]["angle"]) == pytest.approx(np.arctan2(240, 320), abs=0.01)


def test_times_that_are_dates_become_the_stamps_of_a_bag(transmot, tmp_path, out):
    boxes = tmp_path / "dated.csv"
    boxes.write_text("frame,time,x1,y1,x2,y2\n" + "".join(f"{n},{1.8e9 + n / 2},10,10,50,90\n" for n in range(5)))
    transmot("track", boxes, "--out", out, "--bag")
    bag = Bag(out / "dated_tracks")
    assert bag.first(bag.topics[0]).header.stamp.sec == 1_800_000_000


def test_a_class_filter_that_lets_nothing_through_lists_the_classes(transmot, walk, clip, detector, out):
    options = "--out", out, "--no-images", "--set", "classes=Dog"
    assert "The detector sends '1', '2'." in transmot("track", walk, *options).err
    assert "The detector sends 'dog'." in transmot("track", clip, "--detector", detector, *options).err
