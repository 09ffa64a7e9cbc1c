"""Boxes from a detector's own coordinates onto the image."""

import numpy as np

from transmot_ros.stream.settings import StreamSettings

Size = tuple[int, int]  # width, height

# These were chosen by judgement, so that only a plain mismatch switches the images off.
MAX_FRACTION = 2  # A normalised box may stick out of the image, but no box in pixels ends this near the origin.
_WIDER_IMAGE = 1.5  # In an image this much wider than the network's input, boxes should sometimes lie beyond it.
_EDGE_TOLERANCE = 0.02  # Boxes that are cut off at the network's edge end within this share of it.
_MIN_FRAMES = 100  # A few seconds of boxes are needed before their staying in one corner means anything.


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


def turned_onto_image(
    boxes: np.ndarray, angles: np.ndarray | None, size: Size | None, settings: StreamSettings
) -> tuple[np.ndarray, np.ndarray | None]:
    """The same for boxes that may be turned. Stretching the image changes their angles and their sides."""
    if angles is None or settings.box_coordinates == "image":
        return onto_image(boxes, size, settings), angles
    unit = onto_image(np.array([[0.0, 0, 1, 1]]), size, settings)[0]
    origin, scale = unit[:2], unit[2:] - unit[:2]
    cosine, sine = np.cos(angles), np.sin(angles)
    along, across = np.column_stack([cosine, sine]) * scale, np.column_stack([-sine, cosine]) * scale
    with np.errstate(over="ignore", invalid="ignore"):  # The tracker drops boxes that are not finite.
        centres = origin + scale * (boxes[:, :2] + boxes[:, 2:]) / 2
        halves = (boxes[:, 2:] - boxes[:, :2]) / 2 * np.column_stack([np.hypot(*along.T), np.hypot(*across.T)])
        return np.hstack([centres - halves, centres + halves]), np.arctan2(along[:, 1], along[:, 0])


class CoordinateCheck:
    """Watches for boxes that plainly are not measured in the image's pixels, whose crops would show something else."""

    def __init__(self) -> None:
        self._extent = np.zeros(2)  # the furthest right and down that any box has been
        self._frames = 0

    def mismatch(self, boxes: np.ndarray, size: Size, settings: StreamSettings, lacks_frame_id: bool) -> str | None:
        """What is wrong, if anything.

        `lacks_frame_id` says that the image has a frame_id and the detections have none. That is how Isaac ROS's
        YOLOv8 publishes, and its boxes are in the network's coordinates.
        """
        boxes = boxes[(np.abs(boxes) < 1e9).all(axis=1)]  # NaN and absurd boxes say nothing about the rest.
        if not len(boxes):
            return None
        width, height = size
        extent = boxes[:, 2:].max(axis=0)
        if extent.max() <= MAX_FRACTION:
            return "they lie between 0 and 1"
        outside = (boxes[:, 0] >= width) | (boxes[:, 1] >= height)
        if 2 * outside.sum() > len(boxes):
            return f"most lie outside its {width}×{height} pixels"

        self._extent = np.maximum(self._extent, extent)
        self._frames += 1
        network = np.array([settings.network_width, settings.network_height])
        confined = width >= _WIDER_IMAGE * network[0] and (self._extent <= (1 + _EDGE_TOLERANCE) * network).all()
        fills_network = self._frames >= _MIN_FRAMES and self._extent[0] >= (1 - _EDGE_TOLERANCE) * network[0]
        if settings.box_coordinates == "image" and confined and (lacks_frame_id or fills_network):
            return f"all lie within {network[0]}×{network[1]} of its {width}×{height} pixels"
        return None
