import json
import shutil

import pytest
from kitti_street import write_street

pytest.importorskip("trackeval")


@pytest.fixture
def results(walk, tmp_path):
    """Perfect results for `walk`, and for a copy of it results that find one of the two objects."""
    shutil.copytree(walk, walk.with_name("again"))
    lines = (walk / "gt/gt.txt").read_text().splitlines(keepends=True)
    (tmp_path / "walk.txt").write_text("".join(lines))
    (tmp_path / "again.txt").write_text("".join(lines[::2]))
    return tmp_path


def test_the_table_has_each_sequence_and_their_combination(transmot, walk, results):
    assert [line.split() for line in transmot("eval", walk.parent, results).out.splitlines()] == [
        ["Sequence", "HOTA", "DetA", "AssA", "MOTA", "IDF1", "Switches"],
        ["again", "70.71", "50.00", "100.00", "50.00", "66.67", "0"],
        ["walk", "100.00", "100.00", "100.00", "100.00", "100.00", "0"],
        ["Combined", "86.60", "75.00", "100.00", "75.00", "85.71", "0"],
    ]


def test_json_scores_one_file_without_detections_or_seqinfo(transmot, walk, results):
    (walk / "det/det.txt").unlink()
    (walk / "seqinfo.ini").unlink()
    scores = json.loads(transmot("eval", walk, results / "again.txt", "--json").out)
    assert scores["sequences"]["walk"] == scores["combined"]
    assert scores["combined"]["mota"] == 50


def test_missing_or_mismatched_results_are_named_and_nothing_is_scored(transmot, walk, results):
    assert "holds 2 sequences" in transmot("eval", walk.parent, results / "walk.txt", status=1).err
    (results / "again.txt").write_text("31,1,0,0,5,5\n")
    assert "again.txt, line 1: frame 31 is past" in transmot("eval", walk.parent, results, status=1).err
    (results / "again.txt").unlink()
    run = transmot("eval", walk.parent, results, status=1)
    assert (run.out, run.err) == ("", f"error: {results / 'again.txt'}: No such file or directory\n")


def test_each_switch_is_listed_with_its_frame_label_and_ids(transmot, walk, results):
    rows = [line.split(",", 2) for line in (results / "walk.txt").read_text().splitlines(keepends=True)]
    renamed = (f"{frame},{7 if label == '2' and int(frame) >= 12 else label},{rest}" for frame, label, rest in rows)
    (results / "walk.txt").write_text("".join(renamed))
    listed = transmot("eval", walk, results, "--switches").out.split("\n\n")[1].splitlines()
    assert [line.split() for line in listed[1:]] == [["walk", "12", "2", "2", "7"]]
    assert json.loads(transmot("eval", walk, results, "--switches", "--json").out)["switches"] == [
        {"sequence": "walk", "frame": 12, "label": 2, "old_id": 2, "new_id": 7}
    ]


def relabel(walk, classes):
    rows = [line.split(",") for line in (walk / "gt/gt.txt").read_text().splitlines()]
    (walk / "gt/gt.txt").write_text("".join(",".join([*row[:7], classes[row[1]], "1\n"]) for row in rows))


def test_labels_of_one_other_class_are_scored(transmot, walk, results):
    relabel(walk, {"1": "3", "2": "3"})
    scores = json.loads(transmot("eval", walk, results, "--json").out)
    assert scores["combined"]["hota"] == 100 and "classes" not in scores


def test_several_classes_have_a_row_each_unless_the_sequence_is_motchallenges(transmot, walk, results):
    relabel(walk, {"1": "1", "2": "7"})
    (results / "walk.txt").write_text("".join(f"{n},1,{20 + 3 * n},20,40,90,1,-1,-1,-1\n" for n in range(1, 31)))
    table = [line.split()[:3] for line in transmot("eval", walk, results).out.splitlines()[-3:]]
    assert table == [["Combined", "70.71", "50.00"], ["Class", "1", "100.00"], ["Class", "7", "0.00"]]
    own = walk.rename(walk.with_name("MOT17-02"))
    assert transmot("eval", own, results / "walk.txt").out.splitlines()[-1].split()[:2] == ["Combined", "100.00"]


def test_csv_results_score_as_motchallenges_do_and_their_classes_count(transmot, walk, tmp_path):
    relabel(walk, {"1": "2", "2": "1"})  # The detector has them the other way round.
    scores = {}
    for kind in "mot", "csv":
        transmot("track", walk, "--out", tmp_path / kind, "--format", kind)
        scores[kind] = json.loads(transmot("eval", walk, tmp_path / kind, "--json").out)
    assert scores["csv"]["combined"] == pytest.approx(scores["mot"]["combined"], abs=0.1)
    assert scores["mot"]["classes"]["1"]["hota"] > 50 and scores["csv"]["classes"]["1"]["hota"] == 0


def test_a_class_that_goes_by_another_name_is_not_scored_0_in_silence(transmot, tmp_path):
    labels = write_street(tmp_path / "street") / "label_02/0000.txt"
    (tmp_path / "0000.txt").write_text(labels.read_text().replace("Car", "vehicle"))
    warnings = transmot("eval", tmp_path / "street", tmp_path).err
    assert "no track has the class car" in warnings and "pedestrian" not in warnings
    labels.write_text(labels.read_text().replace("Car", "Pallet").replace("Pedestrian", "Worker"))
    assert "no label of Car or Pedestrian" in transmot("eval", tmp_path / "street", tmp_path, status=1).err
