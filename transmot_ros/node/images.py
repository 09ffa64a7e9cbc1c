"""Pictures as sensor_msgs/Image. `stream/images.py` reads them."""

from array import array

import numpy as np
from sensor_msgs.msg import Image


def image_message(bgr: np.ndarray) -> Image:
    """An (H, W, 3) picture as a message. The data is an `array`, since rclpy checks any other type byte by byte."""
    height, width = bgr.shape[:2]
    return Image(height=height, width=width, encoding="bgr8", step=3 * width, data=array("B", bgr.tobytes()))
