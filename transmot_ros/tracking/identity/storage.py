"""Identities apart from any stream, and their file: safetensors whose header has a format version."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from transmot_ros.runtime.output import atomic
from transmot_ros.tracking.cascade import Cascade
from transmot_ros.tracking.classes import ClassNames
from transmot_ros.tracking.identity.gallery import GALLERY_ROWS, RECENT_SECONDS
from transmot_ros.tracking.state import GALLERY_VIEWS

FORMAT_VERSION = 1
HEADER_KEY = "transmot_ros_identities"
OWN_EMBEDDINGS = "the caller's own embeddings"
MOMENT = 1e-3  # Bound: restored tracks were last seen before the next frame, however soon that comes.

_TYPES = {"last_id": np.int64, "ids": np.int64, "pinned": np.bool_, "galleries": np.float32}  # The rest are float64.


class Identities(NamedTuple):
    """What is known of N tracks, as arrays."""

    last_id: np.ndarray  # (1,) the highest that has been given out
    ids: np.ndarray  # (N,)
    pinned: np.ndarray  # (N,)
    boxes: np.ndarray  # (N, numbers) as last detected
    ages: np.ndarray  # (N,) seconds
    unseen: np.ndarray  # (N,) seconds
    galleries: np.ndarray  # (N, GALLERY_ROWS, width)
    view_seconds: np.ndarray  # (N, GALLERY_VIEWS)
    cosine_stats: np.ndarray  # (2, 3)
    classes: np.ndarray  # (N,) integers or text


def extract(cascade: Cascade, classes: ClassNames, only_pinned: bool = False) -> Identities:
    """The identities of a cascade's tracks."""
    tracklets, stats = cascade.lifecycle.tracklets, cascade.lifecycle.stream_stats
    tracks = tracklets[tracklets["pinned"] if only_pinned else tracklets["id"] != 0]
    latest, (galleries, _, cosine_stats) = tracks["history"][:, 0], cascade.gallery.embeddings
    return Identities(
        stats["ids"].copy(),
        tracks["id"],
        tracks["pinned"],
        latest["box"][:, : cascade.lifecycle.geometry.GIVEN],
        stats["given_stamp"] - tracks["born"],
        stats["given_stamp"] - latest["given_stamp"],
        galleries[tracks["gallery"]],
        tracks["view_seconds"],
        cosine_stats.copy(),
        classes.to_classes(tracks["labels"][:, 0]),
    )


def restore(identities: Identities, cascade: Cascade, classes: ClassNames) -> None:
    """Give a new cascade the identities as lost tracks, as if no time had passed since they were extracted."""
    lifecycle, count = cascade.lifecycle, len(identities.ids)
    lifecycle.stream_stats["ids"] = np.maximum(lifecycle.stream_stats["ids"], identities.last_id)
    tracks = lifecycle.add_lost(identities.boxes)
    tracks["id"], tracks["pinned"], tracks["born"] = identities.ids, identities.pinned, -identities.ages - MOMENT
    tracks["history"]["given_stamp"][:, 0] = -identities.unseen - MOMENT
    tracks["labels"][:, 0] = classes.to_labels(identities.classes, count, tracks)
    tracks["gallery"], tracks["view_seconds"] = 1 + np.arange(count), identities.view_seconds
    tracks["appearance_seconds"] = identities.view_seconds.sum(axis=1).clip(max=RECENT_SECONDS)
    lifecycle.pinned = set(identities.ids[identities.pinned].tolist())
    cascade.gallery.hold(np.pad(identities.galleries, ((1, 0), (0, 0), (0, 0))), identities.cosine_stats)


def write_identities(identities: Identities, encoder: str, path: Path) -> None:
    """`encoder` says what made the embeddings."""
    arrays = {name: np.ascontiguousarray(array) for name, array in identities._asdict().items()}
    header = {"format_version": FORMAT_VERSION, "encoder": encoder, "classes": arrays.pop("classes").tolist()}
    with atomic(path) as draft:
        draft.write_bytes(save(arrays, {HEADER_KEY: json.dumps(header)}))


def read_identities(path: Path) -> tuple[Identities, str]:
    """The identities, and what made their embeddings."""
    if not path.is_file():
        raise FileNotFoundError(f"there is no file of identities at {path}")
    try:
        with safe_open(path, framework="numpy") as file:
            header = json.loads((file.metadata() or {})[HEADER_KEY])
            if header["format_version"] <= FORMAT_VERSION:
                arrays = {name: file.get_tensor(name).copy() for name in Identities._fields[:-1]}
                return _checked(Identities(**arrays, classes=np.array(header["classes"]))), header["encoder"]
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged, or is not a file of identities ({error})") from error
    raise ValueError(f"{path} has format version {header['format_version']}: upgrade transmot_ros to read it")


def _checked(identities: Identities) -> Identities:
    """Kernels check no index, so every shape must be right."""
    count, width, numbers = identities.ids.size, identities.galleries.shape[-1:], identities.boxes.shape[-1:]
    rows = {"boxes": numbers, "galleries": (GALLERY_ROWS, *width), "view_seconds": (GALLERY_VIEWS,)}
    shapes = {name: (count, *rows.get(name, ())) for name in Identities._fields}
    for name, shape in (shapes | {"last_id": (1,), "cosine_stats": (2, 3)}).items():
        array = getattr(identities, name)
        is_usable = name == "classes" or (array.dtype == _TYPES.get(name, np.float64) and np.isfinite(array).all())
        if array.shape != shape or not is_usable:
            raise ValueError(f"its {name} are not {shape} values of the right type")
    ids = identities.ids
    if len(np.unique(ids[(ids > 0) & (ids <= identities.last_id)])) < count:
        raise ValueError("its ids are not distinct numbers from 1 to last_id")
    return identities
