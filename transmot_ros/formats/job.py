"""Tracking one recording into its result file and, on request, a video and a bag."""

import copy
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from transmot_ros.formats import motchallenge
from transmot_ros.formats.bag import DETECTIONS, write_bag
from transmot_ros.formats.options import ReadOptions
from transmot_ros.formats.recordings import Recording, open_recording
from transmot_ros.formats.results import interpolate, tabulate
from transmot_ros.formats.rows import write_tracks
from transmot_ros.formats.sequence import TrackTable
from transmot_ros.formats.video import write_video
from transmot_ros.offline.log import Log
from transmot_ros.offline.refinement import Progress, refine
from transmot_ros.stream.frame import Frame
from transmot_ros.stream.pipeline import Pipeline
from transmot_ros.tracking.tracks import Tracks
from transmot_ros.vision.drawing import Painter, blank_canvas

TRACK_TOPIC = "/tracks"
_CANVAS_SIDE = 1280  # pixels, as in 720p video, where nothing says how large the images were

Frames = Iterable[tuple[int, Frame]]  # each with the nanoseconds at which it was recorded


@dataclass(frozen=True)
class Job:
    """One recording, how to track it, and what to write."""

    source: Path
    options: ReadOptions
    settings: Mapping[str, Any]
    folder: Path
    video: bool = False
    bag: bool = False
    max_gap: float = 0.0  # seconds to interpolate over
    offline: bool = False

    @property
    def name(self) -> str:
        return motchallenge.sequence_name(self.source)

    def inputs(self) -> list[Path]:
        """Every file that the recording may be read from, or that belongs to it."""
        parts = [self.source / part for part in (motchallenge.DETECTIONS, motchallenge.LABELS, motchallenge.VIDEO)]
        named = [self.source, self.options.images, self.options.detection_file(self.source)]
        return [path for path in [*parts, *named] if path and path.exists()]

    def outputs(self) -> dict[str, Path]:
        wanted = {".txt": True, ".mp4": self.video, "_tracks": self.bag}
        return {ending: self.folder / f"{self.name}{ending}" for ending in wanted if wanted[ending]}

    def run(self, warn: Callable[[str], object], progress: Progress = lambda items, count: items) -> str:
        """Write the outputs, and return a line about them."""
        pipeline = Pipeline(self.settings, warn)
        recording = open_recording(self.source, self.options, pipeline)
        frames = progress(recording.track(), recording.length)
        if self.offline:
            tracks = self._track_offline(frames, pipeline, progress)
        else:
            tracks = tabulate(self._written(frames, recording, pipeline))
        if self.max_gap:
            tracks = interpolate(tracks, int(self.max_gap * recording.rate + 1e-6))
        write_tracks(tracks, self.outputs()[".txt"])
        if dropped := pipeline.tracker.dropped_boxes:
            warn(f"{dropped} boxes had no area or were not finite, and were left out.")
        written = ", ".join(map(str, self.outputs().values()))
        how = " (offline, using future frames)" if self.offline else ""
        return f"{self.name}: {recording.length} frames, {len(np.unique(tracks.ids))} tracks{how} -> {written}"

    def _track_offline(self, frames: Frames, pipeline: Pipeline, progress: Progress) -> TrackTable:
        log = Log()
        for number, (_, frame) in enumerate(frames):
            log.add(number, frame.seconds, pipeline.tracker.detections, frame.tracks)
        refined = refine(copy.deepcopy(pipeline.tracker), log.frames, progress)
        if self.video or self.bag:  # The recording is read again for its images and headers.
            pipeline = Pipeline(self.settings, lambda warning: None)
            recording = open_recording(self.source, self.options, pipeline)
            again = (
                (recorded, Frame(frame.header, frame.seconds, refined.tracks_in(number), image=frame.image))
                for number, (recorded, frame) in enumerate(progress(recording.track(), recording.length))
            )
            deque(self._written(again, recording, pipeline), maxlen=0)
        return TrackTable(*refined[:4])

    def _written(self, frames: Frames, recording: Recording, pipeline: Pipeline) -> Iterator[Tracks]:
        """Each frame's tracks, which are also written to the video and the bag."""
        with ExitStack() as stack:
            if self.bag:
                add_message = stack.enter_context(write_bag(self.outputs()["_tracks"], {TRACK_TOPIC: DETECTIONS}))
            if self.video:
                add_picture = stack.enter_context(write_video(self.outputs()[".mp4"], recording.rate))
                painter, blank = Painter(), _blank(recording)
            for recorded, frame in frames:
                if self.bag:
                    add_message(TRACK_TOPIC, recorded, frame.serialized(pipeline.codec))
                if self.video:
                    image, scale = blank if frame.image is None else (frame.image, 1.0)
                    occluded = None if self.offline else pipeline.tracker.occluded()
                    add_picture(painter.draw(image, frame.tracks, occluded, frame.seconds, scale=scale))
                yield frame.tracks


def _blank(recording: Recording) -> tuple[np.ndarray, float]:
    """A canvas for frames without an image, and its pixels for each unit of the boxes."""
    if size := recording.image_size():
        return blank_canvas(size), 1.0
    corners = [np.nan_to_num(boxes[:, 2:], posinf=0).max(axis=0) for boxes in recording.boxes() if len(boxes)]
    extent = np.percentile(corners or [(16, 9)], 99, axis=0).clip(1e-3)  # One outlier must not shrink the rest.
    scale = _CANVAS_SIDE / extent.max()
    width, height = (extent * scale).clip(_CANVAS_SIDE / 8).round().astype(int).tolist()
    return blank_canvas((width, height)), scale
