"""The images and embeddings that belong to a detection message, found by its stamp."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from transmot_ros.stream.coordinates import CoordinateCheck, Size
from transmot_ros.stream.frame import Origin
from transmot_ros.stream.header import SECOND, Header
from transmot_ros.stream.images import read_bgr, read_vectors
from transmot_ros.stream.pairing import UNPAIRED_FRAMES, ImageBuffer
from transmot_ros.stream.settings import StreamSettings


class PairedInputs:
    """Holds the messages until their detections come. What is missing or unreadable goes to `warn` and `counts`."""

    def __init__(self, warn: Callable[[str], object], counts: Counter[str]) -> None:
        self.images, self.embeddings = ImageBuffer(), ImageBuffer()
        self.image_size: Size | None = None
        self._warn, self._counts = warn, counts
        self._images_when_paired = 0
        self._coordinates = CoordinateCheck()

    def take_image(self, stamp: int, tolerance: int) -> Any | None:
        """The image message of the frame that is being tracked."""
        images = self.images
        misses, message = images.misses, images.take(stamp, tolerance)
        if message is not None:
            self._images_when_paired = images.received
            if 0 < misses < UNPAIRED_FRAMES and self._counts["frames with an image"]:
                self._counts["lost images"] += misses
        elif images.received and images.misses == UNPAIRED_FRAMES:
            if images.received - self._images_when_paired < UNPAIRED_FRAMES // 2:
                self._warn("Images have stopped. Tracking goes on from boxes.")
            else:
                self._warn(
                    f"No image has the stamp of the detections, which are {(stamp - images.latest_stamp) / SECOND:+.3f}"
                    " s from the latest. Tracking goes on from boxes. Have the detector copy the image's header, "
                    "or raise image_tolerance."
                )
        return message

    def decoded(self, message: Any | None) -> np.ndarray | None:
        """An image message as (H, W, 3) BGR."""
        if message is None:
            return None
        try:
            image = read_bgr(message)
        except ValueError as error:
            self._warn(f"Cannot read an image: {error}. Such frames are tracked from boxes.")
            return None
        self.image_size = (image.shape[1], image.shape[0])
        return image

    def fits(self, boxes: np.ndarray, header: Header, image_header: Header, settings: StreamSettings) -> bool:
        """Whether the boxes are in the pixels of the image that was just decoded."""
        assert self.image_size
        lacks_frame_id = bool(image_header.frame_id and not header.frame_id)
        mismatch = self._coordinates.mismatch(boxes, self.image_size, settings, lacks_frame_id)
        if mismatch:
            self._warn(f"Boxes do not fit the image: {mismatch}. They are tracked without it. Set box_coordinates.")
        return not mismatch

    def take_embeddings(
        self, origin: Origin, settings: StreamSettings, check: Callable[[np.ndarray | None], None]
    ) -> np.ndarray | None:
        """A vector for each row that the tracker is given. `check` raises a ValueError for those that it cannot use."""
        count = len(origin.message.boxes)
        if not (self.embeddings.received and count):  # A detector need not send an empty image.
            return None
        message = self.embeddings.take(origin.message.header.stamp, settings.image_tolerance_ns)
        if self.embeddings.misses == UNPAIRED_FRAMES:
            self._warn("No embeddings have the stamp of the detections. Tracking goes on without them.")
        try:
            embeddings = None if message is None else read_vectors(message, count)[origin.rows]
            check(embeddings)
        except ValueError as error:
            self._warn(f"Cannot use embeddings: {error}. Such frames are tracked without them.")
            return None
        return embeddings
