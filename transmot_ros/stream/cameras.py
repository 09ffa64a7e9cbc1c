"""Follows one camera, by its frame_id, when several publish on the same topic."""

from collections.abc import Callable
from enum import Enum, auto

from transmot_ros.stream.header import SECOND

# These were chosen by judgement. Another frame_id takes over once the followed one has been silent for:
_MIN_MESSAGES = 3  # this many of the other's messages, since two cameras' messages need not strictly alternate;
_MIN_GAPS = 1.5  # this many of its own usual gaps, since it may be the slower camera;
_MIN_SILENCE = SECOND  # and this long, if two cameras are known to be there and may send in bursts.
_MAX_MESSAGES = 100  # This many of the other's messages are enough in any case, since its stamp may be stuck.
_MAX_CAMERAS = 10  # This many new frame_ids in a row are no cameras: the detector numbers its frames there.


class Source(Enum):
    """Which camera a message is from."""

    FOLLOWED = auto()
    OTHER = auto()  # The message must not be tracked.
    NEW = auto()  # This camera is followed from now on, so the old one's tracks must be forgotten.


class CameraSelector:
    """Follows the first frame_id until that falls silent and another goes on."""

    def __init__(self, warn: Callable[[str], object]) -> None:
        self._warn = warn
        self._followed: str | None = None
        self._latest = ""
        self._seen: set[str] = set()
        self._others: dict[str, tuple[int, int]] = {}  # each one's first time and count, since the followed one's last
        self._several = False  # whether frame_ids have alternated
        self._numbered = False  # whether frame_id changes with every frame, and so says nothing about the camera

    def is_other(self, frame_id: str) -> bool:
        """Whether `frame_id`, such as an image's, is known to be that of a second camera."""
        return self._several and frame_id != self._followed and frame_id in self._seen

    def select(self, frame_id: str, time: int, usual_gap: int) -> Source:
        """Take in a message. `time` is its own, and `usual_gap` is the followed camera's, both in nanoseconds."""
        if self._numbered:
            return Source.FOLLOWED
        self._note(frame_id)
        if self._followed in (None, frame_id):
            self._followed = frame_id
            self._others.clear()
            return Source.FOLLOWED

        since, count = self._others.get(frame_id, (time, 0))
        count += 1
        self._others[frame_id] = since, count
        if len(self._others) >= _MAX_CAMERAS:
            self._numbered, self._several = True, False
            self._warn("The detections' frame_id changes with every frame. They are taken to be from one camera.")
            return Source.FOLLOWED
        silence = max(_MIN_GAPS * usual_gap, _MIN_SILENCE if self._several else 0)
        if count < _MAX_MESSAGES and (count < _MIN_MESSAGES or time - since < silence):
            return Source.OTHER
        self._warn(f"The detections' frame_id changed from {self._followed!r} to {frame_id!r}. Tracks start afresh.")
        self._followed = frame_id
        self._others.clear()
        return Source.NEW

    def _note(self, frame_id: str) -> None:
        """A frame_id that comes back after another is what tells two cameras from one that was renamed."""
        if frame_id != self._latest and frame_id in self._seen and not self._several:
            self._several = True
            self._warn(
                f"Two cameras publish on one topic, with frame_id {frame_id!r} and {self._latest!r}. "
                f"Only {self._followed!r} is tracked. Run one node for each camera."
            )
        self._latest = frame_id
        if len(self._seen) < _MAX_CAMERAS:
            self._seen.add(frame_id)
