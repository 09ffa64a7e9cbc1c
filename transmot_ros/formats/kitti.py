"""KITTI tracking folders: `det/<name>.txt`, and perhaps the same name in `calib/`, `oxts/` and `label_02/`."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from transmot_ros.formats import rows
from transmot_ros.formats.frames import describe_images, even_stamps
from transmot_ros.formats.kitti_camera import CAMERA_FROM_SENSOR
from transmot_ros.formats.layouts import AB3DMOT, CORNERS, KITTI, Layout
from transmot_ros.formats.sequence import Sequence
from transmot_ros.formats.tables import read_table

DETECTIONS, CALIBRATION, POSES, LABELS, IMAGES = "det", "calib", "oxts", "label_02", "image_02"
RATE = 10.0  # Hz
EARTH_RADIUS = 6_378_137.0  # metres, as in KITTI's development kit

# The tracking benchmark and the object benchmark spell these differently.
_RECTIFICATION = "R_rect", "R0_rect"
_MOUNTS = ("Tr_velo_cam", "Tr_velo_to_cam"), ("Tr_imu_velo", "Tr_imu_to_velo")
_OXTS = "latitude", "longitude", "altitude", "roll", "pitch", "yaw"


@dataclass(frozen=True)
class KittiSequence(Sequence):
    """Its 3D boxes are along the camera's axes, renamed as in REP 103: x ahead, y left and z up."""

    projection: np.ndarray | None = None  # (3, 4) P2
    rectangles: np.ndarray | None = None  # (K, 4) each detection's own 2D box; NaN where it has none


def is_folder(path: Path) -> bool:
    return any(map(is_sequence, find_sequences(path)))


def is_sequence(path: Path) -> bool:
    """MOTChallenge's folders have a `det/` too, with `det.txt` or other files of their own rows in it."""
    folder = path.absolute().parent
    if path.suffix != ".txt" or folder.name != DETECTIONS or path.name == "det.txt" or not path.is_file():
        return False
    if any((folder.parent / part).is_dir() for part in (CALIBRATION, POSES, LABELS)):
        return True
    try:
        first = read_table(path, limit=1)
    except ValueError:  # It is reported when the file is tracked.
        return False
    return first.layout in (KITTI, AB3DMOT) or not len(first.lines)


def find_sequences(folder: Path, part: str = DETECTIONS) -> list[Path]:
    """Each sequence's file in one `part` of a KITTI folder."""
    return sorted((folder / part).glob("[!.]*.txt"))


def beside(path: Path, part: str) -> Path:
    """The same sequence's file in another part of its folder."""
    return path.absolute().parent.parent / part / (path.stem if part == IMAGES else path.name)


def read_sequence(
    path: Path, *, rate: float | None = None, images: Path | None = None, detections: Path | None = None
) -> KittiSequence:
    """The sequence of a file in `det/`. `rate`, `images` and `detections` stand in for the folder's own."""
    calibration = _read_calibration(beside(path, CALIBRATION))
    poses = _read_poses(beside(path, POSES), calibration)
    images = images or (beside(path, IMAGES) if beside(path, IMAGES).is_dir() else None)
    length, size = (None, None) if images is None else describe_images(images)[:2]
    length = length if poses is None else len(poses)
    table = rows.read_detection_rows(detections or path, length)
    found = rows.detections_in(table, prefer_3d=True)
    rectangles = np.column_stack([table.get(name, np.nan) for name in CORNERS])
    rectangles[~(rectangles[:, 2:] > rectangles[:, :2]).all(axis=1)] = np.nan
    stamps = even_stamps(length or found.frames.max(initial=0) + 1, rate or RATE)
    projection = calibration["P2"] if "P2" in calibration and calibration["P2"].any() else None
    return KittiSequence(
        path.stem, stamps, size, found, images=images, poses=poses, projection=projection, rectangles=rectangles
    )


def _read_calibration(path: Path) -> dict[str, np.ndarray]:
    """The matrices that are used, by name."""
    matrices = {}
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines() if path.exists() else []
    for number, line in enumerate(lines, 1):
        name, *values = re.findall(r"[^\s:,]+", line) or [""]
        if name in ("P2", *_RECTIFICATION, *_MOUNTS[0], *_MOUNTS[1]):
            columns = 3 if name in _RECTIFICATION else 4
            try:
                matrices[name] = np.asarray_chkfinite(values, float).reshape(3, columns)
            except ValueError:
                raise ValueError(f"{path}, line {number}: {name} must have {3 * columns} finite numbers") from None
    return matrices


def _read_poses(path: Path, calibration: dict[str, np.ndarray]) -> np.ndarray | None:
    """(frames, 4, 4) world_from_sensor. The world's axes point east, north and up, from the first position."""
    from scipy.spatial.transform import Rotation  # It is slow to import, and other formats do not need it.

    if not path.exists():
        return None
    table = read_table(path, Layout("oxts", {name: place for place, name in enumerate(_OXTS)}, (6, 30)))
    if not any(table[name].any() for name in _OXTS):  # Converted data sets fill the file with zeros.
        return None
    for name in _OXTS:
        table.require(np.isfinite(table[name]), name, f"the {name} is {{}}")
    table.require(np.abs(table["latitude"]) < 90, "latitude", "the latitude is {} degrees")
    latitude, longitude = np.radians(table["latitude"]), np.unwrap(np.radians(table["longitude"]))
    mercator = EARTH_RADIUS * np.cos(latitude[0]) * np.array([longitude, np.log(np.tan(np.pi / 4 + latitude / 2))])
    positions = np.column_stack([*mercator, table["altitude"]])
    world_from_imu = np.tile(np.eye(4), (len(positions), 1, 1))
    world_from_imu[:, :3, :3] = Rotation.from_euler("xyz", table.finite("roll", "pitch", "yaw")).as_matrix()
    world_from_imu[:, :3, 3] = positions - positions[0]
    return world_from_imu @ _imu_from_sensor(calibration)


def _imu_from_sensor(calibration: dict[str, np.ndarray]) -> np.ndarray:
    """Where the calibration does not say, the camera is taken to sit on the IMU and to look ahead."""
    camera_from_imu = np.eye(4)
    for names in _RECTIFICATION, *_MOUNTS:
        matrix = next((calibration[name] for name in names if name in calibration), None)
        if matrix is None or abs(np.linalg.det(matrix[:, :3]) - 1) > 0.01:
            return np.eye(4)
        step = np.eye(4)
        left, _, right = np.linalg.svd(matrix[:, :3])
        step[:3, :3] = left @ right  # the nearest rotation, since the file's is rounded
        step[:3, 3:] = matrix[:, 3:] if matrix.shape[1] == 4 else 0
        camera_from_imu = camera_from_imu @ step
    return np.linalg.inv(camera_from_imu) @ CAMERA_FROM_SENSOR
