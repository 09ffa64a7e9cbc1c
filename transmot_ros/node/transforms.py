"""The camera's pose from tf2. Imported only when `target_frame` is set."""

from collections.abc import Callable

from rclpy.node import Node
from rclpy.time import Time
from tf2_ros import Buffer, ExtrapolationException, TransformException, TransformListener

from transmot_ros.stream.header import SECOND, Header
from transmot_ros.stream.poses import Transform

# The latest transform is used if tf trails the camera by no more than this. It was chosen by judgement: one period of
# odometry at 20 Hz, in which a robot at 1 m/s moves 5 cm.
MAX_TF_LAG = SECOND // 20


class TfTargetFrame:
    """Finds the camera in the frame `frame_id`, without ever waiting."""

    def __init__(self, node: Node, frame_id: str, warn: Callable[[str], object]) -> None:
        self.frame_id = frame_id
        self._warn = warn
        self._buffer = Buffer()
        self._listener = TransformListener(self._buffer, node)
        self._latest_stamp = 0

    def camera(self, header: Header) -> Transform | None:
        """The pose of `header`'s frame at its stamp, or None after a warning."""
        if 0 < header.stamp < self._latest_stamp:  # Time went back, and tf2 would refuse the new transforms as old.
            self._buffer.clear()
        self._latest_stamp = header.stamp or self._latest_stamp
        try:
            return self._look_up(header.frame_id, max(header.stamp, 0))
        except TransformException as error:
            self._warn(f"No transform into target_frame yet, so no positions are measured: {error}")
            return None

    def _look_up(self, source: str, stamp: int) -> Transform:
        try:
            found = self._buffer.lookup_transform_core(self.frame_id, source, Time(nanoseconds=stamp))
        except ExtrapolationException:
            found = self._buffer.lookup_transform_core(self.frame_id, source, Time())
            if abs(stamp - Header.of(found).stamp) > MAX_TF_LAG:
                raise
        shift, turn = found.transform.translation, found.transform.rotation
        return Transform((shift.x, shift.y, shift.z), (turn.x, turn.y, turn.z, turn.w))
