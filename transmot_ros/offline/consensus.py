"""One set of tracks from the ids that several passes gave to the same detections."""

import numpy as np

from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.assignment import assign

MEMORY_SECONDS = 1.0  # Estimate: a track remembers each pass's ids for longer than a crossing takes.
MIN_SHARE = 0.2  # Estimate: a track goes on where more than this share of the passes say that it does.
HELD = 3  # Budget: the ids that a track remembers of each pass, and the tracks that are remembered for each id.


def agree(frames: np.ndarray, ids: np.ndarray, period: float) -> np.ndarray:
    """A track for each detection, from its frame (R,), which rises, and its id in each pass (R, passes), or 0."""
    ends = np.append(np.flatnonzero(np.diff(frames)) + 1, len(frames))
    return _agree(ends, ids, int(ids.max(initial=0)), np.exp(-period / MEMORY_SECONDS))


@kernel
def _agree(ends: np.ndarray, ids: np.ndarray, last_id: int, fading: float) -> np.ndarray:
    """In each frame, detections go to the tracks whose latest detections had the same ids in the most passes."""
    rows, passes = ids.shape
    held_ids, votes = np.zeros((rows + 1, passes, HELD), np.int32), np.zeros((rows + 1, passes, HELD), np.float32)
    weights, holders = np.zeros(rows + 1), np.zeros((last_id + 1, HELD), np.int64)
    tracks, count, start = np.zeros(rows, np.int64), 0, 0
    for end in ends:
        pairs, named = _candidates(ids[start:end], holders)
        margins = np.full(len(pairs), -MIN_SHARE)
        for pair, (place, row) in enumerate(pairs):
            track = named[place]
            for column, track_id in enumerate(ids[start + row]):
                for slot in range(HELD):
                    if track_id and held_ids[track, column, slot] == track_id:
                        margins[pair] += votes[track, column, slot] / weights[track] / passes
        for pair, is_chosen in enumerate(assign(pairs, margins)):
            if is_chosen:
                tracks[start + pairs[pair, 1]] = named[pairs[pair, 0]]
        for row in range(start, end):
            if not tracks[row]:
                tracks[row] = count = count + 1
            track = tracks[row]
            weights[track] = weights[track] * fading + 1
            for column, track_id in enumerate(ids[row]):
                _vote(held_ids[track, column], votes[track, column], track_id, fading)
                _put_first(holders[track_id], track if track_id else 0)
        start = end
    return tracks


@kernel
def _candidates(ids: np.ndarray, holders: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a track that lately held one of a detection's ids, and that detection; and the track at each place."""
    pairs, named = np.empty((ids.size * HELD, 2), np.int64), np.empty(ids.size * HELD, np.int64)
    places, count = {0: -1}, 0  # Track 0 is none.
    for row in range(len(ids)):
        first = count
        for track_id in ids[row]:
            for slot in range(HELD):
                track = holders[track_id, slot]
                if track not in places:
                    place = len(places) - 1
                    named[place], places[track] = track, place
                is_new = track != 0
                for pair in range(first, count):
                    is_new &= pairs[pair, 0] != places[track]
                if is_new:
                    pairs[count, 0], pairs[count, 1] = places[track], row
                    count += 1
    return pairs[:count], named


@kernel
def _vote(held_ids: np.ndarray, votes: np.ndarray, track_id: int, fading: float) -> None:
    """An id that is not yet held takes the weakest one's place."""
    slot = int(votes.argmin())
    for other in range(HELD):
        votes[other] *= fading
        if held_ids[other] == track_id:
            slot = other
    if track_id:
        held_ids[slot], votes[slot] = track_id, 1 + votes[slot] * (held_ids[slot] == track_id)


@kernel
def _put_first(holders: np.ndarray, track: int) -> None:
    moved = track
    for slot in range(HELD):
        moved, holders[slot] = holders[slot], moved
        if moved == track:
            break
