"""Tracking one recording into its result file and, on request, a video and a bag."""

from array import array
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from transmot_ros.formats import kitti, kitti_results, motchallenge, rows, spreadsheet, yolo
from transmot_ros.formats.bag import write_bag
from transmot_ros.formats.bag_recording import BagRecording
from transmot_ros.formats.detected import camera_index
from transmot_ros.formats.film import film
from transmot_ros.formats.options import ReadOptions
from transmot_ros.formats.recordings import Recording, SequenceRecording, open_recording
from transmot_ros.formats.results import interpolate, tabulate, tabulate_refined, track_offline
from transmot_ros.formats.sequence import TrackTable
from transmot_ros.offline.refinement import Progress
from transmot_ros.stream.frame import Frame
from transmot_ros.stream.header import SECOND
from transmot_ros.stream.pipeline import Pipeline
from transmot_ros.tracking.tracks import Tracks

TRACK_TOPIC = "/tracks"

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
    format: Literal["mot", "kitti", "csv"] | None = None  # None is KITTI's for its folders and for 3D boxes, else mot
    mcap: bool = False

    @property
    def is_live(self) -> bool:
        return camera_index(self.source) is not None

    @property
    def name(self) -> str:
        return f"camera{camera_index(self.source)}" if self.is_live else motchallenge.sequence_name(self.source)

    def inputs(self) -> list[Path]:
        """Every file that the recording may be read from, or that belongs to it."""
        parts = [self.source / part for part in (motchallenge.DETECTIONS, motchallenge.LABELS, motchallenge.VIDEO)]
        if kitti.is_sequence(self.source):
            parts = [kitti.beside(self.source, part) for part in (kitti.CALIBRATION, kitti.POSES, kitti.LABELS)]
        elif not motchallenge.is_sequence(self.source) and yolo.is_sequence(self.source):
            parts = [*yolo.label_files(self.source), *filter(None, [yolo.find_video(self.source)])]
        named = [self.source, self.options.images, self.options.detection_file(self.source)]
        return [path for path in [*parts, *named] if path and path.exists()]

    def outputs(self) -> dict[str, Path]:
        endings = {"table": ".csv" if self.format == "csv" else ".txt"}
        endings |= {"video": ".mp4"} if self.video else {}
        endings |= {"bag": "_tracks"} if self.bag else {}
        return {kind: self.folder / f"{self.name}{ending}" for kind, ending in endings.items()}

    def run(self, warn: Callable[[str], object], progress: Progress = lambda items, count: items) -> str:
        """Write the outputs, and return a line about them."""
        pipeline = Pipeline(self.settings, warn)
        recording = open_recording(self.source, self.options, pipeline)
        if pipeline.is_3d and self.format == "mot":
            raise ValueError("MOTChallenge's format has no 3D boxes: choose --format kitti or csv")
        times = array("d")
        frames = _timed(progress(recording.track(), recording.length), recording, times)
        if self.offline:
            refined = track_offline(pipeline.tracker, ((frame.seconds, frame.tracks) for _, frame in frames), progress)
            if self.video or self.bag:
                again = recording.retrack(refined.tracks_in)
                deque(self._written(progress(again, len(times)), recording, pipeline), maxlen=0)
            tracks = tabulate_refined(refined)
        else:
            tracks = tabulate(self._written(frames, recording, pipeline), pipeline.box_size)
        self._write_table(tracks, np.asarray(times), recording, warn)
        if dropped := pipeline.tracker.dropped_boxes:
            warn(f"{dropped} boxes had no size or were not finite, and were left out.")
        written = ", ".join(map(str, self.outputs().values()))
        how = " (offline, using future frames)" if self.offline else ""
        return f"{self.name}: {len(times)} frames, {len(np.unique(tracks.ids))} tracks{how} -> {written}"

    def _written(self, frames: Frames, recording: Recording, pipeline: Pipeline) -> Iterator[Tracks]:
        """Each frame's tracks, which are also written to the video and the bag."""
        outputs = self.outputs()
        with ExitStack() as stack:
            if self.bag:
                types = {TRACK_TOPIC: recording.message_type}
                add_message = stack.enter_context(write_bag(outputs["bag"], types, mcap=self.mcap))
            if self.video:
                video = film(outputs["video"], recording, is_3d=pipeline.is_3d, is_live=self.is_live)
                add_picture = stack.enter_context(video)
            for recorded, frame in frames:
                if self.bag:
                    add_message(TRACK_TOPIC, recorded, frame.serialized(pipeline.codec))
                if self.video:
                    add_picture(frame, None if self.offline else pipeline.tracker.occluded())
                yield frame.tracks

    def _write_table(
        self, tracks: TrackTable, times: np.ndarray, recording: Recording, warn: Callable[[str], object]
    ) -> None:
        path, rate, sequence = self.outputs()["table"], recording.rate, None
        if isinstance(recording, SequenceRecording):
            tracks, times, rate = recording.as_in_source(tracks), recording.source.stamps, recording.source.rate
            sequence = recording.source if isinstance(recording.source, kitti.KittiSequence) else None
        elif self.is_live and len(times) > 1:
            rate = (len(times) - 1) / times[-1]
        if self.max_gap:
            tracks = interpolate(tracks, int(self.max_gap * rate + 1e-6))
        if self.format == "csv":
            spreadsheet.write_tracks(tracks, times[tracks.frames], path)
            return
        if not tracks.is_3d and tracks.angles is not None and tracks.angles.any():
            warn(f"{path.name} has the boxes as they are before they are turned. --format csv has their angles.")
        if self.format == "kitti" or (self.format is None and (tracks.is_3d or sequence)):
            kitti_results.write_tracks(tracks, path, sequence)
        else:
            rows.write_tracks(tracks, path)


def _timed(frames: Frames, recording: Recording, times: array) -> Frames:
    """`frames`, with each one's seconds added to `times`: a message's stamp, or else the time since the first."""
    for recorded, frame in frames:
        is_message = isinstance(recording, BagRecording)
        times.append((frame.header.stamp or recorded) / SECOND if is_message else frame.seconds)
        yield recorded, frame
