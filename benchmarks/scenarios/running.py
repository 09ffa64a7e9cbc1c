"""Each tracker over a stream."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmarks.scenarios.streams import Frame, Stream
from transmot_ros import Tracker, Tracks


@dataclass(frozen=True)
class Report:
    """The part of a frame's `Tracks` that is scored."""

    ids: np.ndarray  # (tracks,) from 1
    boxes: np.ndarray  # (tracks, 4)


def feed(tracker: Tracker, frame: Frame, **extras: Any) -> Tracks:
    return tracker.update(frame.boxes, frame.scores, frame.classes, stamp=frame.stamp, **extras)


def track(stream: Stream, **settings: Any) -> list[Tracks]:
    """A new tracker each time, so that a stream gives the same result alone as among the others."""
    tracker = Tracker(**{"device": "cpu"} | settings)
    return [feed(tracker, frame) for frame in stream.frames]


def bytetrack(stream: Stream) -> list[Report]:
    """Roboflow's ByteTrack with its default settings. It is imported here, because the tests run without it."""
    from supervision import Detections
    from trackers import ByteTrackTracker

    tracker, reports = ByteTrackTracker(frame_rate=stream.rate), []
    for frame in stream.frames:
        tracked = tracker.update(Detections(frame.boxes, confidence=frame.scores))
        ids = np.asarray(tracked.tracker_id) + 1  # It counts from 0, and gives -1 to a box without a track.
        reports.append(Report(ids[ids > 0], tracked.xyxy[ids > 0]))
    return reports
