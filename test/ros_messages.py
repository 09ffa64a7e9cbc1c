"""sensor_msgs and tf2_msgs as rosbags makes them. They have the fields of rclpy's, and need no ROS."""

import numpy as np

from transmot_ros.formats.bag_types import new_message as new
from transmot_ros.stream.header import Header


def header(stamp=0, frame_id="camera"):
    return new("std_msgs/Header", new("builtin_interfaces/Time", *Header.at(stamp)[:2]), frame_id)


def camera_info(size=(320, 180), focal=300.0, p=(0,) * 12, binning=(0, 0), roi=(0, 0, 0, 0), frame_id="camera"):
    """`roi` is x, y, width, height."""
    (width, height), (x, y, roi_width, roi_height) = size, roi
    k = np.array([focal, 0, width / 2, 0, focal, height / 2, 0, 0, 1])
    region = new("sensor_msgs/RegionOfInterest", x, y, roi_height, roi_width, False)
    matrices = np.zeros(5), k, np.eye(3).ravel(), np.ravel(p).astype(float)
    return new("sensor_msgs/CameraInfo", header(0, frame_id), height, width, "plumb_bob", *matrices, *binning, region)


def image(values, encoding, stamp=0, frame_id="camera"):
    rows = np.ascontiguousarray(values).reshape(len(values), -1).view(np.uint8)
    return new(
        "sensor_msgs/Image", header(stamp, frame_id), *values.shape[:2], encoding, 0, rows.shape[1], rows.ravel()
    )


def tf(parent, child, stamp=0, shift=(0.0, 0.0, 0.0), turn=(0.0, 0.0, 0.0, 1.0)):
    parts = new("geometry_msgs/Vector3", *shift), new("geometry_msgs/Quaternion", *turn)
    transform = new("geometry_msgs/Transform", *parts)
    return new("tf2_msgs/TFMessage", [new("geometry_msgs/TransformStamped", header(stamp, parent), child, transform)])
