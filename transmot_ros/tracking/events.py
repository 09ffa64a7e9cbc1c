"""What happened to the tracks in a frame."""

from enum import IntEnum

import numpy as np

from transmot_ros.runtime.kernels import kernel

Events = np.ndarray  # (E, 3): an `Event`, the track's id, and for a merge the id that it became


class Event(IntEnum):
    """Only tracks with an id have events."""

    BORN = 1  # it got its id
    LOST = 2  # it is no longer reported, but still remembered
    RECOVERED = 3  # it is reported again
    MERGED = 4  # it turned out to be an older track, and its own id is over
    ENDED = 5  # it is forgotten


@kernel
def add_event(events: Events, count: int, event: int, track_id: int, other_id: int) -> int:
    """Write a row after the first `count`, unless the track is tentative. Returns the new count."""
    if not track_id:
        return count
    events[count, 0], events[count, 1], events[count, 2] = event, track_id, other_id
    return count + 1
