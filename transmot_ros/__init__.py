"""TransMOT multi-object tracking, with or without ROS."""

from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

from transmot_ros.tracking.tracks import Stage, Tracks

if TYPE_CHECKING:
    from transmot_ros.tracking.tracker import Tracker

__all__ = ["Stage", "Tracker", "Tracks"]

# colcon generates `transmot_ros.msg` in another folder, which a checkout on the path would hide.
__path__ = extend_path(__path__, __name__)


def __getattr__(name: str) -> Any:
    """`Tracker` loads on first use, so that users of the messages alone do not import its engines."""
    if name != "Tracker":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from transmot_ros.tracking.tracker import Tracker

    return Tracker
