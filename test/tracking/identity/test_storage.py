import copy
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from crossing import crossing
from room import Room
from safetensors.numpy import load_file, save_file

from transmot_ros import Tracker
from transmot_ros.tracking.identity.storage import HEADER_KEY

PICTURE = np.random.default_rng(0).integers(256, size=(300, 400, 3), dtype=np.uint8)


@pytest.fixture
def saved(tmp_path):
    """A file with ann, who is pinned, and bob."""
    room = Room()
    room.tracker.pin(room.show(2, ["person", "person"], ann=100, bob=400)["ann"])
    room.tracker.save_identities(tmp_path / "people")
    return tmp_path / "people"


@pytest.mark.parametrize("version", ["now", "format_1"])
def test_another_tracker_knows_the_saved_people_and_gives_strangers_new_ids(saved, version):
    room = Room()
    room.show(1, ann=100, bob=400)  # This draws the same two appearances.
    room.tracker = Tracker()
    room.tracker.load_identities(saved if version == "now" else Path(__file__).parent / f"{version}.identities")
    assert room.tracker.pinned == {1} and room.tracker.occluded().classes.tolist() == ["person", "person"]
    assert room.show(1, ["person"] * 3, cat=100, bob=700, ann=1900) == {"ann": 1, "bob": 2, "cat": 3}


@pytest.mark.parametrize("frames", [0, 5])
def test_a_tracker_without_appearances_is_saved_and_loaded_too(tmp_path, frames):
    first, second = Tracker(), Tracker(encoder="appearance")
    for _ in range(frames):
        first.update([[10, 10, 60, 150]], classes=[4])
    first.save_identities(tmp_path / "none")
    second.load_identities(tmp_path / "none")
    assert second.update([[10, 10, 60, 150]], classes=[4], image=PICTURE).ids.tolist() == [1 + bool(frames)]


def test_a_file_from_another_encoder_is_refused_by_name(tmp_path):
    first, second = Tracker(), Tracker(encoder="appearance")
    for tracker in (first, second) * 5:
        tracker.update([[10, 10, 60, 150]], image=PICTURE)
    first.save_identities(tmp_path / "drawn")
    with pytest.raises(ValueError, match=r"from the encoder appearance-drawn \(.* has the encoder appearance \("):
        second.load_identities(tmp_path / "drawn")
    assert second.update([[10, 10, 60, 150]]).ids.tolist() == [1]
    first.load_identities(tmp_path / "drawn")
    with pytest.raises(ValueError, match="from the encoder appearance-drawn"):
        first.update([[10, 10, 60, 150]], embeddings=np.ones((1, 64)))


def test_embeddings_of_another_width_do_not_erase_loaded_identities(saved):
    tracker = Tracker()
    tracker.load_identities(saved)
    with pytest.raises(ValueError, match="have 48 numbers from the caller's own embeddings"):
        tracker.update([[10, 10, 60, 150]], embeddings=np.ones((1, 20)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "format version 2: upgrade"),
        ({"classes": ["person"]}, "its classes are not"),
        ({"ids": np.array([1, 1])}, "not distinct"),
        ({"last_id": np.array([1])}, "not distinct"),
        ({"galleries": np.zeros((2, 3, 48), np.float32)}, "its galleries are not"),
        ({"galleries": np.zeros((2, 6, 48))}, "its galleries are not"),
        ({"boxes": np.zeros((2, 2))}, "boxes"),
        ({"unseen": np.array([0, np.nan])}, "its unseen are not"),
    ],
)
def test_a_file_that_is_wrong_is_refused_with_the_cause(saved, change, message):
    arrays = load_file(saved)
    header = {"format_version": 1, "encoder": "the caller's own embeddings", "classes": [1, 1]}
    arrays |= {name: value for name, value in change.items() if name in arrays}
    header |= {name: value for name, value in change.items() if name in header}
    save_file(arrays, saved, {HEADER_KEY: json.dumps(header)})
    with pytest.raises(ValueError, match=message):
        Tracker().load_identities(saved)


def test_a_cut_file_is_refused_and_nothing_changes(saved):
    room, whole = Room(), saved.read_bytes()
    before = room.show(1, cat=100)
    for length in (0, 7, 100, len(whole) - 1):
        saved.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="damaged"):
            room.tracker.load_identities(saved)
    assert room.show(0.1, cat=100) == before


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda tracker: pickle.loads(pickle.dumps(tracker))])
@pytest.mark.parametrize("with_images", [False, True])
def test_a_copy_goes_on_with_the_same_tracks(duplicate, with_images):
    def run(tracker, frames):
        for stamp, boxes, scores, classes, embeddings in frames:
            given = {"image": PICTURE} if with_images else {"embeddings": embeddings}
            tracks = tracker.update(boxes, scores, np.array(classes, str), stamp=stamp, **given)
            yield {name: column.tolist() for name, column in vars(tracks).items()}, tracker.events

    tracker, frames = Tracker(), list(crossing())
    half = len(frames) // 2
    tracker.pin(list(run(tracker, frames[:half]))[-1][0]["ids"][0])
    other = duplicate(tracker)
    assert list(run(tracker, frames[half:])) == list(run(other, frames[half:]))
