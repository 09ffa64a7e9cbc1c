"""From messages to tracks and back, free of ROS: what the node and the bag reader share."""

from pathlib import Path

VISION_MSGS = Path(__file__).with_name("vision_msgs")  # the .msg files of Detection2DArray and its parts
