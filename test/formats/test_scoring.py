from dataclasses import replace

import numpy as np
import pytest

from transmot_ros import Tracker
from transmot_ros.formats import rows
from transmot_ros.formats.motchallenge import read_sequence
from transmot_ros.formats.results import track_sequence
from transmot_ros.formats.sequence import TrackTable, select
from transmot_ros.training.simulator import simulate

trackeval = pytest.importorskip("trackeval")
from transmot_ros.formats.scoring import score, switches  # noqa: E402


def crowded_sequence(folder, results, seed):
    """Overlapping labels of every kind, and noisy results with switches, misses and empty frames."""
    random = np.random.default_rng(seed)
    kinds = [(1, 1)] * 5 + [(0, 1), (0, 7), (0, 8), (0, 3), (0, 9)]
    corners, labels, tracks = random.uniform(0, 40, (len(kinds), 2)), [], []
    for frame in [*range(1, 15), *range(18, 30)]:
        corners += random.normal(0, 2, corners.shape)
        for number, ((x, y), (flag, kind)) in enumerate(zip(corners, kinds, strict=True)):
            if frame != 5:
                labels.append(f"{frame},{number},{x:.2f},{y:.2f},40,60,{flag},{kind},1\n")
            if random.random() < 0.8 and frame != 9:
                left, top = random.normal((x, y), 4)
                tracks.append(
                    f"{frame},{number + 100 * (random.random() < 0.1)},{left:.2f},{top:.2f},40,60,1,-1,-1,-1\n"
                )
    for path, lines in {
        folder / "gt/gt.txt": labels,
        folder / "det/det.txt": tracks,
        folder / "seqinfo.ini": ["[Sequence]\nframeRate=10\nseqLength=32\n"],
        results / f"{folder.name}.txt": tracks,
    }.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(lines))
    return read_sequence(folder), rows.read_tracks(results / f"{folder.name}.txt")


def test_scores_equal_trackeval_reading_the_files_itself(tmp_path):
    names = ["a", "b", "c"]
    ours = score(crowded_sequence(tmp_path / name, tmp_path / "out", seed) for seed, name in enumerate(names))

    files = {"GT_FOLDER": str(tmp_path), "TRACKERS_FOLDER": str(tmp_path), "TRACKERS_TO_EVAL": ["out"]}
    layout = {"TRACKER_SUB_FOLDER": "", "SKIP_SPLIT_FOL": True, "SEQ_INFO": dict.fromkeys(names)}
    dataset = trackeval.datasets.MotChallenge2DBox(files | layout)
    data = {n: dataset.get_preprocessed_seq_data(dataset.get_raw_seq_data("out", n), "pedestrian") for n in names}
    theirs = {}
    for metric in trackeval.metrics.HOTA(), trackeval.metrics.CLEAR(), trackeval.metrics.Identity():
        theirs |= metric.combine_sequences({name: metric.eval_sequence(data[name]) for name in names})

    expected = [100 * np.mean(theirs[name]) for name in ("HOTA", "DetA", "AssA", "MOTA", "IDF1")]
    assert [ours.hota, ours.det_a, ours.ass_a, ours.mota, ours.idf1] == pytest.approx(expected, abs=1e-9)
    assert ours.switches == theirs["IDSW"] > 0


def test_the_labels_score_100_and_nothing_scores_0(tmp_path):
    sequence, _ = crowded_sequence(tmp_path / "a", tmp_path, 0)
    labels = sequence.labels
    perfect = TrackTable(labels.frames, labels.boxes, labels.ids, labels.visibility)
    assert str(score([(sequence, perfect)])) == "HOTA=100.00 DetA=100.00 AssA=100.00 MOTA=100.00 IDF1=100.00 IDSW=0"
    assert score([(sequence, select(perfect, slice(0)))]).hota == 0
    with pytest.raises(ValueError, match="a has no labels"):
        score([(replace(sequence, labels=None), perfect)])


def test_as_many_switches_are_listed_as_trackeval_counts():
    scene = simulate(3, "dancers", rate=10)
    tracks = track_sequence(Tracker(association="iou"), scene)
    assert len(list(switches(tracks, scene.labels))) == score([(scene, tracks)]).switches > 5
