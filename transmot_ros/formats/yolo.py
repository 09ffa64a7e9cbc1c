"""Folders of YOLO label files: one for each image, with rows of class, centre and size in fractions of the image."""

import re
from pathlib import Path

import numpy as np

from transmot_ros.formats import rows
from transmot_ros.formats.frames import describe_images, even_stamps, image_files
from transmot_ros.formats.layouts import CENTRE_AND_SIZE, Layout
from transmot_ros.formats.sequence import DetectionTable, Sequence
from transmot_ros.formats.tables import Table, read_table
from transmot_ros.formats.video import VIDEO_SUFFIXES
from transmot_ros.stream.coordinates import MAX_FRACTION

LABELS, IMAGES, NAMES = "labels", "images", "classes.txt"
_LAYOUT = Layout("YOLO", {name: place for place, name in enumerate(["class", *CENTRE_AND_SIZE, "sixth"])}, (5, 7))


def is_sequence(path: Path) -> bool:
    """Label files lie in `labels/`, or beside their images."""
    if not path.is_dir() or not (files := label_files(path)):
        return False
    return _labels_folder(path).absolute().name == LABELS or bool(
        {file.stem for file in files} & {image.stem for image in image_files(_find_images(path) or path)}
    )


def label_files(folder: Path) -> list[Path]:
    return [path for path in sorted(_labels_folder(folder).glob("[!.]*.txt")) if path.name != NAMES]


def read_sequence(folder: Path, name: str, *, rate: float | None = None, images: Path | None = None) -> Sequence:
    """An image without a label file has no detections. `images` stand in for the folder's own."""
    files = label_files(folder)
    images = images or _find_images(folder) or find_video(folder)
    if images is None:
        raise ValueError(f"{folder} has YOLO labels, which are fractions of their images: add --images")
    length, size, stamps = describe_images(images)
    if rate is not None:
        stamps = even_stamps(length, rate)
    if stamps is None:
        raise ValueError(f"{folder} does not give its frame rate: add --rate")
    ordered = sorted(zip(_frames_of(files, images, length), files, strict=True))
    tables = [_read(file) for _, file in ordered]
    frames = np.repeat([frame for frame, _ in ordered], [len(table.lines) for table in tables])
    columns = {column: np.concatenate([table[column] for table in tables]) for column in _LAYOUT.columns}
    table = Table(folder, _LAYOUT.name, columns, np.concatenate([table.lines for table in tables]))
    # The sixth number is a score, unless Ultralytics' tracker wrote its ids there.
    scores = np.ones(len(frames)) if (table["sixth"] > 1).any() else np.nan_to_num(table["sixth"], nan=1)
    classes = _named(rows.classes_in(table), folder)
    return Sequence(
        name, stamps, size, DetectionTable(frames, rows.boxes_in(table) * (size * 2), scores, classes), images=images
    )


def find_video(folder: Path) -> Path | None:
    """The only video beside `labels/`, which is where Ultralytics saves one."""
    videos = [
        path for path in _labels_folder(folder).absolute().parent.iterdir() if path.suffix.lower() in VIDEO_SUFFIXES
    ]
    return videos[0] if len(videos) == 1 else None


def _labels_folder(folder: Path) -> Path:
    return folder / LABELS if (folder / LABELS).is_dir() else folder


def _find_images(folder: Path) -> Path | None:
    """Beside the labels, beside `labels/`, or where a data set has them: `images/train` for `labels/train`."""
    labels = _labels_folder(folder).absolute()
    places = [labels]
    if labels.name == LABELS:
        places += [labels.with_name(IMAGES), labels.parent]
    elif labels.parent.name in (LABELS, IMAGES):
        places += [labels.parent.with_name(IMAGES) / labels.name]
    return next((place for place in places if place.is_dir() and image_files(place)), None)


def _frames_of(files: list[Path], images: Path, length: int) -> list[int]:
    """A label file is named as its image is, or for a video ends in its frame's number."""
    if images.is_dir():
        frame_of = {image.stem: frame for frame, image in enumerate(image_files(images))}
        frames = [frame_of.get(file.stem, -1) for file in files]
    else:
        numbers = [int(found[0]) if (found := re.search(r"\d+$", file.stem)) else -1 for file in files]
        first = 0 if 0 in numbers else 1
        frames = [number - first for number in numbers]
    seen: set[int] = set()
    for file, frame in zip(files, frames, strict=True):
        if not 0 <= frame < length or frame in seen:
            raise ValueError(f"{file} has no frame of its own in {images}")
        seen.add(frame)
    return frames


def _read(path: Path) -> Table:
    table = read_table(path, _LAYOUT)
    for name in CENTRE_AND_SIZE:
        table.require(np.abs(table[name]) <= MAX_FRACTION, name, f"the {name} is {{}}, not a fraction of the image")
    sixth = np.nan_to_num(table["sixth"])
    table.require((sixth >= 0) & ((sixth <= 1) | (sixth % 1 == 0)), "sixth", "the score is {}, not between 0 and 1")
    return table


def _named(classes: np.ndarray, folder: Path) -> np.ndarray:
    """Names from `classes.txt`, where there is one."""
    path = next((place / NAMES for place in (_labels_folder(folder), folder) if (place / NAMES).is_file()), None)
    if path is None or classes.dtype.kind == "U":
        return classes
    names = dict(enumerate(map(str.strip, path.read_text(encoding="utf-8-sig").splitlines())))
    return np.array([names.get(number) or str(number) for number in classes.tolist()], str)
