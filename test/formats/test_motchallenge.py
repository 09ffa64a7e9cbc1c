import cv2
import numpy as np
import pytest

from transmot_ros.formats.frames import read_frames
from transmot_ros.formats.motchallenge import find_sequences, read_sequence, sequence_name, write_sequence
from transmot_ros.formats.video import write_video

INFO = "[Sequence]\nname=other\nimDir=img1\nframeRate=25\nseqLength=4\nimWidth=64\nimHeight=48\nimExt=.jpg\n"
DETECTIONS = "3,-1,1,2,3,4,0.5,-1,-1,-1\n1,-1,5,6,7,8,0.9,-1,-1,-1\n"
LABELS = "1,1,5,6,7,8,1,1,1\n1,2,9,6,7,8,0,6,1\n1,3,20,6,7,8,0,7,0.25\n"


def make(folder, info=INFO, detections=DETECTIONS, labels=LABELS):
    for name, text in {"seqinfo.ini": info, "det/det.txt": detections, "gt/gt.txt": labels}.items():
        if text is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text.encode())
    return folder


def grey(level):
    return np.full((48, 64, 3), level, np.uint8)


def make_video(path, frames, rate=12.5):
    with write_video(path, rate) as write:
        for index in range(frames):
            write(grey(40 * index))
    return path


@pytest.mark.parametrize("info", [INFO, "\ufeff" + INFO.replace("\n", "\r\n").replace("=", " = ")])
def test_a_folder_gives_stamps_size_and_frames_without_detections(tmp_path, info):
    sequence = read_sequence(make(tmp_path / "walk", info))
    assert (sequence.name, sequence.size, sequence.images) == ("walk", (64, 48), None)
    assert sequence.stamps.tolist() == [0, 0.04, 0.08, 0.12]
    assert [rows.stop - rows.start for rows in sequence.rows_by_frame(sequence.detections)] == [1, 0, 1, 0]


def test_mot20_also_ignores_bicycles(tmp_path):
    assert read_sequence(make(tmp_path / "MOT17-02-DPM")).labels.ids.tolist() == [1, 3]
    assert read_sequence(make(tmp_path / "MOT20-01")).labels.ids.tolist() == [1, 2, 3]


def test_a_downloaded_data_set_is_searched_through_its_splits(tmp_path):
    expected = [make(tmp_path / "test/b", labels=None), make(tmp_path / "train/a")]
    assert find_sequences(tmp_path) == expected
    assert find_sequences(expected[0]) == expected[:1]
    with pytest.raises(FileNotFoundError, match="holds no sequence"):
        find_sequences(tmp_path / "train/a/det")


def test_results_are_named_for_the_sequence_however_it_is_reached(tmp_path, monkeypatch):
    folder = make(tmp_path / "walk")
    monkeypatch.chdir(folder)
    paths = [type(folder)("."), type(folder)("det/det.txt"), folder / "det/..", tmp_path / "walk.csv"]
    assert {sequence_name(path) for path in paths} == {"walk"}


def test_dancetrack_comes_without_detections_and_takes_them_from_a_file(tmp_path):
    folder = make(tmp_path / "dancetrack0001", detections=None)
    with pytest.raises(FileNotFoundError, match="dancetrack0001 has no detections"):
        read_sequence(folder)
    (tmp_path / "mine.txt").write_text(DETECTIONS)
    assert len(read_sequence(folder, detections=tmp_path / "mine.txt").detections.frames) == 2


def test_a_bare_file_needs_a_rate_or_a_video(tmp_path):
    path = tmp_path / "boxes.csv"
    path.write_text(DETECTIONS)
    with pytest.raises(ValueError, match="--rate"):
        read_sequence(path)
    with pytest.raises(ValueError, match="above 0"):
        read_sequence(make(tmp_path / "walk"), rate=0)
    assert read_sequence(path, rate=10).stamps.tolist() == [0, 0.1, 0.2]
    sequence = read_sequence(path, images=make_video(tmp_path / "clip.mp4", 5))
    assert (sequence.rate, sequence.size) == (pytest.approx(12.5), (64, 48))
    assert [image.mean() for image in read_frames(sequence)] == pytest.approx([0, 40, 80, 120, 160], abs=6)


@pytest.mark.parametrize(
    "info", [INFO.replace("=25", "=0"), INFO.replace("=25", "=nan"), INFO.replace("=4", "=four"), "frameRate=25"]
)
def test_a_bad_seqinfo_is_named(tmp_path, info):
    with pytest.raises(ValueError, match=r"seqinfo\.ini"):
        read_sequence(make(tmp_path, info))


def test_frames_go_by_their_numbers_and_too_few_are_refused(tmp_path):
    (make(tmp_path) / "img1").mkdir()
    for number in (8, 9, 10, 11):
        cv2.imwrite(str(tmp_path / f"img1/{number}.png"), grey(number))
    (tmp_path / "img1/._8.png").write_bytes(b"left by macOS")
    assert [image[0, 0, 0] for image in read_frames(read_sequence(tmp_path))] == [8, 9, 10, 11]
    (tmp_path / "img1/9.png").unlink()
    with pytest.raises(ValueError, match="3 images for 4 frames"):
        list(read_frames(read_sequence(tmp_path)))


def test_a_short_or_damaged_video_is_named(tmp_path):
    video = make_video(make(tmp_path) / "video.mp4", 3)
    with pytest.raises(ValueError, match="ends after 3 of 4 frames"):
        list(read_frames(read_sequence(tmp_path)))
    video.write_bytes(b"no video")
    with pytest.raises(ValueError, match="not a readable video"):
        list(read_frames(read_sequence(tmp_path)))


def test_a_written_sequence_reads_back(tmp_path):
    first = read_sequence(make(tmp_path / "a"))
    write_sequence(first, tmp_path / "b")
    second = read_sequence(tmp_path / "b")
    assert (second.size, second.stamps.tolist()) == (first.size, first.stamps.tolist())
    for table in ("detections", "labels", "scenery"):
        np.testing.assert_equal(vars(getattr(second, table)), vars(getattr(first, table)))


@pytest.mark.parametrize("folder", ["../elsewhere", "img1/../../elsewhere", "/elsewhere", r"..\elsewhere"])
def test_images_are_never_taken_from_outside_the_sequence(tmp_path, folder):
    with pytest.raises(ValueError, match=r"seqinfo\.ini: imDir=.* leads out"):
        read_sequence(make(tmp_path / "walk", INFO.replace("img1", folder)))


def test_a_column_of_seconds_stands_in_for_the_rate(tmp_path):
    path = tmp_path / "boxes.csv"
    path.write_text("frame,time,x1,y1,x2,y2\n1,10.0,1,2,3,4\n2,10.5,1,2,3,4\n4,10.7,1,2,3,4\n")
    assert read_sequence(path).stamps.tolist() == [10, 10.5, 10.6, 10.7]
    path.write_text("frame,time,x1,y1,x2,y2\n1,0,1,2,3,4\n2,33,1,2,3,4\n")
    with pytest.raises(ValueError, match="--rate"):
        read_sequence(path)
