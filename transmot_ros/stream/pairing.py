"""Finding each detection message's own image among those that arrived lately."""

from collections import deque
from typing import Any

from transmot_ros.stream.header import Header

MOST_IMAGES = 256
MOST_BYTES = 256 * 2**20  # over a second of 1080p at 30 Hz
PATIENCE = 3  # frames in a row without an image, after which none is waited for


class ImageBuffer:
    """Image messages, undecoded, from their arrival until the detections have passed them."""

    def __init__(self) -> None:
        self.received = 0
        self.misses = 0  # frames in a row that found no image
        self.latest_stamp = 0
        self._held: deque[tuple[int, Any]] = deque()
        self._bytes = 0
        self._missed: deque[int] = deque(maxlen=8)  # stamps

    def add(self, message: Any, tolerance: int) -> bool:
        """Hold `message`. True if it comes too late: its frame was just tracked without it."""
        self.received += 1
        self.latest_stamp = Header.of(message).stamp
        self._held.append((self.latest_stamp, message))
        self._bytes += len(message.data)
        while len(self._held) > MOST_IMAGES or (self._bytes > MOST_BYTES and len(self._held) > 1):
            self._drop_oldest()
        too_late = any(abs(self.latest_stamp - missed) <= tolerance for missed in self._missed)
        if too_late:
            self.misses = 0  # so that the next one is waited for
        return too_late

    def expects(self, stamp: int, tolerance: int) -> bool:
        """Whether images are flowing and the one for `stamp` is still to come."""
        return self.received > 0 and self.misses < PATIENCE and self.latest_stamp < stamp - tolerance

    def take(self, stamp: int, tolerance: int) -> Any | None:
        """The image nearest to `stamp`, if it is within `tolerance`. Those that came before it are let go."""
        nearest = min(reversed(self._held), key=lambda held: abs(held[0] - stamp), default=None)
        if nearest is None or abs(nearest[0] - stamp) > tolerance:
            self.misses += 1
            self._missed.append(stamp)
            while self._held and self._held[0][0] < stamp - tolerance:
                self._drop_oldest()
            return None
        self.misses = 0
        while self._held[0] is not nearest:
            self._drop_oldest()
        return nearest[1]

    def _drop_oldest(self) -> None:
        self._bytes -= len(self._held.popleft()[1].data)
