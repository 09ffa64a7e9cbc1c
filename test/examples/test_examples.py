import re
import runpy
from ast import literal_eval
from itertools import islice
from pathlib import Path

import pytest

from transmot_ros.formats.frames import describe_images, read_frames
from transmot_ros.formats.motchallenge import read_sequence
from transmot_ros.formats.video import write_video

ROOT = Path(__file__).parents[2]
FOOTAGE = ROOT.parent / "shared/data/train/mot15-video/TUD-Campus"


@pytest.fixture
def example(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr("sys.argv", [name, *map(str, arguments)])
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
        return dict(line.split(": ", 1) for line in capsys.readouterr().out.splitlines())

    return run


def test_supervision_detections_keep_their_ids_as_they_cross(example):
    pytest.importorskip("supervision")
    before, _, after = map(literal_eval, example("with_supervision.py").values())
    assert before == after and sorted(after.values()) == ["dog", "person"]


@pytest.mark.skipif(not FOOTAGE.exists(), reason="needs real footage in ../shared")
def test_a_real_detector_tracks_the_people_in_a_clip(example, tmp_path):
    pytest.importorskip("transformers")
    pytest.importorskip("timm")
    with write_video(tmp_path / "clip.mp4", 25) as write:
        for image in islice(read_frames(read_sequence(FOOTAGE)), 4):
            write(image)
    counts = example("detect_and_track.py", tmp_path / "clip.mp4", tmp_path / "tracked.mp4")
    assert 4 <= int(counts["person"]) <= 20  # six are labelled, and more sit behind the window
    assert describe_images(tmp_path / "tracked.mp4") == (4, (640, 480), 25)


def test_the_code_on_the_python_page_runs(capsys):
    pytest.importorskip("trackeval")
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.DOTALL)
    exec("\n".join(blocks), {})
    out = capsys.readouterr().out
    assert "[1 2]" in out and "HOTA=" in out


def test_the_animation_is_a_small_gif(example, tmp_path):
    image = pytest.importorskip("PIL.Image")
    example("animate.py", tmp_path / "demo.gif", "--seconds", 0.5)
    with image.open(tmp_path / "demo.gif") as animation:
        assert (animation.n_frames, animation.size) == (5, (640, 360))
