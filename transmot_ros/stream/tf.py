"""The tree of frames that /tf and /tf_static describe.

tf2 exists only where ROS does, and a bag must give the same positions without it. So the node and the bag reader both
use this, which follows tf2's rules.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from transmot_ros.stream.header import SECOND, Header
from transmot_ros.stream.poses import IDENTITY, Transform

# The nearest transform is used if tf misses the sensor's stamp by no more than this. It was chosen by judgement: one
# period of odometry at 20 Hz, in which a robot at 1 m/s moves 5 cm.
MAX_TF_LAG = SECOND // 20
HISTORY = 10 * SECOND  # As long as tf2 keeps transforms by default.
_LOOP = SECOND // 2  # Estimate: a frame's stamps that go back by more than this have started again, and are not late.
_MAX_SAMPLES = 20_000  # Budget: the whole history of a frame at 2 kHz.
_MAX_FRAMES = 10_000  # Budget: some nodes name a new frame for everything that they detect.
_MAX_SHIFT = 1e9  # Bound: metres.
_NORM_TOLERANCE = 0.01  # of a quaternion's squared length, as in tf2


@dataclass
class _Link:
    """Where one frame has been in its parent, in order of time."""

    parent: str
    static: bool
    stamps: list[int] = field(default_factory=list)
    transforms: list[Transform] = field(default_factory=list)

    def add(self, stamp: int, transform: Transform) -> None:
        if self.stamps and (self.static or stamp < self.stamps[-1] - _LOOP):
            self.stamps, self.transforms = [], []
        at = bisect_right(self.stamps, stamp)
        self.stamps.insert(at, stamp)
        self.transforms.insert(at, transform)
        # The last one from before the history is kept, to interpolate from.
        expired = max(bisect_left(self.stamps, stamp - HISTORY) - 1, len(self.stamps) - _MAX_SAMPLES, 0)
        del self.stamps[:expired], self.transforms[:expired]

    def at(self, stamp: int, name: str) -> Transform:
        if self.static or stamp <= 0:
            return self.transforms[-1]
        after = bisect_right(self.stamps, stamp)
        if 0 < after < len(self.stamps):
            start, end = self.stamps[after - 1 : after + 1]
            if end - start <= HISTORY:
                return self.transforms[after - 1].towards(self.transforms[after], (stamp - start) / (end - start))
        nearest = max(after - 1, 0)
        if abs(lag := self.stamps[nearest] - stamp) > MAX_TF_LAG:
            raise LookupError(f"the transform of {name!r} in {self.parent!r} is {lag / SECOND:+.3f} s from the stamp")
        return self.transforms[nearest]


class TransformTree:
    """Each frame's recent poses. When time starts again, as in a looped bag, the static ones stay."""

    def __init__(self, warn: Callable[[str], object]) -> None:
        self._warn = warn
        self._links: dict[str, _Link] = {}  # by child, the most recently heard of last

    def add(self, message: Any, static: bool = False) -> None:
        """Take in a tf2_msgs/TFMessage, from rclpy or from rosbags."""
        for stamped in message.transforms:
            header = Header.of(stamped)
            parent, child = header.frame_id.removeprefix("/"), stamped.child_frame_id.removeprefix("/")
            transform = _checked(stamped.transform)
            if transform is None or not (parent and child) or parent == child:
                self._warn("A transform on tf lacks a frame or is no rotation and translation. Such ones are ignored.")
                continue
            link = self._links.pop(child, None)
            if link is None or (link.parent, link.static) != (parent, static):
                link = _Link(parent, static)
            link.add(header.stamp, transform)
            self._links[child] = link
            if len(self._links) > _MAX_FRAMES:
                del self._links[next((name for name, old in self._links.items() if not old.static), child)]

    def look_up(self, target: str, source: str, stamp: int) -> Transform:
        """From `source` into `target` at `stamp`, where 0 means the latest; or a LookupError that says why not."""
        up, down = self._ancestry(source), self._ancestry(target)
        common = next((name for name in up if name in down), None)
        if common is None:
            raise LookupError(f"tf does not connect {source!r} to {target!r}")
        common_from_source, common_from_target = (
            self._chained(path[: path.index(common)], stamp) for path in (up, down)
        )
        return common_from_target.inverse().after(common_from_source)

    def _ancestry(self, name: str) -> list[str]:
        """The frame, its parent, and so on to the root."""
        path = {(name := name.removeprefix("/")): None}
        while link := self._links.get(name):
            name = link.parent
            if name in path:
                raise LookupError(f"tf has a loop through {name!r}")
            path[name] = None
        return list(path)

    def _chained(self, names: list[str], stamp: int) -> Transform:
        transform = IDENTITY
        for name in names:
            transform = self._links[name].at(stamp, name).after(transform)
        return transform


def _checked(message: Any) -> Transform | None:
    shift, turn = message.translation, message.rotation
    length = math.hypot(turn.x, turn.y, turn.z, turn.w)
    if not (abs(length * length - 1) < _NORM_TOLERANCE and math.hypot(shift.x, shift.y, shift.z) < _MAX_SHIFT):
        return None
    return Transform((shift.x, shift.y, shift.z), (turn.x / length, turn.y / length, turn.z / length, turn.w / length))
