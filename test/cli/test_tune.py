import json
import re

from transmot_ros.formats.motchallenge import write_sequence
from transmot_ros.training.simulator import simulate


def test_the_written_file_gives_the_best_trials_score(transmot, tmp_path):
    scene, tuned = tmp_path / "scene", tmp_path / "tuned.yaml"
    write_sequence(simulate(4, "walkers", seconds=4, rate=10), scene)
    printed = transmot("tune", scene, "--out", tuned, "--trials", 5, "--set", "birth_threshold=0.95").out
    scores = list(map(float, re.findall(r"HOTA=([\d.]+)", printed)))
    assert scores[-1] > scores[0] + 5

    transmot("track", scene, "--out", tmp_path / "out", "--params", tuned)
    measured = json.loads(transmot("eval", scene, tmp_path / "out", "--json").out)["combined"]["hota"]
    assert abs(measured - scores[-1]) < 0.1
    assert "exists" in transmot("tune", scene, "--out", tuned, status=1).err
