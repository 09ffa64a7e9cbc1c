import itertools

import cv2
import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from transmot_ros.cli import main
from transmot_ros.formats.motchallenge import read_sequence, write_sequence
from transmot_ros.formats.sequence import DetectionTable, LabelTable, Sequence
from transmot_ros.training.appearance import batches, trainer
from transmot_ros.training.appearance.footage import Footage
from transmot_ros.training.appearance.loss import pair_loss
from transmot_ros.vision.appearance import Appearance

COLOURS = {1: (200, 40, 40), 2: (40, 40, 200), 3: (40, 200, 40)}


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(batches, "SCENES", 2)


@pytest.fixture
def clip(tmp_path):
    """Three coloured blocks, of which the third is labelled as hidden."""
    frames, ids = np.repeat(np.arange(6), 3), np.tile([1, 2, 3], 6)
    boxes = np.column_stack([50 * ids - 40 + frames, np.full(18, 10), 50 * ids - 10 + frames, np.full(18, 90)])
    detections = DetectionTable(frames, boxes, np.ones(18), np.full(18, -1))
    labels = LabelTable(frames, boxes, ids, np.ones(18, bool), np.where(ids == 3, 0.2, 1))
    folder = tmp_path / "clip"
    write_sequence(Sequence("clip", np.arange(6) / 5, (160, 100), detections, labels), folder)
    (folder / "img1").mkdir()
    for frame in range(6):
        image = np.full((100, 160, 3), 90, np.uint8)
        for identity, (x1, y1, x2, y2) in zip(ids[frames == frame], boxes[frames == frame], strict=True):
            image[y1:y2, x1:x2] = COLOURS[identity]
        cv2.imwrite(str(folder / f"img1/{frame + 1:06}.png"), image)
    return folder


def test_footage_holds_each_visible_identity(clip):
    subjects = Footage.cut(read_sequence(clip)).subjects
    assert [{tuple(view[60, 36]) for view in each.views} for each in subjects] == [{COLOURS[1]}, {COLOURS[2]}]


def test_a_batch_depends_on_the_seed_and_the_step_alone(clip):
    footage = [Footage.cut(read_sequence(clip))]
    source = batches.Batches(footage, seed=3)
    first, second = source[0], source[1]
    assert (batches.Batches(footage, seed=3)[1] == second).all()
    assert (first != second).any() and (batches.Batches(footage, seed=4)[1] != second).any()


def test_the_loss_is_low_only_when_twins_are_alike():
    assert pair_loss(torch.eye(4).repeat_interleave(2, 0)) < 0.01
    assert pair_loss(torch.eye(4).repeat(2, 1)) > 10


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "CHECKPOINT_EVERY", 2)
    whole, parts = tmp_path / "whole.safetensors", tmp_path / "parts.safetensors"
    run = {"steps": 4, "seed": 1, "licence": "none"}
    list(trainer.train([], whole, **run))
    list(itertools.islice(trainer.train([], parts, **run), 3))
    assert not parts.exists()
    with pytest.raises(ValueError, match="another run"):
        next(trainer.train([], parts, **run | {"seed": 2}))
    assert [done for done, _ in trainer.train([], parts, **run)] == [3, 4]
    np.testing.assert_equal(load_file(parts), load_file(whole))
    assert not list(tmp_path.glob("*.checkpoint"))


def test_the_command_writes_an_encoder_that_loads(clip, tmp_path, capsys):
    out = tmp_path / "mine.safetensors"
    with pytest.raises(SystemExit, match="0"):
        main(["train-encoder", str(clip), "--out", str(out), "--steps", "2", "--licence", "MIT"])
    assert "2 filmed identities" in capsys.readouterr().out
    assert Appearance(out).weights.licence == "MIT"


def test_a_finished_encoder_is_never_overwritten(tmp_path, capsys):
    out = tmp_path / "mine.safetensors"
    out.write_bytes(b"hours of training")
    with pytest.raises(SystemExit, match="1"):
        main(["train-encoder", "--out", str(out), "--steps", "2"])
    assert "exists" in capsys.readouterr().err
    assert out.read_bytes() == b"hours of training"


def test_a_mistyped_name_to_leave_out_is_refused(clip, tmp_path, capsys):
    with pytest.raises(SystemExit, match="1"):
        main(["train-encoder", str(clip), "--out", str(tmp_path / "a.safetensors"), "--leave-out", "clap"])
    assert "no sequence clap" in capsys.readouterr().err
