"""What `Pipeline` needs for each kind of box: a tracker, and how messages are fed to it."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping
from typing import Any, ClassVar

from transmot_ros.stream.continuity import Boxes
from transmot_ros.stream.frame import Frame, Origin
from transmot_ros.stream.header import BLANK_HEADER, Header
from transmot_ros.stream.localizer import Localizer
from transmot_ros.stream.paired_inputs import PairedInputs
from transmot_ros.stream.settings import StreamSettings
from transmot_ros.tracking.base import BaseTracker
from transmot_ros.tracking.locator import Locations
from transmot_ros.tracking.tracks import Tracks


class Feed(ABC):
    """Times are on the tracker's clock. Only `update` and `forget` change a track."""

    box_size: ClassVar[int]
    tracker: BaseTracker

    def __init__(
        self, settings: Mapping[str, Any], inputs: PairedInputs, localizer: Localizer, counts: Counter[str]
    ) -> None:
        self.tracker = self._open_tracker(settings)
        self._inputs, self._localizer, self._counts = inputs, localizer, counts
        self.forget()

    def forget(self) -> None:
        """Call this when the tracker has been reset."""
        self.latest = Frame.empty(BLANK_HEADER, self.box_size)

    @abstractmethod
    def boxes_at(self, origin: Origin, settings: StreamSettings, seconds: float) -> Boxes:
        """The wanted boxes, comparable with the tracker's predictions, if the message was taken at `seconds`."""

    @abstractmethod
    def update(self, origin: Origin, settings: StreamSettings, seconds: float, stamped: bool) -> Frame:
        """Track a message, whose frame becomes `latest`. Unless it is `stamped`, nothing can be paired with it."""

    @abstractmethod
    def provisional(self, origin: Origin, settings: StreamSettings, seconds: float, tracks: Tracks) -> Frame:
        """The frame of `tracks`, which were matched with `boxes_at(seconds)` outside the tracker."""

    @abstractmethod
    def extrapolated(self, header: Header, seconds: float) -> Frame:
        """The latest tracks at another moment."""

    @abstractmethod
    def locate(self, tracks: Tracks, frame: Frame) -> Locations:
        """Where the tracker's other tracks, the occluded ones, are in `frame.pose_frame`."""

    @abstractmethod
    def _open_tracker(self, settings: Mapping[str, Any]) -> BaseTracker: ...
