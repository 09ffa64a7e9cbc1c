"""Takes one camera's messages through the tracker. The node and the bag reader both run this."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from transmot_ros import Tracker, Tracks
from transmot_ros.declaration import Setting
from transmot_ros.stream.cameras import CameraSelector, Source
from transmot_ros.stream.clock import Step, StreamClock
from transmot_ros.stream.codecs.detection2d_array import DETECTION_2D_ARRAY
from transmot_ros.stream.codecs.message import Codec, DetectionMessage
from transmot_ros.stream.continuity import Continuity
from transmot_ros.stream.coordinates import CoordinateCheck, Size, onto_image
from transmot_ros.stream.frame import Frame
from transmot_ros.stream.header import BLANK_HEADER, SECOND, Header
from transmot_ros.stream.images import read_bgr, read_vectors
from transmot_ros.stream.localizer import Localizer
from transmot_ros.stream.pairing import UNPAIRED_FRAMES, ImageBuffer
from transmot_ros.stream.settings import StreamSettings, split
from transmot_ros.stream.warn_once import WarnOnce
from transmot_ros.tracking.events import Event
from transmot_ros.tracking.settings import Settings

logger = logging.getLogger(__name__)

# The log warns after this many frames that have boxes and no track. It was chosen by judgement: a second at 30 Hz,
# where a track normally starts within a few frames.
TRACKLESS_FRAMES = 30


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
        self.tracker = Tracker(**trackers)
        self.codec = codec
        self.warn = WarnOnce(warn)
        self.counts: Counter[str] = Counter()
        self.image_size: Size | None = None
        self.localizer = Localizer(self.warn)
        self._cameras = CameraSelector(self.warn)
        self._clock = StreamClock()
        self._images = ImageBuffer()
        self._images_when_paired = 0
        self._embeddings = ImageBuffer()
        self._events: tuple[Event, ...] = ()  # that no frame has carried yet
        self._coordinates = CoordinateCheck()
        self._latest = Frame.empty(BLANK_HEADER)
        self._deferred: DetectionMessage | None = None
        self._trackless_frames = 0
        self._warm_up()

    @staticmethod
    def declarations() -> dict[str, Setting]:
        """Every setting, by name."""
        return Settings.declarations() | StreamSettings.declarations()

    def configure(self, **changes: Any) -> None:
        """Apply all of `changes` from the next frame on, or raise a ValueError and apply none."""
        own, trackers = split(changes, StreamSettings)
        settings = self.settings.changed(own, running=True)
        self.tracker.configure(**trackers)
        self.settings = settings

    def reset(self) -> None:
        """Forget every track, and the stamps and cameras so far. Ids are not reused."""
        self.tracker.reset()
        self._start_afresh()

    def load_identities(self, path: Path) -> None:
        """The same, but go on with a file's tracks. An error changes nothing."""
        self.tracker.load_identities(path)
        self._start_afresh()

    @property
    def target(self) -> int:
        """The id of the track to follow, which is the pinned one; 0 for none."""
        return min(self.tracker.pinned, default=0)

    def follow(self, track_id: int) -> None:
        """Pin this track in place of any other; 0 pins none. A ValueError changes nothing."""
        if track_id:
            self.tracker.pin(track_id)
        for other in self.tracker.pinned - {track_id}:
            self.tracker.unpin(other)

    def add_image(self, message: Any) -> None:
        """Hold an Image or CompressedImage for its detections."""
        if self._cameras.is_other(message.header.frame_id):
            return
        if self._images.add(message, self._image_tolerance):
            self.counts["late images"] += 1

    def add_depth(self, message: Any) -> None:
        """Hold a depth Image for its detections."""
        if not self._cameras.is_other(message.header.frame_id):
            self.localizer.depths.add(message, self._image_tolerance)

    def add_embeddings(self, message: Any) -> None:
        """Hold the detector's own embeddings, a 32FC1 Image, for their detections."""
        if not self._cameras.is_other(message.header.frame_id):
            self._embeddings.add(message, self._image_tolerance)

    def awaits(self, stamp: int) -> bool:
        """Whether an image for detections with this stamp is probably about to arrive."""
        buffers = self._images, self.localizer.depths, self._embeddings
        return any(buffer.expects(stamp, self._image_tolerance) for buffer in buffers)

    def track(self, data: bytes, arrival: int) -> Frame:
        """The tracks for a serialized message. `arrival`, in nanoseconds, stands in for a missing stamp."""
        frame = self._track(data, arrival)
        events, self._events = self._events, ()
        return dataclasses.replace(frame, events=events) if events else frame

    def _track(self, data: bytes, arrival: int) -> Frame:
        self.counts["frames"] += 1
        try:
            detections = self.codec.read(data, self.tracker.settings.max_detections)
        except ValueError as error:
            self.counts["refused frames"] += 1
            self.warn(f"Refused a frame: {error}.")
            return Frame.empty(Header.read_or_blank(data))

        header = detections.header
        if not self._is_from_followed_camera(detections, arrival):
            self.counts["refused frames"] += 1
            return Frame.empty(header)
        self._track_deferred(header.stamp)
        continuity = Continuity(self.tracker, self._wanted_boxes(detections)[1])
        step = self._clock.advance(header.stamp, arrival, continuity, data)
        if step is Step.DEFERRED:
            self._deferred = detections
            return self._provisional(detections, continuity)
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
        return self._update(detections, stamped=step is not Step.UNSTAMPED)

    def predict(self, header: Header, arrival: int) -> Frame:
        """The latest tracks, extrapolated to the stamp of an image with this header."""
        if self._cameras.is_other(header.frame_id):
            return Frame.empty(header)
        return self._extrapolated(header, self._clock.seconds_at(header.stamp, arrival))

    def _warm_up(self) -> None:
        """Load the codec's kernels now, so that no real frame waits for them."""
        self.codec.read(self._latest.serialized(self.codec), 0)

    @property
    def _image_tolerance(self) -> int:
        return round(self.settings.image_tolerance * SECOND)

    @property
    def _calibrated_size(self) -> Size | None:
        return self.localizer.calibration.size if self.localizer.calibration else None

    def _start_afresh(self) -> None:
        self._cameras = CameraSelector(self.warn)
        self._clock.reset()
        self._after_reset()

    def _forget_tracks(self) -> None:
        """Nobody asked for this, so the target is kept."""
        self.tracker.reset(keep_pinned=True)
        self._after_reset()

    def _after_reset(self) -> None:
        self._events += self.tracker.events
        self.localizer.locator.reset()
        self._latest, self._deferred = Frame.empty(self._latest.header), None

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

    def _wanted_boxes(self, detections: DetectionMessage) -> tuple[np.ndarray | slice, np.ndarray]:
        """The rows that pass the class filters, and their boxes in image pixels."""
        rows = self.settings.wanted_rows(detections.classes)
        return rows, onto_image(detections.boxes[rows], self.image_size or self._calibrated_size, self.settings)

    def _provisional(self, detections: DetectionMessage, continuity: Continuity) -> Frame:
        """The answer to a deferred message: each box gets the id of the track beside it, and no track is changed."""
        latest, seconds, rows = self._latest, self._clock.expected_seconds, self._wanted_boxes(detections)[0]
        tracks = _indexed_in_message(continuity.matched_tracks(seconds, detections.scores[rows]), rows)
        message = self._images.find(detections.header.stamp, self._image_tolerance)
        frame = latest.next_frame(detections.header, seconds, tracks, detections, self._decoded(message))
        return self.localizer.predicted(dataclasses.replace(frame, pose_frame=latest.pose_frame, camera=latest.camera))

    def _track_deferred(self, next_stamp: int) -> None:
        """Track the deferred message, if there is one, now that the next stamp shows when it was taken."""
        detections, self._deferred = self._deferred, None
        if detections is None:
            return
        stamp = self._clock.settle(detections.header.stamp, next_stamp)
        if stamp != detections.header.stamp:
            self._count_bad_stamp()
        self._update(dataclasses.replace(detections, header=Header.at(stamp, detections.header.frame_id)), stamped=True)

    def _update(self, detections: DetectionMessage, stamped: bool) -> Frame:
        header, seconds = detections.header, self._clock.seconds
        message = self._paired_image(header.stamp) if stamped else None
        image = self._decoded(message)
        rows, boxes = self._wanted_boxes(detections)
        usable = image is not None and self._fits(boxes, header, Header.of(message))
        self.counts["frames with an image"] += usable

        tracks = self.tracker.update(
            boxes,
            detections.scores[rows],
            detections.classes[rows],
            stamp=seconds,
            image=image if usable else None,
            embeddings=self._paired_embeddings(detections, rows) if stamped and self._embeddings.received else None,
        )
        self._events += self.tracker.events
        self._warn_if_nothing_is_tracked(detections, len(boxes), len(tracks))
        frame = self._latest.next_frame(header, seconds, _indexed_in_message(tracks, rows), detections, image)
        depth_tolerance = round(self.settings.depth_tolerance * SECOND) if stamped else None
        self._latest = self.localizer.measured(frame, depth_tolerance)
        return self._latest

    def _extrapolated(self, header: Header, seconds: float) -> Frame:
        if not len(self._latest.tracks) or abs(seconds - self._clock.seconds) > self.settings.max_prediction:
            return Frame.empty(header)
        return self.localizer.predicted(self._latest.extrapolated(header, seconds, self.tracker.predict(seconds)))

    def _paired_image(self, stamp: int) -> Any | None:
        images = self._images
        misses, message = images.misses, images.take(stamp, self._image_tolerance)
        if message is not None:
            self._images_when_paired = images.received
            if 0 < misses < UNPAIRED_FRAMES and self.counts["frames with an image"]:
                self.counts["lost images"] += misses
        elif images.received and images.misses == UNPAIRED_FRAMES:
            if images.received - self._images_when_paired < UNPAIRED_FRAMES // 2:
                self.warn("Images have stopped. Tracking goes on from boxes.")
            else:
                self.warn(
                    f"No image has the stamp of the detections, which are {(stamp - images.latest_stamp) / SECOND:+.3f}"
                    " s from the latest. Tracking goes on from boxes. Have the detector copy the image's header, "
                    "or raise image_tolerance."
                )
        return message

    def _paired_embeddings(self, detections: DetectionMessage, rows: np.ndarray | slice) -> np.ndarray | None:
        if not len(detections.boxes):  # A detector need not send an empty image.
            return None
        message = self._embeddings.take(detections.header.stamp, self._image_tolerance)
        if self._embeddings.misses == UNPAIRED_FRAMES:
            self.warn("No embeddings have the stamp of the detections. Tracking goes on without them.")
        try:
            embeddings = None if message is None else read_vectors(message, len(detections.boxes))[rows]
            self.tracker.check_embeddings(embeddings)
        except ValueError as error:
            self.warn(f"Cannot use embeddings: {error}. Such frames are tracked without them.")
            return None
        return embeddings

    def _decoded(self, message: Any | None) -> np.ndarray | None:
        if message is None:
            return None
        try:
            image = read_bgr(message)
        except ValueError as error:
            self.warn(f"Cannot read an image: {error}. Such frames are tracked from boxes.")
            return None
        self.image_size = (image.shape[1], image.shape[0])
        return image

    def _fits(self, boxes: np.ndarray, header: Header, image_header: Header) -> bool:
        assert self.image_size
        lacks_frame_id = bool(image_header.frame_id and not header.frame_id)
        mismatch = self._coordinates.mismatch(boxes, self.image_size, self.settings, lacks_frame_id)
        if mismatch:
            self.warn(f"Boxes do not fit the image: {mismatch}. They are tracked without it. Set box_coordinates.")
        return not mismatch

    def _warn_if_nothing_is_tracked(self, detections: DetectionMessage, wanted: int, tracks: int) -> None:
        if tracks or not len(detections.boxes):
            if tracks:
                self._trackless_frames = 0
            return
        self._trackless_frames += 1
        if self._trackless_frames != TRACKLESS_FRAMES:
            return
        if wanted:
            self.warn(
                f"Boxes arrive, but none starts a track; the best score is {detections.scores.max():.2f}. "
                "Check the boxes' sizes, or lower min_score, birth_threshold and report_threshold."
            )
        else:
            seen = ", ".join(repr(name) for name in np.unique(detections.classes)[:10].tolist())
            self.warn(f"classes and ignore_classes let nothing through. The detector sends {seen}.")


def _indexed_in_message(tracks: Tracks, rows: np.ndarray | slice) -> Tracks:
    """`tracks` with `detection_index` counted in the whole message, of which the tracker was given only `rows`."""
    if isinstance(rows, slice):
        return tracks
    return dataclasses.replace(tracks, detection_index=np.append(rows, -1)[tracks.detection_index])
