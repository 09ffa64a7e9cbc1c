"""A small KITTI folder: the camera drives north at 5 m/s, past a parked car and towards a standing person."""

import numpy as np

FRAMES = 20
CALIBRATION = """P2: 700 0 600 0 0 700 180 0 0 0 1 0
R_rect 1 0 0 0 1 0 0 0 1
Tr_velo_cam 0 -1 0 0 0 0 -1 0 1 0 0 0
Tr_imu_velo 1 0 0 -1 0 1 0 0 0 0 1 0
"""


def row(frame, track, name, height, width, length, x, z):
    """An object that is 1.6 m below the camera and points the way that it looks."""
    xs = [600 + 700 * (x + side * width / 2) / (z + end * length / 2) for side in (-1, 1) for end in (-1, 1)]
    ys = [180 + 700 * y / (z + end * length / 2) for y in (1.6, 1.6 - height) for end in (-1, 1)]
    numbers = min(xs), min(ys), max(xs), max(ys), height, width, length, x, 1.6, z, -np.pi / 2
    return f"{frame} {track} {name} 0 0 0 " + " ".join(f"{number:.4f}" for number in numbers)


def write_street(folder):
    objects = (1, "Car", 1.5, 1.8, 4.2, 4, 25), (2, "Pedestrian", 1.8, 0.6, 0.8, -3, 22)
    labels = [row(frame, *rest, z - frame / 2) for frame in range(FRAMES) for *rest, z in objects]
    found = [" ".join([cells[0], "-1", *cells[2:], "9"]) for cells in map(str.split, labels)]
    north = np.degrees(0.5 / 6_378_137)
    poses = [f"{49 + frame * north:.12f} 8.4 110 0 0 {np.pi / 2}" + " 0" * 24 for frame in range(FRAMES)]
    for part, lines in {"det": found, "label_02": labels, "oxts": poses, "calib": [CALIBRATION]}.items():
        (folder / part).mkdir(parents=True)
        (folder / part / "0000.txt").write_text("\n".join(lines) + "\n")
    return folder
