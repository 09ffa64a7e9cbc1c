"""The result of tracking one detection message."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from transmot_ros.stream.codecs.message import Codec, DetectionMessage
from transmot_ros.stream.header import Header
from transmot_ros.stream.poses import NO_POSE, Transform, located_poses
from transmot_ros.tracking.events import Event
from transmot_ros.tracking.locator import Locations
from transmot_ros.tracking.tracks import Stage, Tracks

_INTEGERS, _FLOATS = np.zeros(0, int), np.zeros(0)
_NO_TRACKS = Tracks(
    ids=_INTEGERS,
    boxes=np.zeros((0, 4)),
    scores=_FLOATS,
    classes=np.zeros(0, str),
    velocities=np.zeros((0, 2)),
    detection_index=_INTEGERS,
    stages=_INTEGERS,
    ages=_FLOATS,
    unseen=_FLOATS,
    confidences=_FLOATS,
    angles=_FLOATS,
)


@dataclass(frozen=True)
class Frame:
    """Tracks, with the angles and poses of their detections, their 3D positions and the image."""

    header: Header
    seconds: float  # on the tracker's clock
    tracks: Tracks  # `detection_index` is the row in the message, before any class filter
    angles: np.ndarray | None = None  # as in `DetectionMessage`, a row for each track
    poses: np.ndarray | None = None
    image: np.ndarray | None = None  # (H, W, 3) BGR
    locations: Locations | None = None  # filtered, in `pose_frame`
    pose_frame: str = ""
    camera: Transform | None = None  # from the camera's frame into `pose_frame`
    events: tuple[Event, ...] = ()  # since the frame before

    @classmethod
    def empty(cls, header: Header) -> "Frame":
        """A frame without tracks."""
        return cls(header, 0.0, _NO_TRACKS)

    def serialized(self, codec: Codec) -> bytes:
        """The tracks as a message of the codec's type."""
        tracks = self.tracks
        poses = self.poses if self.locations is None else located_poses(self.locations, self.poses, self.camera)
        detections = DetectionMessage(self.header, tracks.boxes, tracks.scores, tracks.classes, self.angles, poses)
        return codec.write(detections, tracks.ids, self.pose_frame)

    def next_frame(
        self, header: Header, seconds: float, tracks: Tracks, detections: DetectionMessage, image: np.ndarray | None
    ) -> "Frame":
        """The next frame. A track that the detector missed keeps the angle and pose that it has in this one."""
        angles = self._inherited(tracks, detections.angles, self.angles, np.zeros(()))
        poses = self._inherited(tracks, detections.poses, self.poses, NO_POSE)
        return Frame(header, seconds, tracks, angles, poses, image)

    def extrapolated(self, header: Header, seconds: float, predicted: Tracks) -> "Frame":
        """This frame's tracks at another moment, for which nothing was detected."""
        unmatched = dataclasses.replace(
            predicted,
            detection_index=np.full(len(predicted), -1),
            stages=np.full(len(predicted), Stage.NONE),
            confidences=np.zeros(len(predicted)),
        )
        return dataclasses.replace(self, header=header, seconds=seconds, tracks=unmatched, image=None)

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
