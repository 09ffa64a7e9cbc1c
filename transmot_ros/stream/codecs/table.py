"""Every type of detection message, by its name in ROS. The node and the bag reader take whichever is listed here."""

from transmot_ros.stream.codecs.detection2d_array import DETECTION_2D_ARRAY
from transmot_ros.stream.codecs.detection3d_array import DETECTION_3D_ARRAY
from transmot_ros.stream.codecs.yolo_array import YOLO_ARRAY

CODECS = {codec.name: codec for codec in (DETECTION_2D_ARRAY, DETECTION_3D_ARRAY, YOLO_ARRAY)}
