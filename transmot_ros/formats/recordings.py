"""One interface to sequences, bags and videos, for tracking any of them from start to end."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np

from transmot_ros.formats import kitti, motchallenge, yolo
from transmot_ros.formats.bag import is_bag
from transmot_ros.formats.bag_recording import BagRecording
from transmot_ros.formats.detected import DetectedRecording, camera_index, recorded_frame
from transmot_ros.formats.frames import image_files, read_frames
from transmot_ros.formats.options import ReadOptions
from transmot_ros.formats.results import track_frames
from transmot_ros.formats.sequence import MeasuredDetections, TrackTable, select
from transmot_ros.formats.video import VIDEO_SUFFIXES
from transmot_ros.stream.codecs.detection3d_array import DETECTION_3D_ARRAY
from transmot_ros.stream.coordinates import MAX_FRACTION, Size, onto_image, turned_onto_image
from transmot_ros.stream.frame import Frame
from transmot_ros.stream.pipeline import Pipeline
from transmot_ros.stream.trackless import all_filtered_out
from transmot_ros.tracking.tracks import Tracks


class SequenceRecording:
    """Detections from files. Its frames are those that the detector looked at."""

    def __init__(self, path: Path, options: ReadOptions, pipeline: Pipeline) -> None:
        self.source = options.read_sequence(path)
        sequence, settings = self.source.thinned(), pipeline.settings
        classes = sequence.detections.classes.astype(str)
        table = select(sequence.detections, settings.wanted_rows(classes))
        if len(classes) and not len(table.classes):
            pipeline.warn(all_filtered_out(classes.tolist()))
        self._unit = np.ones(2)  # pixels for each unit of the file's boxes and of its results
        if sequence.is_3d:
            pipeline.use(DETECTION_3D_ARRAY)
        elif sequence.size and settings.box_coordinates == "image" and 0 < table.boxes.max(initial=0) <= MAX_FRACTION:
            self._unit = np.array(sequence.size, float)
            table = replace(table, boxes=table.boxes * np.tile(self._unit, 2))
        elif isinstance(table, MeasuredDetections):
            boxes, angles = turned_onto_image(table.boxes, table.angles, sequence.size, settings)
            table = replace(table, boxes=boxes, angles=cast(np.ndarray, angles))
        else:
            table = replace(table, boxes=onto_image(table.boxes, sequence.size, settings))
        pipeline.fit(table.boxes.shape[1])
        self._sequence = replace(sequence, detections=table)
        self._tracker, self.message_type = pipeline.tracker, pipeline.codec.name
        self.length, self.rate = len(sequence.stamps), sequence.rate

    def image_size(self) -> Size | None:
        return self._sequence.size

    def boxes(self) -> Iterable[np.ndarray]:
        """Each frame's detections."""
        table = self._sequence.detections
        return (table.boxes[rows] for rows in self._sequence.rows_by_frame(table))

    def track(self) -> Iterator[tuple[int, Frame]]:
        """Each frame's tracks, with the nanoseconds at which it was recorded."""
        results = track_frames(self._tracker, self._sequence)
        for seconds, (tracks, image) in zip(self._sequence.stamps.tolist(), results, strict=True):
            yield recorded_frame(seconds, tracks, image)

    def retrack(self, tracks_in: Callable[[int], Tracks]) -> Iterator[tuple[int, Frame]]:
        """The same frames with other tracks."""
        images = read_frames(self._sequence)
        for number, (seconds, image) in enumerate(zip(self._sequence.stamps.tolist(), images, strict=True)):
            yield recorded_frame(seconds, tracks_in(number), image)

    def as_in_source(self, tracks: TrackTable) -> TrackTable:
        """`tracks` with the frame numbers and the unit of the files."""
        tracks = self._sequence.renumbered(tracks)
        if (self._unit == 1).all() or tracks.velocities is None:
            return tracks
        return replace(tracks, boxes=tracks.boxes / np.tile(self._unit, 2), velocities=tracks.velocities / self._unit)


Recording = SequenceRecording | BagRecording | DetectedRecording


def open_recording(path: Path, options: ReadOptions, pipeline: Pipeline) -> Recording:
    """This may give `pipeline` another codec and another tracker, to suit the recording's boxes."""
    if is_bag(path):
        if options.detector is not None:
            raise ValueError(f"--detector takes no bag: play {path} into the node transmot_detector")
        return BagRecording(path, options, pipeline)
    return (SequenceRecording if options.detector is None else DetectedRecording)(path, options, pipeline)


def find_recordings(path: Path, options: ReadOptions) -> list[Path]:
    """`path` if it is a recording, or else those in it and in its subfolders."""
    if camera_index(path) is not None and options.detector is not None:
        return [path]
    if not path.exists():
        advice = "" if camera_index(path) is None else "; a camera needs --detector MODEL"
        raise FileNotFoundError(f"{path} does not exist{advice}")
    if path.is_file():
        return [path]
    if options.detector is not None:
        found, kinds = motchallenge.search(path, _has_images), "video or folder of images"
    else:
        # A folder of sequences may have stray label files of its own, and `labels/` may be all that one has.
        found = motchallenge.search(path, _has_detections) or motchallenge.search(path, yolo.is_sequence)
        found = [each for part in found for each in (kitti.find_sequences(part) if _is_kitti(part) else [part])]
        kinds = "MOTChallenge sequence, KITTI folder, YOLO labels or bag; for videos and images, add --detector MODEL"
    if not found:
        raise FileNotFoundError(f"{path} holds no {kinds}")
    return found


def _has_detections(path: Path) -> bool:
    return motchallenge.is_sequence(path) or is_bag(path) or kitti.is_folder(path)


def _is_kitti(path: Path) -> bool:
    return not motchallenge.is_sequence(path) and kitti.is_folder(path)


def _has_images(path: Path) -> bool:
    if not path.is_dir():
        return path.suffix.lower() in VIDEO_SUFFIXES
    has_video = any(file.suffix.lower() in VIDEO_SUFFIXES for file in path.iterdir())
    return motchallenge.is_sequence(path) or (bool(image_files(path)) and not has_video)
