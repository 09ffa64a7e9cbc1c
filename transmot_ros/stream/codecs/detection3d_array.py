"""vision_msgs/Detection3DArray.

depthai-ros uses this type for boxes in an image: `bbox` is in pixels, at z = 0 and 0.01 thick, and the object's place
in metres is the hypothesis's pose. Such a message is read as the image boxes that it holds, and written the same way.
"""

import math

import numpy as np

from transmot_ros.runtime.kernels import kernel
from transmot_ros.stream.codecs import vision_array
from transmot_ros.stream.codecs.fields import LARGEST_VALUE, as_floats, centred, cornered
from transmot_ros.stream.codecs.message import CUBOID_SIZE, IMAGE_BOX_SIZE, NO_LIMIT, Codec, DetectionMessage

_BOX_NUMBERS = 10  # float64 values in a BoundingBox3D: the centre x y z, a quaternion x y z w, and the size x y z
_IMAGE_COLUMNS = [0, 1, 2, 7, 8]  # As a centred image box: its angle is the z, which is zero.
_IMAGE_BOX = np.array([0, 0, 0, 0, 0, 0, 1, 0, 0, 0.01])
_MIN_PIXELS = 4  # Bound: no detector finds a smaller box, and no object that is 1 cm thick is this many metres wide.


def read_detections(data: bytes, limit: int = NO_LIMIT) -> DetectionMessage:
    """The arrays of a serialized message. ValueError if it is malformed or has more than `limit` detections."""
    header, numbers, scores, classes, poses, dropped, _ = vision_array.read_fields(data, limit, _BOX_NUMBERS)
    if _are_image_boxes(numbers):
        boxes = cornered(as_floats(numbers[:, _IMAGE_COLUMNS]))[0]
        return DetectionMessage(header, boxes, scores, classes, poses=poses, dropped_poses=dropped)
    boxes, orientations, tilted = _cuboids(numbers)
    return DetectionMessage(
        header,
        boxes,
        scores,
        classes,
        poses=poses,
        orientations=orientations if tilted else None,
        dropped_poses=dropped,
    )


def read_ids(data: bytes) -> list[str]:
    """Each detection's `id` in a serialized message."""
    return vision_array.read_ids(data, _BOX_NUMBERS)


def write_detections(detections: DetectionMessage, ids: np.ndarray | None = None, pose_frame: str = "") -> bytes:
    """The serialized message. `ids` are positive integers; `pose_frame` goes into each detection's own header."""
    boxes = detections.boxes
    numbers = np.tile(_IMAGE_BOX, (len(boxes), 1))
    if boxes.shape[1] == IMAGE_BOX_SIZE:
        numbers[:, _IMAGE_COLUMNS] = centred(boxes, None)
    else:
        numbers[:, :3], numbers[:, 7:] = boxes[:, :3], boxes[:, 3:6]
        numbers[:, 3:7] = orientations_of(detections)
    return vision_array.write_fields(detections, numbers, ids, pose_frame)


def orientations_of(detections: DetectionMessage) -> np.ndarray:
    """(N, 4) quaternions of a message's cuboids, whether or not they are pure yaw."""
    if detections.orientations is not None:
        return detections.orientations
    orientations, half = np.zeros((len(detections.boxes), 4)), detections.boxes[:, 6].astype(float) / 2
    orientations[:, 2], orientations[:, 3] = np.sin(half), np.cos(half)
    return orientations


DETECTION_3D_ARRAY = Codec("vision_msgs/msg/Detection3DArray", read_detections, write_detections, read_ids, CUBOID_SIZE)


@kernel
def _are_image_boxes(numbers: np.ndarray) -> bool:
    any_wide = False
    for row in range(len(numbers)):
        if numbers[row, 2] != 0 or numbers[row, 9] != _IMAGE_BOX[9]:
            return False
        any_wide |= max(numbers[row, 7], numbers[row, 8]) >= _MIN_PIXELS
    return any_wide


@kernel
def _cuboids(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    """(N, 7) boxes, their unit quaternions, and whether any of those is more than a yaw."""
    boxes, orientations, tilted = np.empty((len(numbers), CUBOID_SIZE)), np.zeros((len(numbers), 4)), False
    for row in range(len(numbers)):
        x, y, z, w = numbers[row, 3:7]
        norm = math.sqrt(x * x + y * y + z * z + w * w)
        sound = norm < LARGEST_VALUE
        for axis in range(3):
            sound &= abs(numbers[row, axis]) < LARGEST_VALUE and abs(numbers[row, 7 + axis]) < LARGEST_VALUE
        # A quaternion of zeros is one that was never set, as ROS 1 leaves it.
        x, y, z, w = (x / norm, y / norm, z / norm, w / norm) if sound and norm else (0.0, 0.0, 0.0, 1.0)
        for axis in range(3):
            boxes[row, axis] = numbers[row, axis] if sound else np.nan
            boxes[row, 3 + axis] = numbers[row, 7 + axis] if sound else np.nan
        boxes[row, 6] = math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
        orientations[row, 0], orientations[row, 1], orientations[row, 2], orientations[row, 3] = x, y, z, w
        tilted |= x != 0 or y != 0
    return boxes, orientations, tilted
