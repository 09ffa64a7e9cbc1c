"""The node's two scheduling decisions: which queued frame to track next, and how long to wait for its image."""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

# The node is overloaded once this many frames in a row were still being tracked when the next one came.
# Two is the fewest that tells a lasting overload from one slow frame.
OVERLOAD_FRAMES = 2

# The rest were chosen by judgement.
MIN_WAIT = 0.005  # seconds. It is enough for an image sent with its detections, and costs little if that was lost.
_WAIT_MARGIN = 1.5  # The next image may be somewhat later than the worst so far.
_DELAY_WINDOW = 30  # frames, so that a late image is forgotten after a second at 30 Hz
_FRAMES_REMEMBERED = 16  # At 120 Hz, this many frames still span the default `image_wait`.


class QueuedMessage(NamedTuple):
    """A serialized message of detections that has been received and not yet tracked."""

    data: bytes
    stamp: int  # nanoseconds
    arrival: int  # nanoseconds on the node's clock
    received: float  # seconds on a steady clock


class Backlog:
    """The queue of frames. After a brief stall every frame is tracked; under sustained load only the newest is."""

    def __init__(self) -> None:
        self.dropped = 0
        self._queue: deque[QueuedMessage] = deque()
        self._overrun_frames = 0  # in a row
        # The quicker of the last two frames predicts the next, because one slow frame may be what caused the backlog.
        self._durations: deque[float] = deque(maxlen=2)
        self._spent = 0.0  # seconds of work on the present backlog

    def __len__(self) -> int:
        return len(self._queue)

    def extend(self, messages: Iterable[QueuedMessage]) -> None:
        """Queue messages."""
        self._queue.extend(messages)

    def clear(self) -> None:
        """Drop every message."""
        self.dropped += len(self._queue)
        self._queue.clear()

    def pop(self, max_catch_up: float) -> QueuedMessage:
        """The oldest frame, or the newest if catching up would take `max_catch_up` seconds or more in all."""
        behind = len(self._queue) - 1
        catching_up = self._spent + behind * min(self._durations, default=0.0)
        if self._overrun_frames >= OVERLOAD_FRAMES or catching_up >= max_catch_up:
            self.dropped += behind
            self._queue = deque([self._queue[-1]])
        return self._queue.popleft()

    def finish(self, duration: float, came_meanwhile: list[QueuedMessage]) -> None:
        """Note that the latest frame took `duration` seconds, and queue what came in that time."""
        self._durations.append(duration)
        self._spent = self._spent + duration if self._queue else 0.0
        self._overrun_frames = self._overrun_frames + 1 if came_meanwhile else 0
        self.extend(came_meanwhile)


class ImageWait:
    """How long detections wait for their image: a few milliseconds, or more if images have been arriving later."""

    def __init__(self) -> None:
        self._frames: deque[tuple[int, float]] = deque(maxlen=_FRAMES_REMEMBERED)  # stamp, and when it was received
        self._delays: deque[float] = deque(maxlen=_DELAY_WINDOW)  # seconds by which images trailed their detections

    def note_frame(self, stamp: int, received: float) -> None:
        """Note a message of detections."""
        self._frames.append((stamp, received))
        self._delays.append(0.0)

    def note_image(self, stamp: int, received: float) -> None:
        """Note an image, which is late if its detections came first."""
        for frame_stamp, frame_received in self._frames:
            if frame_stamp == stamp:
                self._delays[-1] = max(self._delays[-1], received - frame_received)

    def seconds(self, max_wait: float) -> float:
        """How long to wait. Images that trail by more than `max_wait` do not count, since no wait would catch them."""
        worst = max((delay for delay in self._delays if delay < max_wait), default=0.0)
        return min(max(_WAIT_MARGIN * worst, MIN_WAIT), max_wait)
