"""What embeddings add to boxes, whatever encoder they come from."""

import numpy as np
import pytest
from room import RATE, Room

from transmot_ros.tracking.identity.gallery import Gallery
from transmot_ros.tracking.tracks import Stage


@pytest.mark.parametrize("width", [16, 100, 2048])
@pytest.mark.parametrize("seconds", [2, 5, 28])
def test_someone_who_returns_elsewhere_gets_their_id_back(width, seconds):
    room = Room(width)
    before = room.show(1, ann=100, bob=400)
    room.show(seconds, bob=400)
    assert room.show(0.5, ann=900, bob=400) == before


def test_a_return_is_reported_as_stage_3_and_the_track_is_no_longer_occluded():
    room = Room()
    room.show(1, ann=100)
    room.show(6)
    stages = set()
    for _ in range(8):
        room.show(1 / RATE, ann=900)
        stages.update(room.tracks.stages)
    assert Stage.OCCLUSION in stages and not len(room.tracker.occluded())


@pytest.mark.parametrize("seconds", [1, 2, 4, 20])
def test_a_stranger_where_someone_left_gets_a_new_id(seconds):
    room = Room()
    ann = room.show(2, ann=100)["ann"]
    room.show(seconds)
    assert room.show(0.5, cat=100)["cat"] != ann
    assert room.show(0.5, cat=100, ann=700)["ann"] == ann


def test_nobody_is_recognised_after_max_occlusion_or_with_the_threshold_at_zero():
    for settings in ({"max_occlusion": 4.0}, {"look_threshold": 0.0}):
        room = Room(**settings)
        before = room.show(1, ann=100)
        room.show(5)
        assert room.show(0.5, ann=900) != before


def test_someone_who_is_unrecognisable_at_first_gets_their_id_once_seen():
    room = Room()
    before = room.show(1, ann=100)
    room.show(8)
    assert room.show(0.5, embed=False, ann=900) != before
    assert room.show(0.5, ann=900) == before
    assert not len(room.tracker.occluded())


def test_a_twin_of_someone_who_left_with_their_twin_inherits_neither_id():
    room = Room()
    room.appearances["bob"] = room.appearances["cat"] = room.appearance("ann")
    before = room.show(2, ann=100, bob=400, dan=700, eve=1000)
    room.show(8, dan=700, eve=1000)
    assert room.show(2, cat=1400, dan=700, eve=1000)["cat"] not in before.values()


def test_an_appearance_does_not_cross_classes():
    room = Room()
    before = room.show(1, ["person"], ann=100)
    room.show(5)
    assert room.show(0.5, ["poster"], ann=900) != before


def test_nobody_crosses_the_frame_in_an_instant():
    room = Room()
    before = room.show(1, ann=100)
    assert room.show(0.5, ann=1800) != before


def test_an_occluder_does_not_overwrite_an_appearance():
    room = Room()
    ann = room.show(2, ann=100, bob=112)["ann"]
    own, room.appearances["ann"] = room.appearances["ann"], room.appearances["bob"]  # her box now shows him
    room.show(2, ann=100, bob=112, nearer="bob")
    room.show(8)
    room.appearances["ann"] = own
    assert room.show(0.5, ann=900)["ann"] == ann


def test_an_appearance_follows_a_lasting_change():
    room = Room()
    before = room.show(1, ann=100)
    room.appearances["ann"] = room.appearance("ann") + room.appearance("coat")
    room.show(5, ann=100)
    room.show(8)
    assert room.show(0.5, ann=900) == before


def test_someone_is_known_by_a_side_that_they_showed_long_before_they_left():
    room = Room()
    front = room.appearance("ann")
    before = room.show(2, ann=100, bob=400)
    room.appearances["ann"] = 0.5 * front + room.appearance("her back")
    room.show(20, ann=100, bob=400)
    room.show(8, bob=400)
    room.appearances["ann"] = front
    assert room.show(1, ann=900, bob=400) == before


@pytest.mark.parametrize("shared", [0, 1, 2])
def test_a_return_is_told_from_a_stranger_whatever_the_encoders_usual_distance(shared):
    room = Room()
    for name in ("ann", "bob", "cat", "dan"):
        room.appearances[name] = room.appearance(name) + shared * room.appearance("what all have in common")
    before = room.show(3, ann=100, bob=400, cat=700)
    room.show(8, bob=400, cat=700)
    room.appearances["ann"] = room.appearance("ann") + 0.3 * room.appearance("another side")
    assert room.show(2, dan=100, bob=400, cat=700)["dan"] not in before.values()
    assert room.show(2, dan=100, bob=400, cat=700, ann=1000)["ann"] == before["ann"]


def test_among_hundreds_of_lost_tracks_few_strangers_are_taken_for_one():
    room = Room(width=12)
    ids = set()
    for group in range(30):
        ids |= set(room.show(0.6, **{f"{group}/{n}": 100 * n + 2000 * group for n in range(10)}).values())
    assert len(ids) > 0.95 * 300


def test_people_in_uniform_are_never_merged():
    room = Room()
    room.appearances = {f"p{number}": room.appearance("uniform") for number in range(12)}
    ids = set()
    for first in range(0, 12, 2):
        ids |= set(room.show(2, **{f"p{first}": 100 + 200 * first, f"p{first + 1}": 300 + 200 * first}).values())
        room.show(7)
    assert len(ids) == 12


def test_tracks_outlive_a_change_of_embedding_width():
    room = Room()
    before = room.show(1, ann=100, bob=400)
    room.width, room.appearances = 20, {}
    assert room.show(1, ann=100, bob=400) == before
    room.show(5)
    assert room.show(0.5, ann=900, bob=1200) == before


def record_requests(monkeypatch, budget=None):
    """A list that gains the rows embedded in each frame from now on. `budget` limits them, as for an image."""
    asked, usual = [], Gallery.embed

    def counting(self, frame, links, embed, unlimited):
        usual(self, frame, links, lambda rows: asked.append(rows) or embed(rows), budget or unlimited)

    monkeypatch.setattr(Gallery, "embed", counting)
    return asked


def test_a_crowd_is_embedded_within_the_budget_and_nobody_is_starved(monkeypatch):
    room = Room()
    asked = record_requests(monkeypatch, budget=4)
    room.show(3, **{f"p{number}": 100 * number for number in range(30)})
    assert max(map(len, asked)) == 4
    assert len(asked[-1]) == 2  # Once all is routine, half of the budget is spared.
    assert set(np.concatenate(asked[-2 * RATE :])) == set(range(30))


def test_boxes_that_show_nothing_do_not_use_up_the_budget(monkeypatch):
    room = Room()
    record_requests(monkeypatch, budget=2)
    specks = {f"p{number}": 100 * number for number in range(5)}
    room.appearances = dict.fromkeys(specks, np.full(room.width, np.nan))
    before = room.show(3, **specks, ann=700)
    room.show(5, **specks)
    assert room.show(1, **specks, ann=1500) == before


def test_a_still_scene_is_not_embedded_in_every_frame(monkeypatch):
    room = Room()
    room.show(3, ann=100)
    asked = record_requests(monkeypatch)
    room.show(2, ann=100)
    assert 5 <= len(asked) <= 10
