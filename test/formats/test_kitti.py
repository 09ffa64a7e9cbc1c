from contextlib import redirect_stdout
from dataclasses import replace

import numpy as np
import pytest
from kitti_street import FRAMES, write_street

from transmot_ros.formats import kitti, rows
from transmot_ros.formats.kitti_results import write_tracks
from transmot_ros.formats.sequence import TrackTable


@pytest.fixture
def street(tmp_path):
    return write_street(tmp_path / "street")


@pytest.fixture
def sequence(street):
    return kitti.read_sequence(street / "det/0000.txt")


@pytest.fixture
def written(tmp_path):
    def write(tracks, sequence, **options):
        write_tracks(tracks, tmp_path / "0000.txt", sequence, **options)
        return rows.read_rows(tmp_path / "0000.txt")

    return write


def as_tracks(sequence, **changes):
    table = sequence.detections
    ids = np.arange(len(table.frames)) % 2 + 1
    return replace(
        TrackTable(table.frames, table.boxes.copy(), ids, table.scores, table.classes, detected=ids > 0), **changes
    )


def test_boxes_have_rep_103_axes_and_stand_still_in_the_world(sequence):
    table = sequence.detections
    np.testing.assert_allclose(table.boxes[0], [25, -4, -0.85, 4.2, 1.8, 1.5, 0], atol=1e-4)
    assert (table.classes[:2].tolist(), table.scores[0], sequence.rate) == (["Car", "Pedestrian"], 9, pytest.approx(10))
    cars = np.column_stack([table.boxes[::2, :3], np.ones(FRAMES)])
    # East, north and up from the IMU, which is a metre behind the camera.
    np.testing.assert_allclose(np.einsum("nij,nj->ni", sequence.poses, cars), [[4, 26, -0.85, 1]] * FRAMES, atol=1e-3)


def test_calibration_and_poses_are_optional(street, written):
    for part in "calib", "oxts":
        (street / part / "0000.txt").unlink()
    sequence = kitti.read_sequence(street / "det/0000.txt")
    assert (sequence.poses, len(sequence.stamps)) == (None, FRAMES)
    np.testing.assert_allclose(rows.boxes_in(written(as_tracks(sequence), sequence)), sequence.rectangles)


@pytest.mark.parametrize(
    ("part", "text", "message"),
    [
        ("calib", "P2: 1 2 3\n", r"calib/0000.txt, line 1: P2 must have 12"),
        ("oxts", "49 8 110 0 0 0\n49 8 110 0 0 nan\n", r"oxts/0000.txt, line 2: the yaw is nan"),
        ("oxts", "49 8 110 0 0 0\n", r"det/0000.txt, line 3: frame 1 is past the sequence's 1 frames"),
    ],
)
def test_a_bad_file_is_named(street, part, text, message):
    (street / part / "0000.txt").write_text(text)
    with pytest.raises(ValueError, match=message):
        kitti.read_sequence(street / "det/0000.txt")


@pytest.mark.parametrize("has_rectangles", [True, False])
def test_results_have_the_3d_boxes_and_their_projections(sequence, written, has_rectangles):
    given = sequence if has_rectangles else replace(sequence, rectangles=sequence.rectangles * np.nan)
    table = written(as_tracks(sequence), given, roundness=0)
    np.testing.assert_allclose(rows.boxes_in(table, prefer_3d=True), sequence.detections.boxes, atol=1e-5)
    np.testing.assert_allclose(rows.boxes_in(table), sequence.rectangles, atol=0.01)


def test_only_a_person_is_narrower_than_the_3d_box(sequence, written):
    shares = np.diff(rows.boxes_in(written(as_tracks(sequence), sequence))[:, ::2]) / np.diff(
        sequence.rectangles[:, ::2]
    )
    assert shares[::2] == pytest.approx(1, abs=1e-3) and ((shares[1::2] > 0.85) & (shares[1::2] < 0.97)).all()


def test_a_detectors_own_rectangles_are_kept_and_carried_through_a_miss(sequence, written):
    own = sequence.rectangles + np.array([5, 0, -5, 0])
    tracks = as_tracks(sequence, detected=sequence.detections.frames < FRAMES - 2)
    np.testing.assert_allclose(rows.boxes_in(written(tracks, replace(sequence, rectangles=own))), own, atol=0.01)


def test_an_undetected_box_ends_at_the_images_edge_unless_the_detector_sees_all_round(sequence, written):
    tracks = as_tracks(sequence, detected=sequence.detections.frames < FRAMES - 1)
    tracks.boxes[-2:, 0] = -5
    assert written(tracks, sequence)["frame"].max() == FRAMES - 2
    sequence.detections.boxes[:4, 0] = -5
    assert rows.boxes_in(written(tracks, sequence))[-1].tolist() == [-1] * 4


def test_scores_equal_those_of_trackevals_own_kitti_reader(tmp_path):
    trackeval = pytest.importorskip("trackeval")
    from transmot_ros.formats.suites import score_suite

    rng, labels, results, rest = np.random.default_rng(0), [], [], "1 1 1 0 0 9 0"
    names = ["Car", "Car", "Van", "Pedestrian", "Pedestrian", "Person", "Cyclist", "DontCare"]
    for frame in range(30):
        for number, name in enumerate(names):
            box = np.array([0, 0, 60, rng.choice([24, 50])]) + 45 * number
            truncated, occluded = rng.choice([0, 0, 0, 1]), rng.integers(4)
            labels.append(f"{frame} {number} {name} {truncated} {occluded} 0 {' '.join(map(str, box))} {rest}\n")
            seen = " ".join(map(str, box + rng.normal(0, 5, 4)))
            kind = "Car" if number in (0, 1, 2, 7) else "Pedestrian"
            results.append(f"{frame} {number + 10 * rng.integers(2)} {kind} 0 0 0 {seen} {rest} 1\n")
    for folder, lines in {"label_02": labels, "out": results}.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "0000.txt").write_text("".join(lines))
    (tmp_path / "evaluate_tracking.seqmap.training").write_text("0000 empty 000000 000030\n")
    where = {"GT_FOLDER": str(tmp_path), "TRACKERS_FOLDER": str(tmp_path), "TRACKER_SUB_FOLDER": ""}
    report = score_suite(tmp_path, tmp_path / "out", list_switches=True)
    with redirect_stdout(None):
        reader = trackeval.datasets.Kitti2DBox({**where, "TRACKERS_TO_EVAL": ["out"]})
        for name in "car", "pedestrian":
            data = reader.get_preprocessed_seq_data(reader.get_raw_seq_data("out", "0000"), name)
            hota, clear = trackeval.metrics.HOTA().eval_sequence(data), trackeval.metrics.CLEAR().eval_sequence(data)
            ours = report.classes[name]
            assert (ours.hota, ours.mota) == pytest.approx((100 * hota["HOTA"].mean(), 100 * clear["MOTA"]))
            assert ours.switches == clear["IDSW"] == sum(row == f"0000 {name}" for row, _ in report.switches) > 0


def test_poses_that_are_all_zero_are_none(street):
    (street / "oxts/0000.txt").write_text(("0 " * 30 + "\n") * FRAMES)
    assert kitti.read_sequence(street / "det/0000.txt").poses is None
