"""TransMOT multi-object tracking, with or without ROS."""

from pkgutil import extend_path

# colcon generates `transmot_ros.msg` in another folder, which a checkout on the path would hide.
__path__ = extend_path(__path__, __name__)
