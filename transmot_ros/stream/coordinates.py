"""Boxes from a detector's own coordinates onto the image."""

import numpy as np

from transmot_ros.stream.settings import StreamSettings

Size = tuple[int, int]  # width, height
_EVIDENCE = 100  # frames


def onto_image(boxes: np.ndarray, size: Size | None, settings: StreamSettings) -> np.ndarray:
    """(N, 4) boxes in image pixels. Until the image's size is known, the network's input stands in for it."""
    if settings.box_coordinates == "image":
        return boxes
    network = np.array([settings.network_width, settings.network_height] * 2, float)
    image = network if size is None else np.array(size * 2, float)
    if settings.box_coordinates == "normalized":
        return boxes * image
    if settings.box_coordinates == "stretched":
        return boxes * (image / network)
    scale = (image / network).max()
    margin = (network - image / scale) / 2 if settings.box_coordinates == "letterboxed" else 0.0
    return (boxes - margin) * scale


class Fit:
    """Watches for boxes that plainly are not measured in the image's pixels, whose crops would show something else."""

    def __init__(self) -> None:
        self._reach = np.zeros(2)  # the furthest right and down that any box has been
        self._frames = 0

    def mismatch(self, boxes: np.ndarray, size: Size, settings: StreamSettings, frameless: bool) -> str | None:
        """What is wrong, if anything. `frameless` detections lack the frame_id that their image has."""
        boxes = boxes[(np.abs(boxes) < 1e9).all(axis=1)]
        if not len(boxes):
            return None
        width, height = size
        reach = boxes[:, 2:].max(axis=0)
        if reach.max() <= 2:
            return "they lie between 0 and 1"
        outside = (boxes[:, 0] >= width) | (boxes[:, 1] >= height)
        if 2 * outside.sum() > len(boxes):
            return f"most lie outside its {width}×{height} pixels"

        self._reach = np.maximum(self._reach, reach)
        self._frames += 1
        network = np.array([settings.network_width, settings.network_height])
        confined = width >= 1.5 * network[0] and (self._reach <= 1.02 * network).all()
        fills_network = self._frames >= _EVIDENCE and self._reach[0] >= 0.98 * network[0]
        if settings.box_coordinates == "image" and confined and (frameless or fills_network):
            return f"all lie within {network[0]}×{network[1]} of its {width}×{height} pixels"
        return None
