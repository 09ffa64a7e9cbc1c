"""Finding each detection message's own image among those that arrived lately."""

from collections import deque
from typing import Any

from transmot_ros.stream.header import Header

# Either limit holds over a second of images (at 120 Hz, or of 1080p at 30 Hz), which covers a slow detector.
MAX_IMAGES = 256
MAX_BYTES = 256 * 2**20

# These two were chosen by judgement.
MAX_MISSES = 3  # After this many frames in a row without an image, waiting for more would only add latency.
_MISSES_REMEMBERED = 8  # An image that trails by more frames than this is counted as lost, not as late.


# After this many frames in a row without an image, the cause is not a lost message, and the log says so.
# It was chosen by judgement: a third of a second at 30 Hz.
UNPAIRED_FRAMES = 10


class ImageBuffer:
    """Holds image messages, undecoded, until detections with the same or a later stamp arrive."""

    def __init__(self) -> None:
        self.received = 0
        self.misses = 0  # frames in a row that found no image
        self.latest_stamp = 0
        self._images: deque[tuple[int, Any]] = deque()
        self._bytes = 0
        self._missed: deque[int] = deque(maxlen=_MISSES_REMEMBERED)  # stamps

    def add(self, message: Any, tolerance: int) -> bool:
        """Hold `message`. True if it comes too late: its frame was just tracked without it."""
        self.received += 1
        self.latest_stamp = Header.of(message).stamp
        self._images.append((self.latest_stamp, message))
        self._bytes += len(message.data)
        while len(self._images) > MAX_IMAGES or (self._bytes > MAX_BYTES and len(self._images) > 1):
            self._drop_oldest()
        too_late = any(abs(self.latest_stamp - missed) <= tolerance for missed in self._missed)
        if too_late:
            self.misses = 0  # Images are still flowing, so the next one is worth waiting for.
        return too_late

    def expects(self, stamp: int, tolerance: int) -> bool:
        """Whether images are flowing and the one for `stamp` is still to come."""
        return self.received > 0 and self.misses < MAX_MISSES and self.latest_stamp < stamp - tolerance

    def find(self, stamp: int, tolerance: int) -> Any | None:
        """The image nearest to `stamp`, if it is within `tolerance`."""
        nearest = min(reversed(self._images), key=lambda entry: abs(entry[0] - stamp), default=None)
        return nearest[1] if nearest and abs(nearest[0] - stamp) <= tolerance else None

    def take(self, stamp: int, tolerance: int) -> Any | None:
        """The same, for the frame that is being tracked. Earlier images are dropped, and a miss is counted."""
        found = self.find(stamp, tolerance)
        if found is None:
            self.misses += 1
            self._missed.append(stamp)
            while self._images and self._images[0][0] < stamp - tolerance:
                self._drop_oldest()
            return None
        self.misses = 0
        while self._images[0][1] is not found:
            self._drop_oldest()
        return found

    def _drop_oldest(self) -> None:
        self._bytes -= len(self._images.popleft()[1].data)
