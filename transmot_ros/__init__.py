"""TransMOT multi-object tracking, with or without ROS."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

from transmot_ros.tracking.tracks import Stage, Tracks

if TYPE_CHECKING:
    from transmot_ros.tracking.tracker import Tracker
    from transmot_ros.tracking.tracker_3d import Tracker3D

__all__ = ["Stage", "Tracker", "Tracker3D", "Tracks"]
_TRACKERS = {"Tracker": "transmot_ros.tracking.tracker", "Tracker3D": "transmot_ros.tracking.tracker_3d"}

# colcon generates `transmot_ros.msg` in another folder, which a checkout on the path would hide.
__path__ = extend_path(__path__, __name__)


def __getattr__(name: str) -> Any:
    """The trackers load on first use, so that users of the messages alone do not import their engines."""
    if name not in _TRACKERS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        module = import_module(_TRACKERS[name])
    except AttributeError as error:  # Python would take it to mean that there is no such name, and drop the cause.
        raise ImportError(f"cannot load {name}: {error}") from error
    return getattr(module, name)
