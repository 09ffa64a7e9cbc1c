"""Writing tracks in KITTI's result format, which has a box in the image beside each 3D one."""

import re
from pathlib import Path

import numpy as np

from transmot_ros.formats.kitti import KittiSequence
from transmot_ros.formats.kitti_camera import project, to_camera, wrapped
from transmot_ros.formats.sequence import TrackTable
from transmot_ros.runtime.output import atomic

PEOPLE = "pedestrian", "person"
# Estimate: data sets draw a person's rectangle around the body, which is close to the cylinder within the 3D box, or
# around that box's corners. Halfway is near both. 0 takes the corners, as for every other class.
ROUNDNESS = 0.5
MIN_IN_VIEW = 0.5  # Estimate: an undetected object with less than this share in the image has probably left.
OFF_CENTRE = 1.1  # Estimate: an image of unknown size reaches this far past twice its principal point.

_NO_RECTANGLE = -1, -1, -1, -1
_NO_CUBOID = -1, -1, -1, -1000, -1000, -1000, -10
_NO_ALPHA = -10


def write_tracks(
    tracks: TrackTable, path: Path, sequence: KittiSequence | None = None, *, roundness: float = ROUNDNESS
) -> None:
    """3D tracks get their boxes in the image from `sequence`. What is not known has KITTI's values for that."""
    count = len(tracks.ids)
    rectangles, kept = tracks.boxes, np.ones(count, bool)
    cuboids, alphas = np.tile(_NO_CUBOID, (count, 1)), np.full(count, _NO_ALPHA)
    if tracks.is_3d:
        rectangles = np.full((count, 4), np.nan)
        if sequence is not None:
            rectangles, kept = _in_image(tracks, sequence, roundness)
        rectangles = np.where(np.isnan(rectangles), _NO_RECTANGLE, rectangles)
        cuboids = to_camera(tracks.boxes)
        alphas = wrapped(cuboids[:, 6] - np.arctan2(cuboids[:, 3], cuboids[:, 5]))
    numbers = np.column_stack([alphas, rectangles, cuboids, tracks.scores])[kept].round(6) + 0.0
    classes = np.full(count, "") if tracks.classes is None else tracks.classes.astype(str)
    words = {name: "Misc" if name in ("", "-1") else re.sub(r'[\s,;|"]', "_", name) for name in set(classes.tolist())}
    template = "%d %d %s -1 -1" + " %.6f" * 13 + "\n"
    with atomic(path) as draft, draft.open("w", encoding="utf-8") as file:
        for frame, track, name, row in zip(tracks.frames[kept], tracks.ids[kept], classes[kept], numbers, strict=True):
            file.write(template % (frame, track, words[name], *row.tolist()))


def _in_image(tracks: TrackTable, sequence: KittiSequence, roundness: float) -> tuple[np.ndarray, np.ndarray]:
    """Each 3D track's rectangle, NaN outside the image; and which rows to write."""
    detections, camera, own = sequence.detections, sequence.projection, sequence.rectangles
    assert own is not None
    detected = np.ones(len(tracks.ids), bool) if tracks.detected is None else tracks.detected
    if camera is None:
        rectangles = own[_latest_detections(tracks, detected, sequence)]
        return np.where(detected[:, None], rectangles, np.nan), np.ones_like(detected)

    surely, edges = (np.tile(size, 2) for size in _image_size(sequence, camera, own))
    whole, plain = project(tracks.boxes, camera), project(detections.boxes, camera).clip(0, edges)
    differences = np.abs(own - plain).max(axis=1)
    if (differences > 1).sum() > len(own) / 2:  # The detector saw the image too, and knows the outlines better.
        rows = _latest_detections(tracks, detected, sequence)
        moved = own[rows] + whole.clip(0, edges) - plain[rows]
        outlines = np.where(np.isnan(moved), whole, np.where(detected[:, None], own[rows], moved))
    else:
        outlines = whole + _narrowing(tracks, whole)[:, None] * roundness * [1, 0, -1, 0]
    rectangles = outlines.clip(0, edges)
    rectangles[~(_areas(rectangles) > 0)] = np.nan
    # A detector that looks all round also sees what leaves the image, so its tracks are kept there.
    sees_all_round = (~(_areas(plain) > 0)).mean() > 0.01
    return rectangles, detected | sees_all_round | (_areas(whole.clip(0, surely)) > MIN_IN_VIEW * _areas(whole))


def _image_size(sequence: KittiSequence, camera: np.ndarray, rectangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least and the most that it may be. The layout does not state it, but detectors stop at the image's edges."""
    size = np.array(sequence.size) - 1 if sequence.size else 2 * camera[:2, 2]
    if not sequence.size:
        if np.isnan(rectangles).all() or np.nanmin(rectangles) < -1:
            return size, size * OFF_CENTRE
        size = np.maximum(size, np.nanmax(rectangles[:, 2:], axis=0))
    return size, size


def _narrowing(tracks: TrackTable, rectangles: np.ndarray) -> np.ndarray:
    """The pixels on either side between a person's 3D box and the upright cylinder within it; 0 for other classes."""
    x, y, _, length, width, _, yaw = tracks.boxes.T
    aspect = yaw - np.arctan2(y, x)
    along, across = np.abs(length * np.sin(aspect)), np.abs(width * np.cos(aspect))
    is_person = tracks.classes is not None and np.isin(np.char.lower(tracks.classes.astype(str)), PEOPLE)
    return is_person * (1 - np.hypot(along, across) / (along + across)) * (rectangles[:, 2] - rectangles[:, 0]) / 2


def _latest_detections(tracks: TrackTable, detected: np.ndarray, sequence: KittiSequence) -> np.ndarray:
    """For each row, the detection nearest to its track in the latest frame in which that had one."""
    from scipy.spatial import KDTree  # It is slow to import, and few files need it.

    table, apart = sequence.detections, 1e6  # metres between frames, so that one tree serves them all
    tree = KDTree(np.column_stack([table.frames * apart, np.nan_to_num(table.boxes[:, :3]).clip(-apart, apart)]))
    nearest = tree.query(np.column_stack([tracks.frames * apart, tracks.boxes[:, :3]]))[1]
    order = np.argsort(tracks.ids, kind="stable")
    is_source = detected[order] | (np.diff(tracks.ids[order], prepend=-1) != 0)
    nearest[order] = nearest[order][np.maximum.accumulate(np.arange(len(order)) * is_source)]
    return nearest


def _areas(rectangles: np.ndarray) -> np.ndarray:
    return (rectangles[:, 2:] - rectangles[:, :2]).clip(0).prod(axis=1)
