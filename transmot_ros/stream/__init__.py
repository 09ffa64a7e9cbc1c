"""From messages to tracks and back. It imports no ROS, so that the node and the bag reader can share it."""

from pathlib import Path

VISION_MSGS = Path(__file__).with_name("vision_msgs")  # the .msg files of the detection arrays and their parts
