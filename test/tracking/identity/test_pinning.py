import numpy as np
import pytest
from room import RATE, Room

from transmot_ros.tracking.identity.gallery import Gallery


def pinned_ann(**settings):
    room = Room(**settings)
    ann = room.show(2, ann=100)["ann"]
    room.tracker.pin(ann)
    return room, ann


def test_a_pinned_track_outlives_max_occlusion_until_it_is_unpinned():
    room, ann = pinned_ann(max_occlusion=2)
    room.now += 3600
    room.show(5)
    assert room.show(1, ann=900) == {"ann": ann}
    room.show(5)
    room.tracker.unpin(ann)
    room.show(1)
    assert room.events[-1] == ("ended", ann, None) and not room.tracker.pinned


@pytest.mark.parametrize("gap", [0, 0.2, 1, 4, 40])
def test_a_stranger_who_takes_the_targets_very_place_never_gets_its_id(gap):
    room, ann = pinned_ann()
    if gap:
        room.show(gap)
    for _ in range(3 * RATE):
        room.now += 1 / RATE
        tracks = room.tracker.update([[100, 100, 160, 280]], stamp=room.now, embeddings=[room.appearance("cat")])
        assert ann not in tracks.ids[tracks.detection_index >= 0]
    assert (tracks.detection_index == 0).any()
    assert room.show(1, cat=100, ann=500)["ann"] == ann


def test_without_appearance_a_pinned_track_is_not_guessed_from_its_place():
    room = Room()
    ann = room.show(2, embed=False, ann=100)["ann"]
    room.tracker.pin(ann)
    room.show(4)
    assert room.show(1, embed=False, cat=100)["cat"] != ann


def test_a_target_that_returns_unrecognisable_gets_its_id_however_late_it_is_seen():
    room, ann = pinned_ann()
    room.show(8)
    other = room.show(20, embed=False, ann=900)["ann"]
    assert room.show(1, ann=900) == {"ann": ann}
    assert ("merged", other, ann) in room.events


def test_an_older_track_is_merged_into_a_pinned_one():
    room = Room()
    old = room.show(2, ann=100)["ann"]
    room.show(8)
    young = room.show(0.5, embed=False, ann=900)["ann"]
    room.tracker.pin(young)
    assert room.show(1, ann=900) == {"ann": young}
    assert room.events[-1] == ("merged", old, young)


def test_a_pinned_track_gets_the_only_crop_in_a_crowd(monkeypatch):
    room, crowd = Room(), {f"p{number}": 100 * number for number in range(20)}
    room.tracker.pin(room.show(1, **crowd)["p7"])
    asked, usual = [], Gallery.embed

    def one_crop(self, frame, links, embed, _):
        usual(self, frame, links, lambda rows: asked.extend(rows) or embed(rows), 1)

    monkeypatch.setattr(Gallery, "embed", one_crop)
    room.show(1, **crowd)
    assert asked == [7] * RATE


def test_a_reset_keeps_pinned_tracks_only_on_request():
    room, ann = pinned_ann()
    bob = room.show(1, ann=100, bob=400)["bob"]
    room.tracker.reset(keep_pinned=True)
    assert room.tracker.events == (("ended", bob, None), ("lost", ann, None))
    assert room.show(1, ann=900) == {"ann": ann}
    room.tracker.reset()
    assert room.tracker.events == (("ended", ann, None),) and not room.tracker.pinned


@pytest.mark.parametrize("track_id", [0, 2, -1, np.int64(99), 2**64 - 1])
def test_an_unknown_id_cannot_be_pinned(track_id):
    room, ann = pinned_ann()
    with pytest.raises(ValueError, match=f"no track {track_id}"):
        room.tracker.pin(track_id)
    assert room.tracker.pinned == {ann}
