"""Images through cv_bridge."""

from array import array
from typing import Any

import numpy as np
from cv_bridge import CvBridge, CvBridgeError
from sensor_msgs.msg import Image

from transmot_ros.stream.images import samples

_BRIDGE = CvBridge()


def bridged_samples(message: Any) -> np.ndarray:
    """An Image's samples. Padded rows, planes and newer encodings, which cv_bridge misreads, are read directly."""
    checked = samples(message)
    if message.is_bigendian or len(checked) != message.height or checked[0].nbytes != message.step:
        return checked
    try:
        return _BRIDGE.imgmsg_to_cv2(message).reshape(checked.shape)
    except CvBridgeError:
        return checked


def image_message(bgr: np.ndarray) -> Image:
    """An (H, W, 3) picture as a message. Only an `array` spares rclpy from checking every byte in Python."""
    height, width = bgr.shape[:2]
    return Image(height=height, width=width, encoding="bgr8", step=3 * width, data=array("B", bgr.tobytes()))
