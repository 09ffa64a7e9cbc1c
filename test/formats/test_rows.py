import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from transmot_ros.formats import rows
from transmot_ros.formats.sequence import TrackTable

CLEAN = "1,-1,10.5,20,30,40,0.9,2,-1,-1\n1,-1,100,20,30,40.25,0.5,1,-1,-1\n3,-1,12,21,30,40,0.75,2,-1,-1\n"
HEADER = "frame,id,bb_left,bb_top,bb_width,bb_height,conf,class,y,z\n"
LINES = CLEAN.splitlines()


@pytest.fixture
def file(tmp_path):
    def write(text):
        path = tmp_path / "det.txt"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


SPELLINGS = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "byte-order mark": "\ufeff" + CLEAN,
    "no last newline": CLEAN.strip(),
    "header": HEADER + CLEAN,
    "title and header": "Detections, camera 2\n\n" + HEADER + CLEAN,
    "comment": CLEAN.replace("3,-1", "# the last frame\n3,-1"),
    "spaces": CLEAN.replace(",", "  "),
    "comma and space": CLEAN.replace(",", ", "),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": (HEADER + CLEAN).replace(",", ";").replace(".", ","),
    "blank lines": "\n" + CLEAN.replace("\n", "\n \n") + ",,,,,,,,,\n",
    "trailing commas": CLEAN.replace("\n", ",,\n"),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in LINES),
    "whole rows quoted": "".join(f'"{line}"\n' for line in LINES),
    "unsorted": "\n".join([LINES[2], LINES[0], LINES[1]]),
    "all floats": "\n".join(",".join(f"{float(value):e}" for value in line.split(",")) for line in LINES),
    "eight columns": CLEAN.replace(",-1,-1\n", "\n"),
    "nine columns": CLEAN.replace(",-1\n", "\n"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_reads_as_the_clean_file(file, spelling):
    table = rows.read_detections(file(SPELLINGS[spelling]))
    assert table.frames.tolist() == [0, 0, 2]
    assert table.boxes.tolist() == [[10.5, 20, 40.5, 60], [100, 20, 130, 60.25], [12, 21, 42, 61]]
    assert table.scores.tolist() == [0.9, 0.5, 0.75]
    assert table.classes.tolist() == [2, 1, 2]


@pytest.mark.parametrize("ending", ["", ",-4.1554,-7.3591,0", ",3,-7.3591,0"])
def test_seven_columns_and_world_coordinates_give_no_class(file, ending):
    assert rows.read_detections(file(f"1,-1,1,2,3,4,0.5{ending}")).classes.tolist() == [-1]


@pytest.mark.parametrize("text", ["", "\n\n", HEADER])
def test_a_file_without_rows_has_no_detections(file, text):
    assert rows.read_detections(file(text)).boxes.shape == (0, 4)


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([-0.5, 0, 3], [0.378, 0.5, 0.953]),  # DPM
        ([12, 67.5, 140], [0.12, 0.675, 1]),  # ACF
        ([-1, -1], [1, 1]),
        ([0, 1.0000001], [0, 1]),
    ],
)
def test_scores_of_any_scale_become_probabilities(file, scores, expected):
    table = rows.read_detections(file("".join(f"1,-1,1,2,3,4,{score}\n" for score in scores)))
    assert table.scores == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "\n" + CLEAN.replace("100", "1oo"), r"line 4: .*'1oo'"),
        (CLEAN * 100 + "4,-1,12,x,30,40,0.5,2,-1,-1\n", r"line 301: the top is 'x'"),
        (CLEAN + "4,-1,12,21\n", r"line 4: .*columns"),
        (CLEAN + "4,-1,12,,30,40,0.5,2,-1,-1\n", r"line 4: "),
        ("1,-1,12,21,30,40\n", r"line 1: 6 columns"),
        (CLEAN + "-1,-1,12,21,30,40,0.5,2,-1,-1\n", r"line 4: the frame is -1"),
        ("1.5,-1,12,21,30,40,0.5\n", r"line 1: the frame is 1.5"),
        ("1700000000,-1,12,21,30,40,0.5\n", r"line 1: frame 1700000000 is past the limit"),
        ("6,-1,12,21,30,40,0.5\n", r"line 1: frame 6 is past the sequence's 5 frames"),
        (CLEAN.replace("40.25", "nan"), r"line 2: the box's height is nan"),
        (CLEAN.replace("0.75", "inf"), r"line 3: the score is inf"),
        ("id,frame,x,y,w,h,score,class,a,b\n" + CLEAN, r"line 1: the header must say what kind of box"),
        ('1,-1,"1,100",21,30,40,0.5\n', r"line 1: .*'1,100'"),
        ("1;-1;1.100;21;30;40;0,5\n", r"line 1: .*'0,5'"),
        (HEADER + "one,two,three\n", r"line 2: expected rows of frame"),
        (CLEAN.encode("utf-16"), r"line \d: expected UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_line_and_cause(file, text, message):
    with pytest.raises(ValueError, match=r"det\.txt, " + message):
        rows.read_detections(file(text), length=5)


def test_labels_are_scored_ignored_or_scenery(file):
    flags_and_classes = [(1, 1), (0, 7), (0, 3), (0, 1)]
    text = "".join(f"1,{n},1,2,3,4,{flag},{kind},0.5\n" for n, (flag, kind) in enumerate(flags_and_classes))
    labels, scenery, _ = rows.labels_in(rows.read_rows(file(text)))
    assert (labels.ids.tolist(), labels.scored.tolist(), scenery.ids.tolist()) == ([0, 1], [True, False], [2, 3])
    assert labels.visibility.tolist() == [0.5, 0.5]


def test_mot15_labels_have_no_class(file):
    text = "1,1,1,2,3,4,1,7,-5.5,0\n1,2,1,2,3,4,1,-1,-1,-1\n1,3,1,2,3,4,0,-1,-1,-1\n"
    labels = rows.labels_in(rows.read_rows(file(text)))[0]
    assert (labels.ids.tolist(), labels.scored.tolist(), labels.visibility.tolist()) == ([1, 2], [True] * 2, [1, 1])


def test_results_need_their_ids(file):
    with pytest.raises(ValueError, match="line 2: the id is nan"):
        rows.read_tracks(file("1,7,1,2,3,4\n2,,1,2,3,4\n"))


def test_an_id_twice_in_a_frame_is_refused(file):
    with pytest.raises(ValueError, match="line 3: id 7 appears twice"):
        rows.read_tracks(file("1,7,1,2,3,4\n2,7,1,2,3,4\n1,7,5,6,7,8\n"))


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.lists(st.floats(-5000, 5000), min_size=4, max_size=4), max_size=5))
def test_written_tracks_read_back(tmp_path_factory, boxes):
    path, index = tmp_path_factory.getbasetemp() / "tracks.txt", np.arange(len(boxes))
    rows.write_tracks(TrackTable(index // 2, np.reshape(boxes, (-1, 4)), index + 1, index / 10), path)
    read = rows.read_tracks(path)
    assert (read.frames.tolist(), read.ids.tolist()) == ((index // 2).tolist(), (index + 1).tolist())
    np.testing.assert_allclose(read.boxes, np.reshape(boxes, (-1, 4)), atol=0.011)


CORNERS = [(10, 20, 40, 60), (100, 50, 160, 90)]
CUBOID = "1.5,1.6,4,2,1.7,20,0.1"
LAYOUTS = {
    "corners": "frame,x1,y1,x2,y2,score,class\n1,10,20,40,60,0.9,Car\n2,100,50,160,90,0.5,Pedestrian\n",
    "from zero": "Frame,X1,Y1,X2,Y2,Score,Class\n0,10,20,40,60,0.9,Car\n1,100,50,160,90,0.5,Pedestrian\n",
    "pandas": ",xmin,ymin,xmax,ymax,confidence,class,name,frame\n0,10,20,40,60,0.9,2,Car,0\n"
    "0,100,50,160,90,0.5,0,Pedestrian,1\n",
    "centres": "label;cx;cy;w;h;conf;frame;file\nCar;25;40;30;40;0,9;1;a.jpg\nPedestrian;130;70;60;40;0,5;2;b.jpg\n",
    "supervision": "x_min,y_min,x_max,y_max,class_id,confidence,tracker_id,class_name,frame_number\n"
    "10,20,40,60,2,0.9,,Car,0\n100,50,160,90,0,0.5,,Pedestrian,1\n",
    "number and label": "frame,x1,y1,x2,y2,score,class_id,label\n1,10,20,40,60,0.9,2,Car\n"
    "2,100,50,160,90,0.5,0,Pedestrian\n",
    "joined files": "frame,x1,y1,x2,y2,score,class\n1,10,20,40,60,0.9,Car\n"
    "frame,x1,y1,x2,y2,score,class\n2,100,50,160,90,0.5,Pedestrian\n",
    "mot with names": "1,-1,10,20,30,40,0.9,Car\n2,-1,100,50,60,40,0.5,Pedestrian\n",
    "kitti": "0 -1 Car -1 -1 -10 10 20 40 60 -1 -1 -1 -1000 -1000 -1000 -10 0.9\n"
    "0 -1 DontCare -1 -1 -10 5 5 9 9 -1 -1 -1 -1000 -1000 -1000 -10 1\n"
    "1 -1 Pedestrian -1 -1 -10 100 50 160 90 -1 -1 -1 -1000 -1000 -1000 -10 0.5\n",
    "ab3dmot": f"0,2,10,20,40,60,0.9,{CUBOID},0.2\n1,1,100,50,160,90,0.5,{CUBOID},0.2\n",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_detections(file, layout):
    table = rows.read_detections(file(LAYOUTS[layout]))
    np.testing.assert_array_equal(table.boxes, CORNERS)
    assert (table.frames.tolist(), table.scores.tolist()) == ([0, 1], [0.9, 0.5])
    assert table.classes.tolist() == ["Car", "Pedestrian"]


def test_a_long_class_name_is_not_taken_for_a_title(file):
    text = 'frame,x1,y1,x2,y2,class\n1,1,2,3,4,"a man in a red shirt, seated"\n2,1,2,3,4,\n'
    assert rows.read_detections(file(text)).classes.tolist() == ["a man in a red shirt, seated", ""]


@pytest.mark.parametrize(("name", "angle"), [("angle", np.pi / 6), ("angle_deg", 30)])
def test_angles_and_depths_are_read_by_the_header(file, name, angle):
    table = rows.read_detections(file(f"frame,cx,cy,w,h,{name},depth\n1,5,5,2,4,{angle},\n2,5,5,2,4,,2.5\n"))
    np.testing.assert_allclose([table.angles, table.depths], [[np.pi / 6, 0], [np.nan, 2.5]])


def test_3d_boxes_are_read_by_the_header_and_keep_their_logits(file):
    table = rows.read_detections(file("frame,x,y,z,length,width,height,yaw,score\n1,9,-2,0.5,4,2,1.5,0.3,-3\n"))
    assert (table.boxes.tolist(), table.scores.tolist()) == ([[9, -2, 0.5, 4, 2, 1.5, 0.3]], [-3])


def test_3d_boxes_whose_scores_are_all_minus_one_have_none(file):
    assert rows.read_detections(file(f"0,2,-1,-1,-1,-1,-1,{CUBOID},0.2\n")).scores.tolist() == [1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0.5", "91"), r"line 2: the score is 91, where most lie between 0 and 1"),
        (CLEAN * 10 + "4,-1,1,2,3,4,1.2,2,-1,-1\n", r"line 31: the score is 1.2"),
        ("1,10,20,40,60,0.9,2\n", r"line 1: .* add a header"),
        ("1,10.5,20,40,60,0.9,2\n", r"line 1: the id is 10.5.* add a header"),
        ("1,2,10,20,40,60,0.9\n1,2,100,50,160,90,0.5\n", r"line 1: .* two corners"),
        ("frame,x,y,w,h,score\n1,1,2,3,4,0.5\n", r"line 1: the header must say what kind of box"),
        ("frame,cx,cy,cz,width,height,depth\n1,9,2,1,2,2,4\n", r"line 1: the header must say what kind of box"),
        (",xmin,ymin,xmax,ymax\n0,1,2,3,4\n", r"line 1: the header has no column called frame"),
        ("frame,x1,y1,x2,y2,score,conf\n1,1,2,3,4,0.5,1\n", r"line 1: 'score' and 'conf' both name the score"),
        ("frame,x1,y1,x2,y2,class\n1,1,2,3,4,a\n2,1,2,3,4,a,b\n", r"line 3: 7 columns"),
        ("frame,x1,y1,x2,y2\n1,a,b,c,4\n2,1,2,3,4\n", r"line 2: expected a row"),
        ("frame,cx,cy,w,h,angle\n1,5,5,2,4,30\n", r"line 2: the angle is 30 radians"),
        ("0 -1 Car -1 -1 -10 100 50 160 90 0.9\n", r"line 1: 11 columns, where KITTI"),
    ],
)
def test_what_could_be_misread_is_refused(file, text, message):
    with pytest.raises(ValueError, match=r"det\.txt, " + message):
        rows.read_detections(file(text))


def test_boxes_from_0_to_1_keep_their_precision(tmp_path):
    boxes = np.array([[0.123456, 0.234567, 0.145678, 0.312345]])
    rows.write_tracks(TrackTable(np.zeros(1, int), boxes, np.ones(1, int), np.ones(1)), tmp_path / "tracks.txt")
    np.testing.assert_allclose(rows.read_tracks(tmp_path / "tracks.txt").boxes, boxes, atol=1e-6)
