"""MOTChallenge folders: `seqinfo.ini`, `det/det.txt`, `gt/gt.txt`, and `img1/` or `video.mp4`."""

import configparser
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from transmot_ros.formats import rows
from transmot_ros.formats.frames import describe_images, image_files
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
            labels, scenery = _read_labels(path, info)
    detections = detections or path
    if not detections.is_file():
        raise FileNotFoundError(f"{name} has no detections: {detections} is missing")

    if rate is not None and not 0 < rate < math.inf:
        raise ValueError(f"the frame rate must be above 0, not {rate:g}")
    length, size, rate = info.length, info.size, rate or info.rate
    if images and not (length and size and rate):
        count, image_size, video_rate = describe_images(images)
        length, size, rate = length or count or None, size or image_size, rate or video_rate
    table = rows.read_detections(detections, length)
    if rate is None:
        raise ValueError(f"{path} does not give its frame rate: add --rate, or --images with a video")
    length = length or _length(table, labels)
    if not length:
        raise ValueError(f"{detections} has no rows")
    stamps = np.round(np.arange(length) / rate, 9)  # whole nanoseconds, so that its bag has the very same times
    return Sequence(name, stamps, size, table, labels, images, scenery)


def read_truth(folder: Path) -> tuple[LabelTable, LabelTable, int | None]:
    """A folder's labels, scenery and stated length: all that scoring needs."""
    if not (folder / LABELS).is_file():
        raise FileNotFoundError(f"{folder} has no labels: {LABELS} is missing")
    info = _read_info(folder / INFO)
    return *_read_labels(folder, info), info.length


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


def _find_images(folder: Path, info: _Info) -> Path | None:
    frames = folder / info.image_folder
    if frames.is_dir() and image_files(frames):
        return frames
    return folder / VIDEO if (folder / VIDEO).is_file() else None


def _read_labels(folder: Path, info: _Info) -> tuple[LabelTable, LabelTable]:
    mot20 = sequence_name(folder).upper().startswith("MOT20")
    return rows.read_labels(folder / LABELS, info.length, MOT20_IGNORED_CLASSES if mot20 else rows.IGNORED_CLASSES)


def _length(*tables: DetectionTable | LabelTable | None) -> int:
    return max(int(table.frames.max(initial=-1)) + 1 for table in tables if table is not None)
