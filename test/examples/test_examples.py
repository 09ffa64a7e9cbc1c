import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def example(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr("sys.argv", [name, *map(str, arguments)])
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
        return dict(line.split(": ", 1) for line in capsys.readouterr().out.splitlines())

    return run


def test_supervision_counts_each_person_once_at_a_line_and_in_a_zone(example):
    pytest.importorskip("supervision")
    assert example("count.py") == {"to the right": "2", "to the left": "1", "through the zone": "2"}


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
