"""What happened to the tracks in a frame."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from transmot_ros.runtime.kernels import kernel

Events = np.ndarray  # (E, 3): an `EventKind`, the track's id, and for a merge the id that it became


class EventKind(IntEnum):
    """Only tracks with an id have events."""

    BORN = 1  # it got its id
    LOST = 2  # it is no longer reported, but still remembered
    RECOVERED = 3  # it is reported again
    MERGED = 4  # it turned out to be an older track, and its own id is over
    ENDED = 5  # it is forgotten


class Event(NamedTuple):
    """One thing that happened to a track."""

    kind: str  # born, lost, recovered, merged or ended
    id: int
    into: int | None = None  # after a merge, the id that the track goes on with


_NAMES = {kind.value: kind.name.lower() for kind in EventKind}


def read_events(events: Events) -> tuple[Event, ...]:
    if not len(events):
        return ()
    return tuple(Event(_NAMES[kind], track_id, into or None) for kind, track_id, into in events.tolist())


@kernel
def add_event(events: Events, count: int, event: int, track_id: int, other_id: int) -> int:
    """Write a row after the first `count`, unless the track is tentative. Returns the new count."""
    if not track_id:
        return count
    events[count, 0], events[count, 1], events[count, 2] = event, track_id, other_id
    return count + 1
