import numpy as np
import pytest

from transmot_ros.geometry.neighbours import neighbours


def scatter(rng, count):
    corners = rng.uniform(-500, 1500, (count, 2))
    margins = rng.choice([-1.0, 0.0, 0.0, 30.0], count)
    return np.column_stack([corners, corners + np.exp(rng.uniform(1, 6, (count, 2))), margins])


@pytest.mark.parametrize(("count", "others_count"), [(0, 5), (5, 0), (1, 1), (40, 40), (300, 900)])
def test_the_grid_finds_what_all_pairs_would(count, others_count):
    rng = np.random.default_rng(count)
    boxes, others = scatter(rng, count), scatter(rng, others_count)
    expected = []
    for row, (*box, margin) in enumerate(boxes):
        touching = (others[:, :2] < np.add(box[2:], margin)) & (others[:, 2:4] > np.subtract(box[:2], margin))
        found = np.flatnonzero(touching.all(axis=1) & (others[:, 4] >= 0) & (margin >= 0))
        nearest = found[np.square(others[found, :4] - box).sum(axis=1).argsort()]
        expected += [[row, other] for other in nearest[:4]]
    assert neighbours(boxes, others, 4).tolist() == expected


def test_a_heap_of_equal_boxes_gives_a_bounded_list():
    heap = np.tile([0.0, 0.0, 10.0, 10.0, 0.0], (500, 1))
    assert len(neighbours(heap, heap, 3)) == 1500


def test_in_a_pile_of_thousands_each_box_still_finds_itself_first():
    corners = np.random.default_rng(0).uniform(0, 100, (3000, 2))
    pile = np.column_stack([corners, corners + 400, np.zeros(3000)])
    assert neighbours(pile, pile, 1).tolist() == [[row, row] for row in range(3000)]
