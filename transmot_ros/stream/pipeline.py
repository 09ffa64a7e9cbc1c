"""Takes one sensor's messages through the tracker. The node and the bag reader both run this."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from transmot_ros.declaration import Setting
from transmot_ros.stream.cameras import CameraSelector, Source
from transmot_ros.stream.clock import Step, StreamClock
from transmot_ros.stream.codecs.detection2d_array import DETECTION_2D_ARRAY
from transmot_ros.stream.codecs.message import CUBOID_SIZE, IMAGE_BOX_SIZE, Codec, DetectionMessage
from transmot_ros.stream.continuity import Continuity
from transmot_ros.stream.coordinates import Size
from transmot_ros.stream.feed import Feed
from transmot_ros.stream.feeds import Feeds
from transmot_ros.stream.frame import Frame, Origin
from transmot_ros.stream.header import BLANK_HEADER, Header
from transmot_ros.stream.localizer import Localizer
from transmot_ros.stream.paired_inputs import PairedInputs
from transmot_ros.stream.settings import StreamSettings, split
from transmot_ros.stream.trackless import TracklessCheck
from transmot_ros.stream.warn_once import WarnOnce
from transmot_ros.tracking.events import Event
from transmot_ros.tracking.identity.storage import read_identities
from transmot_ros.tracking.locator import Locations
from transmot_ros.tracking.settings import Settings
from transmot_ros.tracking.tracks import Tracks

logger = logging.getLogger(__name__)


class Pipeline:
    """Takes any setting of `Tracker` or `StreamSettings` by name. Faults in messages go to `warn`, once each."""

    def __init__(
        self,
        settings: Mapping[str, Any] | None = None,
        warn: Callable[[str], object] = logger.warning,
        codec: Codec = DETECTION_2D_ARRAY,
    ) -> None:
        own, trackers = split(settings or {}, StreamSettings)
        self.settings = StreamSettings().changed(own)
        self.warn = WarnOnce(warn)
        self.counts: Counter[str] = Counter()
        self.localizer = Localizer(self.warn)
        self.localizer.target_frame = self.settings.target_frame
        self._inputs = PairedInputs(self.warn, self.counts)
        self._feeds = Feeds(trackers, self._inputs, self.localizer, self.counts)
        self._feed = self._feeds.first(codec.box_size)
        self._cameras = CameraSelector(self.warn)
        self._clock = StreamClock()
        self._trackless = TracklessCheck(self.warn)
        self._events: tuple[Event, ...] = ()  # that no frame has carried yet
        self._deferred: Origin | None = None
        self._has_boxes = False  # whether any have come since the start, a reset or a change of type
        self.use(codec)

    @staticmethod
    def declarations() -> dict[str, Setting]:
        """Every setting, by name."""
        return Settings.declarations() | StreamSettings.declarations()

    @property
    def tracker(self) -> Any:
        """The `Tracker` or `Tracker3D` in use. `use`, `fit` and a message with the other kind of box replace it."""
        return self._feed.tracker

    @property
    def box_size(self) -> int:
        """The numbers in a track's box."""
        return self._feed.box_size

    @property
    def is_3d(self) -> bool:
        """Whether the tracks are cuboids."""
        return self.box_size == CUBOID_SIZE

    @property
    def image_size(self) -> Size | None:
        """That of the latest image."""
        return self._inputs.image_size

    def use(self, codec: Codec) -> None:
        """Read and write this type from now on, and load what it needs. Tracks are kept until boxes rule them out."""
        self.codec, self._has_boxes = codec, False
        with suppress(ValueError):  # Weights that do not suit are named once such boxes really come.
            feed = self._feeds.open(codec.box_size)
            if not self._holds_tracks():
                self._change_to(feed)
        for box_size in {codec.box_size, IMAGE_BOX_SIZE}:  # No real frame should wait for the codec's kernels.
            blank = DetectionMessage(BLANK_HEADER, 9.0 * np.arange(box_size)[None], np.ones(1), np.array([""]))
            codec.read(codec.write(blank, np.ones(1, int), ""), 1)

    def fit(self, box_size: int) -> None:
        """Use the tracker for boxes of this many numbers, or raise a ValueError if the weights do not suit."""
        self._change_to(self._feeds.open(box_size))

    def configure(self, **changes: Any) -> None:
        """Apply all of `changes` from the next frame on, or raise a ValueError and apply none."""
        own, trackers = split(changes, StreamSettings)
        settings = self.settings.changed(own, running=True)
        self._feeds.configure(trackers)
        if self.is_3d and self.settings.target_frame not in ("", settings.target_frame):
            self._forget_tracks()  # They are kept in the frame that is given up.
        self.settings, self.localizer.target_frame = settings, settings.target_frame

    def reset(self) -> None:
        """Forget every track, and the stamps and cameras so far. Ids are not reused."""
        self.tracker.reset()
        self._start_afresh()

    def load_identities(self, path: Path) -> None:
        """The same, but go on with a file's tracks. An error changes nothing."""
        feed = self._feeds.open(
            CUBOID_SIZE if read_identities(path)[0].boxes.shape[1] == CUBOID_SIZE else IMAGE_BOX_SIZE
        )
        if self._has_boxes and feed is not self._feed:
            raise ValueError(f"{path} holds identities for another kind of box than the detector sends")
        feed.tracker.load_identities(path)
        self._change_to(feed)
        self._start_afresh()

    @property
    def target(self) -> int:
        """The id of the track to follow, which is the pinned one; 0 for none."""
        return min(self._feed.tracker.pinned, default=0)

    def follow(self, track_id: int) -> None:
        """Pin this track in place of any other; 0 pins none. A ValueError changes nothing."""
        if track_id:
            self.tracker.pin(track_id)
        for other in self.tracker.pinned - {track_id}:
            self.tracker.unpin(other)

    def add_image(self, message: Any) -> None:
        """Hold an Image or CompressedImage for its detections."""
        if self._wants_picture(message) and self._inputs.images.add(message, self.settings.image_tolerance_ns):
            self.counts["late images"] += 1

    def add_depth(self, message: Any) -> None:
        """Hold a depth image for its detections."""
        if self._wants_picture(message):
            self.localizer.depths.add(message, self.settings.image_tolerance_ns)

    def add_embeddings(self, message: Any) -> None:
        """Hold the detector's own embeddings, a 32FC1 Image, for their detections."""
        if not self._cameras.is_other(message.header.frame_id):
            self._inputs.embeddings.add(message, self.settings.image_tolerance_ns)

    def awaits(self, stamp: int) -> bool:
        """Whether an image for detections with this stamp is probably about to arrive."""
        pictures = () if self._tracks_cuboids else (self._inputs.images, self.localizer.depths)
        tolerance = self.settings.image_tolerance_ns
        return any(buffer.expects(stamp, tolerance) for buffer in (*pictures, self._inputs.embeddings))

    def track(self, data: bytes, arrival: int) -> Frame:
        """The tracks for a serialized message. `arrival`, in nanoseconds, stands in for a missing stamp."""
        frame = self._track(data, arrival)
        events, self._events = self._events, ()
        return dataclasses.replace(frame, events=events) if events else frame

    def predict(self, header: Header, arrival: int) -> Frame:
        """The latest tracks, extrapolated to the stamp of an image with this header."""
        if self._cameras.is_other(header.frame_id):
            return self._empty(header)
        return self._extrapolated(header, self._clock.seconds_at(header.stamp, arrival))

    def locate(self, tracks: Tracks, frame: Frame) -> Locations | None:
        """Where the occluded `tracks` are, if the latest `frame` has positions."""
        return None if frame.locations is None else self._feed.locate(tracks, frame)

    def _track(self, data: bytes, arrival: int) -> Frame:
        self.counts["frames"] += 1
        try:
            detections = self.codec.read(data, self._feed.tracker.settings.max_detections)
            if len(detections.boxes) and detections.boxes.shape[1] != self._feed.box_size:
                self._change_to_fit(detections.boxes)
        except ValueError as error:
            self.counts["refused frames"] += 1
            self.warn(f"Refused a frame: {error}.")
            return self._empty(Header.read_or_blank(data))

        header, feed = detections.header, self._feed
        self._has_boxes |= len(detections.boxes) > 0
        if not self._has_boxes and feed.box_size != self.codec.box_size:
            return self._empty(header)  # As when the first boxes choose the tracker, it starts with them.
        if not self._is_from_followed_camera(detections, arrival):
            self.counts["refused frames"] += 1
            return self._empty(header)
        self._track_deferred(header.stamp)
        origin = Origin(detections, self.settings.wanted_rows(detections.classes))
        continuity = Continuity(feed.tracker, partial(feed.boxes_at, origin, self.settings))
        step = self._clock.advance(header.stamp, arrival, continuity, data)
        if step is Step.DEFERRED:  # Each box gets the id of the track beside it, and no track is changed.
            self._deferred, seconds = origin, self._clock.expected_seconds
            tracks = continuity.matched_tracks(seconds, detections.scores[origin.rows])
            return feed.provisional(origin, self.settings, seconds, tracks)
        if step in (Step.OUT_OF_ORDER, Step.REBASED):
            self._count_bad_stamp()
        if step is Step.OUT_OF_ORDER:
            return self._extrapolated(header, self._clock.seconds)
        if step is Step.RESTART:
            self.counts["restarts"] += 1
            self.warn("Time jumped, as when a bag loops or a simulation restarts. Tracks start afresh.")
            self._forget_tracks()
        if step is Step.UNSTAMPED:
            self.warn("Detections have a zero or unchanging stamp. Their time of arrival is used, and no images.")
        return self._update(origin, stamped=step is not Step.UNSTAMPED)

    def _track_deferred(self, next_stamp: int) -> None:
        """Track the deferred message, if there is one, now that the next stamp shows when it was taken."""
        origin, self._deferred = self._deferred, None
        if origin is None:
            return
        header = origin.message.header
        stamp = self._clock.settle(header.stamp, next_stamp)
        if stamp != header.stamp:
            self._count_bad_stamp()
        message = dataclasses.replace(origin.message, header=Header.at(stamp, header.frame_id))
        self._update(origin._replace(message=message), stamped=True)

    def _update(self, origin: Origin, stamped: bool) -> Frame:
        frame = self._feed.update(origin, self.settings, self._clock.seconds, stamped)
        self._events += self._feed.tracker.events
        if origin.message.dropped_poses:
            self.counts["dropped poses"] += origin.message.dropped_poses
            self.warn("Some detections have poses that are not finite. Their boxes are tracked without them.")
        self._trackless.note(origin, len(frame.tracks))
        return frame

    def _extrapolated(self, header: Header, seconds: float) -> Frame:
        if not len(self._feed.latest.tracks) or abs(seconds - self._clock.seconds) > self.settings.max_prediction:
            return self._empty(header)
        return self._feed.extrapolated(header, seconds)

    def _empty(self, header: Header) -> Frame:
        return Frame.empty(header, self._feed.box_size)

    @property
    def _tracks_cuboids(self) -> bool:
        """Until boxes have come, a Detection3DArray may yet turn out to hold pixels."""
        return self._has_boxes and self.is_3d

    def _holds_tracks(self) -> bool:
        return len(self._feed.latest.tracks) + len(self.tracker.occluded()) > 0

    def _wants_picture(self, message: Any) -> bool:
        return not (self._tracks_cuboids or self._cameras.is_other(message.header.frame_id))

    def _change_to_fit(self, boxes: np.ndarray) -> None:
        """One odd message must not end every track, so a stream with tracks keeps its kind of box."""
        if self._has_boxes and self._holds_tracks():
            raise ValueError("it mixes boxes in pixels with boxes in metres; a reset accepts the other kind")
        self.fit(boxes.shape[1])

    def _change_to(self, feed: Feed) -> None:
        if feed is self._feed:
            return
        self.reset()
        self._clock = StreamClock()  # From zero, so that times round as if this tracker had been the first.
        old, self._feed = self._feed.tracker, feed
        feed.tracker.next_id = old.next_id  # It only ever rises.
        feed.tracker.dropped_boxes = old.dropped_boxes

    def _start_afresh(self) -> None:
        self._cameras, self._has_boxes = CameraSelector(self.warn), False
        self._clock.reset()
        self._after_reset()

    def _forget_tracks(self) -> None:
        """Nobody asked for this, so the target is kept."""
        self.tracker.reset(keep_pinned=True)
        self._after_reset()

    def _after_reset(self) -> None:
        self._events += self.tracker.events
        self._feed.forget()
        self._deferred = None

    def _is_from_followed_camera(self, detections: DetectionMessage, arrival: int) -> bool:
        header = detections.header
        if not header.frame_id and not len(detections.boxes):  # Some detectors leave an empty array's header blank.
            return True
        source = self._cameras.select(header.frame_id, header.stamp or arrival, self._clock.usual_gap)
        if source is Source.NEW:
            self._forget_tracks()
            self._clock.reset()
        return source is not Source.OTHER

    def _count_bad_stamp(self) -> None:
        self.counts["stray frames"] += 1
        self.warn("Detections came late, twice or with a wild stamp. Such stamps are ignored, and tracks are kept.")
