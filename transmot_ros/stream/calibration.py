"""sensor_msgs/CameraInfo, read by the rules in its definition, as image_geometry reads it."""

from typing import Any, NamedTuple

import numpy as np

from transmot_ros.stream.coordinates import Size


class Calibration(NamedTuple):
    """The rectified image that a camera sends, after its region of interest and binning."""

    projection: np.ndarray  # (3, 4)
    size: Size | None  # The driver of an uncalibrated camera may leave it at zero.
    frame_id: str

    @classmethod
    def of(cls, info: Any) -> "Calibration":
        """What a CameraInfo from rclpy or from rosbags says."""
        projection = np.array(info.p, float).reshape(3, 4)
        if not projection[0, 0]:  # Some drivers and simulators fill in K alone.
            projection = np.column_stack([np.reshape(info.k, (3, 3)), np.zeros(3)])
        roi, across, down = info.roi, info.binning_x or 1, info.binning_y or 1
        projection[:2, 2] -= roi.x_offset, roi.y_offset  # The region is in unbinned pixels, so it comes first.
        projection[:2] /= [[across], [down]]
        size = (roi.width or info.width) // across, (roi.height or info.height) // down
        return cls(projection, size if all(size) else None, info.header.frame_id)

    def seen_from(self, frame_id: str, size: Size | None) -> "Calibration":
        """For boxes in this tf frame, and in a copy of the image that was scaled to `size`."""
        projection = self.projection.copy()
        # The last column leads from this calibration's frame to a stereo pair's second camera. Boxes that name
        # another frame are in that camera's own.
        if self.frame_id and frame_id.removeprefix("/") != self.frame_id.removeprefix("/"):
            projection[:, 3] = 0
        if size is None or self.size is None:
            return Calibration(projection, size or self.size, frame_id)
        projection[:2] *= np.divide(size, self.size)[:, None]
        return Calibration(projection, size, frame_id)
