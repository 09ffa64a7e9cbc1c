from dataclasses import replace

import numpy as np

from transmot_ros.tracking.tracks import Tracks
from transmot_ros.vision.drawing import OCCLUDED_SECONDS, Painter, blank_canvas, colour_of

CANVAS = blank_canvas((200, 120))


def one(box, track_id=7, name="person", unseen=0.0):
    zero = np.zeros(1)
    return Tracks(
        ids=np.array([track_id]),
        boxes=np.array([box], float),
        scores=zero,
        classes=np.array([name]),
        velocities=np.zeros((1, 2)),
        detection_index=zero,
        stages=zero,
        ages=zero,
        unseen=zero + unseen,
        confidences=zero,
        angles=zero,
    )


def painted(picture):
    return (picture != CANVAS).any(axis=2)


def test_a_box_is_drawn_in_its_colour_on_a_copy():
    canvas = CANVAS.copy()
    picture = Painter().draw(canvas, one([20, 40, 60, 100]), None, 0.0)
    assert (picture[40:100, 60] == colour_of(7)).all()
    assert not painted(picture)[45:95, 25:55].any() and not painted(canvas).any()


def test_a_trail_follows_the_feet_and_is_forgotten_with_time_or_a_jump_back():
    for later in (12.0, 3.0):
        painter = Painter()
        painter.draw(CANVAS, one([10, 40, 30, 100]), None, 10.0)
        assert painted(painter.draw(CANVAS, one([150, 40, 170, 100]), None, 10.5))[100, 20:150].all()
        assert not painted(painter.draw(CANVAS, one([150, 40, 170, 100]), None, later))[:, :140].any()


def test_an_occluded_track_is_dashed_until_it_has_been_unseen_for_long():
    def bottom_edge(unseen):
        picture = Painter().draw(CANVAS, one([150, 40, 170, 100]), one([20, 40, 120, 100], 8, unseen=unseen), 0.0)
        return painted(picture)[100, 20:120].mean()

    assert 0.4 < bottom_edge(1.0) < 0.8
    assert bottom_edge(OCCLUDED_SECONDS + 1) == 0


def test_boxes_far_outside_the_image_and_any_class_name_are_harmless():
    for box in [-1e30, -1e30, 1e30, 1e30], [-500, 10, -400, 50], [1e9, 1e9, 2e9, 2e9]:
        picture = Painter().draw(CANVAS, one(box, name="人\0" * 500), one(box, 8), 0.0)
        assert not painted(picture)[30:].any()


def test_a_box_is_turned_about_its_centre_with_the_clock():
    bar = replace(one([50, 55, 150, 65]), angles=np.array([np.pi / 6]))
    for picture in Painter().draw(CANVAS, bar, None, 0.0), Painter().draw(CANVAS, one([-9, -9, -5, -5]), bar, 0.0):
        assert painted(picture)[80:92, 135:148].any() and not painted(picture)[30:66, 135:].any()
