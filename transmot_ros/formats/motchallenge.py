"""MOTChallenge folders: `seqinfo.ini`, `det/det.txt`, `gt/gt.txt`, and `img1/` or `video.mp4`."""

import configparser
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np

from transmot_ros.formats import rows
from transmot_ros.formats.frames import describe_images, even_stamps, image_files
from transmot_ros.formats.sequence import DetectionTable, LabelTable, Sequence

INFO, DETECTIONS, LABELS, VIDEO = "seqinfo.ini", "det/det.txt", "gt/gt.txt", "video.mp4"
MOT20_IGNORED_CLASSES = (*rows.IGNORED_CLASSES, 6)  # and non-motorised vehicles


@dataclass(frozen=True)
class _Info:
    """What `seqinfo.ini` says, where it does."""

    rate: float | None = None
    length: int | None = None
    size: tuple[int, int] | None = None
    image_folder: str = "img1"


class Truth(NamedTuple):
    """All that scoring needs of a sequence."""

    labels: LabelTable
    scenery: LabelTable
    classes: np.ndarray  # of the labels
    length: int | None  # where `seqinfo.ini` states it


def is_sequence(path: Path) -> bool:
    return any((path / part).is_file() for part in (INFO, DETECTIONS, LABELS))


def search(path: Path, wanted: Callable[[Path], bool], depth: int = 2) -> list[Path]:
    """The `wanted` paths at most `depth` folders below `path`, without looking inside any of them."""
    if wanted(path):
        return [path]
    children = sorted(path.glob("[!.]*")) if depth else []
    return [found for child in children for found in search(child, wanted, depth - 1)]


def find_sequences(path: Path) -> list[Path]:
    """`path` if it is a sequence folder, or else those in it and in its subfolders, such as `train/` and `test/`."""
    if not path.is_dir():
        raise FileNotFoundError(f"{path} is not a folder")
    found = search(path, is_sequence)
    if not found:
        raise FileNotFoundError(f"{path} holds no sequence: expected folders with {INFO}, {DETECTIONS} or {LABELS}")
    return found


def sequence_name(path: Path) -> str:
    """The name that results go by: a folder's, or a detection file's own unless it is a folder's `det/det.txt`."""
    path = path.resolve() if path.name in ("", "..", "det.txt") else path
    if path.is_dir():
        return path.name
    return path.parents[1].name if path.match(DETECTIONS) else path.stem


def read_sequence(
    path: Path,
    *,
    rate: float | None = None,
    images: Path | None = None,
    detections: Path | None = None,
    labelled: bool = True,
) -> Sequence:
    """A sequence folder or a bare detection file.

    `rate`, `images` and `detections` stand in for the folder's own. Labels are read if `labelled` and present.
    """
    name, info, labels, scenery = sequence_name(path), _Info(), None, None
    if path.is_dir():
        info = _read_info(path / INFO)
        images = images or _find_images(path, info)
        detections = detections or path / DETECTIONS
        if labelled and (path / LABELS).is_file():
            labels, scenery, _ = _read_labels(path, info)
    detections = detections or path
    if not detections.is_file():
        raise FileNotFoundError(f"{name} has no detections: {detections} is missing")

    length, size, stamps = _describe(info, images, rate)
    found = rows.read_detection_rows(detections, length)
    table = rows.detections_in(found)
    length = length or _length(table, labels)
    if not length:
        raise ValueError(f"{detections} has no rows")
    if stamps is None:
        rate = info.rate if rate is None else rate
        stamps = rows.stamps_in(found, length) if rate is None else even_stamps(length, rate)
    if stamps is None:
        raise ValueError(f"{path} does not give its frame rate: add --rate, or --images with a video")
    return Sequence(name, stamps, size, table, labels, images, scenery)


def read_footage(folder: Path, *, rate: float | None = None) -> Sequence:
    """The images of a sequence folder, or a plain folder of them, without detections."""
    info = _read_info(folder / INFO)
    images = _find_images(folder, info) or folder
    _, size, stamps = _describe(info, images, rate)
    if stamps is None:
        raise ValueError(f"{folder} does not give its frame rate: add --rate")
    nothing = DetectionTable(np.zeros(0, int), np.zeros((0, 4)), np.zeros(0), np.zeros(0, int))
    return Sequence(sequence_name(folder), stamps, size, nothing, images=images)


def read_truth(folder: Path) -> Truth:
    if not (folder / LABELS).is_file():
        raise FileNotFoundError(f"{folder} has no labels: {LABELS} is missing")
    info = _read_info(folder / INFO)
    return Truth(*_read_labels(folder, info), info.length)


def write_sequence(sequence: Sequence, folder: Path) -> None:
    """Write all but the images. The format has one frame rate, so uneven stamps become even."""
    rows.write_detections(sequence.detections, folder / DETECTIONS)
    if sequence.labels is not None:
        rows.write_labels(sequence.labels, sequence.scenery, folder / LABELS)
    fields = {"name": folder.name, "frameRate": f"{sequence.rate:.9g}", "seqLength": len(sequence.stamps)}
    if sequence.size:
        fields |= {"imWidth": sequence.size[0], "imHeight": sequence.size[1]}
    lines = ["[Sequence]", *(f"{key}={value}" for key, value in fields.items()), "imDir=img1", "imExt=.jpg", ""]
    (folder / INFO).write_text("\n".join(lines), encoding="utf-8")


def _read_info(path: Path) -> _Info:
    if not path.is_file():
        return _Info()
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
    try:
        parser.read(path, encoding="utf-8-sig")
        rate = parser.getfloat("Sequence", "frameRate", fallback=None)
        length, width, height = (
            parser.getint("Sequence", key, fallback=None) for key in ("seqLength", "imWidth", "imHeight")
        )
    except (configparser.Error, ValueError) as error:
        raise ValueError(f"{path}: {error}") from None
    for key, value in {"frameRate": rate, "seqLength": length, "imWidth": width, "imHeight": height}.items():
        if value is not None and not 0 < value <= rows.MAX_FRAMES:
            raise ValueError(f"{path}: {key} must be above 0 and at most {rows.MAX_FRAMES:,}, not {value}")
    size = (width, height) if width and height else None
    return _Info(rate, length, size, parser.get("Sequence", "imDir", fallback="img1"))


def _describe(
    info: _Info, images: Path | None, rate: float | None
) -> tuple[int | None, tuple[int, int] | None, np.ndarray | None]:
    """The length, image size and stamps, from the options, or else `seqinfo.ini`, or else the images."""
    length, size, rate, stamps = info.length, info.size, info.rate if rate is None else rate, None
    if images and not (length and size and rate):
        footage = describe_images(images)
        if footage.stamps is not None and footage.length < (length or 0):
            raise ValueError(f"{images} ends after {footage.length} of {length} frames")
        length, size, stamps = length or footage.length, size or footage.size, footage.stamps
    if length and rate is not None:
        stamps = even_stamps(length, rate)
    return length, size, None if stamps is None else stamps[:length]


def _find_images(folder: Path, info: _Info) -> Path | None:
    named = PureWindowsPath(info.image_folder)  # It knows both kinds of slash.
    if named.anchor or ".." in named.parts:
        raise ValueError(f"{folder / INFO}: imDir={info.image_folder} leads out of its folder; name it with --images")
    frames = folder / info.image_folder
    if frames.is_dir() and image_files(frames):
        return frames
    return folder / VIDEO if (folder / VIDEO).is_file() else None


def _read_labels(folder: Path, info: _Info) -> tuple[LabelTable, LabelTable, np.ndarray]:
    name = sequence_name(folder).upper()
    ignored = MOT20_IGNORED_CLASSES if name.startswith("MOT20") else rows.IGNORED_CLASSES
    table = rows.read_rows(folder / LABELS, info.length)
    return rows.labels_in(table, ignored, pedestrians_only=name.startswith(("MOT16", "MOT17", "MOT20")))


def _length(*tables: DetectionTable | LabelTable | None) -> int:
    return max(int(table.frames.max(initial=-1)) + 1 for table in tables if table is not None)
