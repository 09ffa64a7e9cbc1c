"""Simple pictures of a simulated scene: objects that can be told apart, on ground that moves with the camera."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.random import Generator

from transmot_ros.training.simulator.bodies import Thing
from transmot_ros.training.simulator.camera import Camera
from transmot_ros.training.simulator.scene import Scene

TEXELS_PER_METRE = 24
SKY = (235, 215, 190)  # blue, green, red

# Each part is a colour's role, whether it is round, and x1 y1 x2 y2 as shares of the object's box.
_PERSON = (
    ("second", False, 0.22, 0.52, 0.47, 0.97),
    ("second", False, 0.53, 0.52, 0.78, 0.97),
    ("dark", True, 0.16, 0.94, 0.48, 1),
    ("dark", True, 0.52, 0.94, 0.84, 1),
    ("main", True, 0, 0.15, 1, 0.54),
    ("main", False, 0.18, 0.18, 0.82, 0.56),
    ("trim", False, 0.18, 0.3, 0.82, 0.37),
    ("dark", True, 0.3, 0, 0.7, 0.12),
    ("skin", True, 0.32, 0.03, 0.68, 0.16),
)
_WHEELS = (("dark", True, 0, 0.6, 0.45, 1), ("dark", True, 0.55, 0.6, 1, 1))
_VEHICLE = (
    ("dark", True, 0.08, 0.65, 0.3, 1),
    ("dark", True, 0.7, 0.65, 0.92, 1),
    ("main", False, 0.15, 0, 0.85, 0.45),
    ("main", False, 0, 0.4, 1, 0.85),
    ("dark", False, 0.2, 0.08, 0.8, 0.38),
    ("trim", False, 0, 0.56, 1, 0.63),
)
_BALL = (("main", True, 0, 0, 1, 1), ("trim", True, 0.3, 0.3, 0.7, 0.7))
_PARTS = {
    Thing.DECOY: (),
    Thing.OBSTACLE: (("stone", False, 0, 0, 1, 1), ("dark", False, 0, 0, 1, 0.03)),
    Thing.PERSON: _PERSON,
    Thing.CYCLIST: _WHEELS + _PERSON,
    Thing.CAR: _VEHICLE,
    Thing.TRUCK: _VEHICLE,
    Thing.BALL: _BALL,
    Thing.BIRD: _BALL,
    Thing.PART: _BALL,
    Thing.SEAT: _WHEELS,
}


def render(scene: Scene) -> Iterator[np.ndarray]:
    """Each frame of `scene`, as (height, width, 3) BGR."""
    rng = np.random.default_rng(0)
    seen = scene.view
    paving, skyline = _paving(rng), _skyline(rng)
    palettes = [_palette(rng, body) for body in range(seen.bodies.max(initial=0) + 1)]
    for frame, rotation in enumerate(scene.camera.rotation()):
        image = _backdrop(scene.camera, frame, rotation, paving, skyline)
        for row in range(*np.searchsorted(seen.frames, [frame, frame + 1])):
            corner, extent = seen.boxes[row, :2], seen.boxes[row, 2:] - seen.boxes[row, :2]
            for role, is_round, *shares in _PARTS[seen.things[row]]:
                start, end = (corner + np.reshape(shares, (2, 2)) * extent).round().astype(int)
                colour = palettes[seen.bodies[row]][role]
                if is_round:
                    cv2.ellipse(
                        image, (((start + end) / 2).tolist(), (end - start).tolist(), 0), colour, -1, cv2.LINE_AA
                    )
                else:
                    cv2.rectangle(image, start.tolist(), end.tolist(), colour, -1)
        yield image


def _palette(rng: Generator, body: int) -> dict[str, list[int]]:
    """A body's colours. Main hues step by the golden angle, so that neighbours differ."""
    hsv = {
        "main": (body * 68.75 % 180, rng.uniform(110, 230), rng.uniform(130, 245)),
        "second": (rng.uniform(0, 180), rng.uniform(30, 150), rng.uniform(40, 170)),
        "trim": (rng.uniform(0, 180), rng.uniform(0, 200), rng.uniform(60, 255)),
        "skin": (12, rng.uniform(70, 140), rng.uniform(100, 240)),
        "stone": (20, 25, rng.uniform(110, 160)),
        "dark": (10, 60, rng.uniform(25, 70)),
    }
    return dict(
        zip(hsv, cv2.cvtColor(np.array([[*hsv.values()]], np.uint8), cv2.COLOR_HSV2BGR)[0].tolist(), strict=True)
    )


def _paving(rng: Generator) -> np.ndarray:
    """A tile of flagstones, a metre each."""
    stones = (rng.normal(0, 7, (32, 32, 1)) + np.array([168, 176, 182])).astype(np.uint8)
    return cv2.blur(cv2.resize(stones, None, None, TEXELS_PER_METRE, TEXELS_PER_METRE, cv2.INTER_NEAREST), (2, 2))


def _skyline(rng: Generator) -> np.ndarray:
    """A full turn of distant houses, whose bottom row is the horizon."""
    panorama = np.full((600, 4096, 3), SKY, np.uint8)
    for left in rng.permutation(np.arange(0, 4096, 32)).tolist():
        right, top = left + int(rng.integers(40, 90)), int(rng.integers(480, 570))
        colour = (rng.uniform(150, 215) + rng.normal(0, 6, 3)).tolist()
        cv2.rectangle(panorama, (left, top), (right, 600), colour, -1)
        panorama[top + 6 : -6 : 12, left + 5 : right - 5 : 9] = 120
    return cv2.erode(panorama, np.ones((4, 3), np.uint8))


def _backdrop(camera: Camera, frame: int, rotation: np.ndarray, paving: np.ndarray, skyline: np.ndarray) -> np.ndarray:
    """What each pixel's ray meets, worked out at half size."""
    width, height = camera.size
    across = ((np.arange(0, width, 2) + 1 - width / 2) / camera.focal[frame]).astype(np.float32)
    down = ((np.arange(0, height, 2) + 1 - height / 2) / camera.focal[frame]).astype(np.float32)[:, None]
    x, y, up = (across * a + (down * b + c) for a, b, c in rotation.T.tolist())

    per_radian = skyline.shape[1] / (2 * np.pi)
    rise = (len(skyline) - 1 - per_radian * up / np.hypot(x, y)).clip(0, len(skyline) - 1)
    sky = cv2.remap(skyline, per_radian * np.arctan2(y, x), rise, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)

    reach = float(camera.height[frame]) / np.maximum(-up, 1e-2)
    place = complex(camera.ground[frame])
    texels = [TEXELS_PER_METRE * (start + reach * ray) for start, ray in ((place.real, x), (place.imag, y))]
    ground = cv2.remap(paving, texels[0], texels[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    clarity = (-12 * up).clip(0, 1) ** 2  # haze hides the flicker of distant flagstones
    ground = cv2.blendLinear(ground, np.full_like(ground, paving[0, 0]), clarity, 1 - clarity)
    return cv2.resize(np.where(up[..., None] < 0, ground, sky), camera.size)
