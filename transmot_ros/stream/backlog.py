"""Which of the waiting frames to track, and how long to wait for an image: the node's two choices about time."""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

OVERLOADED = 2  # frames in a row during whose tracking another one came
SHORTEST_WAIT = 0.005  # seconds


class Waiting(NamedTuple):
    """A message that has been received."""

    data: bytes
    stamp: int  # nanoseconds
    arrival: int  # nanoseconds on the node's clock
    received: float  # seconds on a steady clock


class Backlog:
    """After a hiccup, every frame is still tracked. Under sustained load, the newest frame wins."""

    def __init__(self) -> None:
        self.dropped = 0
        self._waiting: deque[Waiting] = deque()
        self._pressed = 0
        self._works: deque[float] = deque(maxlen=2)  # two, since one slow frame may itself be the hiccup
        self._spent = 0.0  # seconds of work on the present backlog

    def __len__(self) -> int:
        return len(self._waiting)

    def extend(self, messages: Iterable[Waiting]) -> None:
        """Queue messages."""
        self._waiting.extend(messages)

    def pop(self, longest: float) -> Waiting:
        """The frame to track now: the oldest, if catching up takes under `longest` seconds in all."""
        behind = len(self._waiting) - 1
        catching_up = self._spent + behind * min(self._works, default=0.0)
        if self._pressed >= OVERLOADED or catching_up >= longest:
            self.dropped += behind
            self._waiting = deque([self._waiting[-1]])
        return self._waiting.popleft()

    def finish(self, work: float, came_meanwhile: list[Waiting]) -> None:
        """Note that the latest frame took `work` seconds, and queue what came in that time."""
        self._works.append(work)
        self._spent = self._spent + work if self._waiting else 0.0
        self._pressed = self._pressed + 1 if came_meanwhile else 0
        self.extend(came_meanwhile)


class Patience:
    """A few milliseconds for a late image; more only where images do come that late, as large ones from a bag do."""

    def __init__(self) -> None:
        self._frames: deque[tuple[int, float]] = deque(maxlen=16)  # stamp, and when it was received
        self._lateness: deque[float] = deque(maxlen=30)  # for each of the latest frames

    def note_frame(self, stamp: int, received: float) -> None:
        """Note a message of detections."""
        self._frames.append((stamp, received))
        self._lateness.append(0.0)

    def note_image(self, stamp: int, received: float) -> None:
        """Note an image, which is late if its detections came first."""
        for frame_stamp, frame_received in self._frames:
            if frame_stamp == stamp:
                self._lateness[-1] = max(self._lateness[-1], received - frame_received)

    def seconds(self, longest: float) -> float:
        """How long to wait. Images that come after `longest` are not worth waiting for."""
        latest = max((lateness for lateness in self._lateness if lateness < longest), default=0.0)
        return min(max(1.5 * latest, SHORTEST_WAIT), longest)
