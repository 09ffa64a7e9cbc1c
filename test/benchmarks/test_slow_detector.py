import pytest

from benchmarks.slow_detector import between_detections
from transmot_ros.formats.results import tabulate
from transmot_ros.formats.scoring import score
from transmot_ros.training.simulator import demo_scene


@pytest.mark.parametrize("late", [False, True])
def test_predicting_beats_holding_the_last_box(late):
    scene = demo_scene()
    held, predicted = (
        score([(scene, tabulate(between_detections(scene, 5, late=late, predict=predict)))])
        for predict in (False, True)
    )
    assert predicted.det_a > held.det_a + 3
