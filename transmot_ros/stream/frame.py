"""The result of tracking one detection message."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from transmot_ros.stream.codecs.detection3d_array import orientations_of
from transmot_ros.stream.codecs.message import CUBOID_SIZE, IMAGE_BOX_SIZE, Codec, DetectionMessage
from transmot_ros.stream.header import Header
from transmot_ros.stream.poses import NO_POSE, ORIENTATION, POSITION, Transform, located_poses
from transmot_ros.stream.upright import NO_TILT, from_upright
from transmot_ros.tracking.events import Event
from transmot_ros.tracking.locator import Locations
from transmot_ros.tracking.tracks import Stage, Tracks

Rows = np.ndarray | slice
_MAX_LABELS = 10_000  # Budget: several times the largest vocabulary of a detector that numbers its classes.


class Origin(NamedTuple):
    """The message that a frame's tracks were matched in."""

    message: DetectionMessage
    rows: Rows  # that passed the class filters, and were given to the tracker
    tilts: np.ndarray | None = None  # of all its cuboids, as in upright.py


@dataclass(frozen=True)
class Frame:
    """Tracks, with what the tracker does not read of their detections, their 3D positions and the image."""

    header: Header
    seconds: float  # on the tracker's clock
    tracks: Tracks  # `detection_index` is the row in the message, before any class filter
    poses: np.ndarray | None = None  # as in `DetectionMessage`, a row for each track
    tilts: np.ndarray | None = None  # as in upright.py, likewise
    labels: Mapping[str, tuple[int, str]] | None = None  # of every class so far
    origin: Origin | None = None
    image: np.ndarray | None = None  # (H, W, 3) BGR
    locations: Locations | None = None  # filtered, in `pose_frame`
    pose_frame: str = ""
    camera: Transform | None = None  # from the sensor's frame into `pose_frame`
    axes: np.ndarray | None = None  # (4, 4) into the header's frame from that of cuboid tracks, whose z is up
    events: tuple[Event, ...] = ()  # since the frame before

    @classmethod
    def empty(cls, header: Header, box_size: int = IMAGE_BOX_SIZE) -> "Frame":
        """A frame without tracks."""
        return cls(header, 0.0, _NO_TRACKS[box_size])

    @property
    def is_3d(self) -> bool:
        """Whether the boxes are cuboids."""
        return self.tracks.boxes.shape[1] == CUBOID_SIZE

    def serialized(self, codec: Codec) -> bytes:
        """The tracks as a message of the codec's type."""
        if self.is_3d:
            return codec.write(self.cuboids(), self.tracks.ids, "")
        tracks, attached = self.tracks, self.origin.message.attachments if self.origin else None
        if attached:  # A track without a detection has none, since an earlier frame's mask would be in the wrong place.
            attached = attached._replace(spans=np.vstack([attached.spans, [0, 0]])[tracks.detection_index])
        poses = self.poses if self.locations is None else located_poses(self.locations, self.poses, self.camera)
        known = self.header, tracks.boxes, tracks.scores, tracks.classes, tracks.angles, poses
        return codec.write(
            DetectionMessage(*known, labels=self.labels, attachments=attached), tracks.ids, self.pose_frame
        )

    def cuboids(self) -> DetectionMessage:
        """The tracks in the header's frame. A pose is the detector's, or else that of the track's box."""
        tracks = self.tracks
        message = DetectionMessage(self.header, tracks.boxes, tracks.scores, tracks.classes)
        if self.axes is not None:
            message = from_upright(message, self.tilts, self.axes)
        poses = np.tile(NO_POSE, (len(tracks), 1))
        poses[:, POSITION], poses[:, ORIENTATION] = message.boxes[:, :3], orientations_of(message)
        if self.poses is not None:
            stated = (tracks.detection_index >= 0) & (self.poses != NO_POSE).any(axis=1)
            poses[stated] = self.poses[stated]
        return dataclasses.replace(message, poses=poses)

    def next_frame(
        self, header: Header, seconds: float, tracks: Tracks, origin: Origin, image: np.ndarray | None = None
    ) -> "Frame":
        """The next frame, from the tracker's `tracks`. One that was missed keeps the pose and tilt that it has here."""
        if not isinstance(origin.rows, slice):
            tracks = dataclasses.replace(tracks, detection_index=np.append(origin.rows, -1)[tracks.detection_index])
        poses = self._inherited(tracks, origin.message.poses, self.poses, NO_POSE)
        tilts = self._inherited(tracks, origin.tilts, self.tilts, NO_TILT)
        labels = origin.message.labels
        if self.labels and labels is not None and len(self.labels) < _MAX_LABELS:
            labels = {**self.labels, **labels}
        return Frame(header, seconds, tracks, poses, tilts, labels, origin, image)

    def with_tracks(self, tracks: Tracks, previous: "Frame | None" = None) -> "Frame":
        """This frame with other tracks, such as refined ones. `previous` is the frame before, made in the same way.

        Their `detection_index` counts the rows that the tracker was given. They have no filtered positions.
        """
        origin = self.origin or Origin(DetectionMessage(self.header, *(np.zeros(0),) * 3, labels={}), slice(None))
        index = tracks.detection_index
        tracks = dataclasses.replace(
            tracks, detection_index=np.where(index < len(origin.message.scores[origin.rows]), index, -1)
        )
        frame = (previous or Frame.empty(self.header)).next_frame(self.header, self.seconds, tracks, origin, self.image)
        axes = previous.axes if self.axes is None and previous else self.axes
        return dataclasses.replace(frame, axes=axes, labels=self.labels or frame.labels)

    def extrapolated(self, header: Header, seconds: float, predicted: Tracks) -> "Frame":
        """This frame's tracks at another moment, for which nothing was detected."""
        unmatched = dataclasses.replace(
            predicted,
            detection_index=np.full(len(predicted), -1),
            stages=np.full(len(predicted), Stage.NONE),
            confidences=np.zeros(len(predicted)),
        )
        return dataclasses.replace(self, header=header, seconds=seconds, tracks=unmatched, origin=None, image=None)

    def _inherited(
        self, tracks: Tracks, detected: np.ndarray | None, previous: np.ndarray | None, unset: np.ndarray
    ) -> np.ndarray | None:
        if detected is None and previous is None:
            return None
        values = np.full((len(tracks), *unset.shape), unset)
        if previous is not None:
            _, rows, previous_rows = np.intersect1d(tracks.ids, self.tracks.ids, True, return_indices=True)
            values[rows] = previous[previous_rows]
        matched = tracks.detection_index >= 0
        values[matched] = unset if detected is None else detected[tracks.detection_index[matched]]
        return None if (values == unset).all() else values


def _no_tracks(box_size: int, dimensions: int) -> Tracks:
    integers, floats = np.zeros(0, int), np.zeros(0)
    return Tracks(
        ids=integers,
        boxes=np.zeros((0, box_size)),
        scores=floats,
        classes=np.zeros(0, str),
        velocities=np.zeros((0, dimensions)),
        detection_index=integers,
        stages=integers,
        ages=floats,
        unseen=floats,
        confidences=floats,
        angles=floats,
    )


_NO_TRACKS = {IMAGE_BOX_SIZE: _no_tracks(IMAGE_BOX_SIZE, 2), CUBOID_SIZE: _no_tracks(CUBOID_SIZE, 3)}
