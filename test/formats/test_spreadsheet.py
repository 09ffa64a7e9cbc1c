import csv

import numpy as np

from transmot_ros.formats import rows, spreadsheet
from transmot_ros.formats.sequence import TrackTable


def test_a_class_name_stays_text_in_a_spreadsheet_and_reads_back(tmp_path):
    names = ["=1+1", "+x", "-x", "@SUM(A1)", "a;=1", "'=1", 'say "hi", twice', "人", "t-shirt"]
    index, path = np.arange(len(names)), tmp_path / "tracks.csv"
    boxes = np.tile([1.0, 2, 30, 40], (len(names), 1))
    tracks = TrackTable(index, boxes, index, index / 10, np.array(names), index * 0.0, boxes[:, :2], index > 0)
    spreadsheet.write_tracks(tracks, index / 10, path)
    for delimiter in ",;":
        with path.open(encoding="utf-8") as file:
            cells = [cell for row in csv.reader(file, delimiter=delimiter) for cell in row]
        assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]
    assert rows.read_tracks(path).classes.tolist() == names
