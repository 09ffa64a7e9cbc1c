from itertools import islice

import numpy as np
import pytest

from transmot_ros.training.simulator import KINDS, demo_scene, render, simulate


@pytest.mark.parametrize("kind", KINDS)
def test_there_is_a_picture_for_each_stamp(kind):
    scene = simulate(0, kind, seconds=1, rate=2)
    assert [(image.shape, image.dtype) for image in render(scene)] == [((*scene.size[::-1], 3), np.uint8)] * 2


def test_people_in_plain_view_keep_their_own_colours():
    scene = demo_scene()
    labels, shirts = scene.labels, {}
    for image, rows in islice(zip(render(scene), scene.rows_by_frame(labels), strict=True), 0, 9, 4):
        for person, box, visibility in zip(labels.ids[rows], labels.boxes[rows], labels.visibility[rows], strict=True):
            if visibility > 0.99:
                x, y = (box[:2] + (box[2:] - box[:2]) * [0.5, 0.45]).astype(int)
                shirts.setdefault(person, set()).add(tuple(image[y, x]))
    assert len(shirts) > 4 and all(len(colours) == 1 for colours in shirts.values())
    assert len(set.union(*shirts.values())) == len(shirts)
