"""From bodies in the world to boxes in the image, and who hides whom."""

from dataclasses import dataclass

import numpy as np

from transmot_ros.training.simulator.bodies import Bodies, Thing
from transmot_ros.training.simulator.camera import Camera
from transmot_ros.training.simulator.chance import direction

NEAREST = 0.4  # metres from the lens
_CORNERS = np.array([(a, b, c, 1) for a in (-0.5, 0.5) for b in (-0.5, 0.5) for c in (0, 1)], np.float32)


@dataclass(frozen=True)
class View:
    """A row for each body in each frame that shows it, sorted by frame and then from far to near."""

    frames: np.ndarray
    bodies: np.ndarray
    things: np.ndarray
    boxes: np.ndarray  # (rows, 4) whole, even where the frame's edge cuts them
    inside: np.ndarray  # share of the box within the frame
    unhidden: np.ndarray  # share of that part which no nearer body covers
    occluders: np.ndarray  # the row that covers most of this one; its own if none does


def view(camera: Camera, world: Bodies) -> View:
    """What `camera` sees of `world`."""
    frames, members, boxes = _project(camera, world)
    cut = cut_to(boxes, camera.size)
    inside = area(cut) / area(boxes)
    things = world.things[0, members]
    shown = (inside > np.where(np.isin(things, (Thing.PERSON, Thing.CYCLIST)), 0.15, 0.04)) & (sides(cut).min(1) > 3)
    frames, members, things, boxes, cut, inside = (a[shown] for a in (frames, members, things, boxes, cut, inside))

    far, near, shared = overlaps(frames, cut)
    solidity = np.select([things == Thing.DECOY, things == Thing.OBSTACLE], [0, 0.999], 0.96)
    cover = shared / area(cut)[far] * solidity[near]
    unhidden = np.exp(np.bincount(far, np.log1p(-cover), len(frames)))
    most = np.zeros(len(frames))
    np.maximum.at(most, far, cover)
    chief = (cover == most[far]) & (cover > 0)
    occluders = np.arange(len(frames))
    occluders[far[chief]] = near[chief]
    return View(frames, members, things, boxes, inside, unhidden, occluders)


def _project(camera: Camera, world: Bodies) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Frames, bodies and boxes of everything in front of the camera, in the order of a `View`."""
    offset = (world.ground - camera.ground[:, None]).astype(np.complex64)
    relative = offset * direction(-camera.yaw)[:, None]
    ahead, margin = relative.real, world.length + world.width
    half_view = (camera.size[0] / 2 / camera.focal)[:, None]
    # Nothing here steers around the camera, so whatever would run into it is left out of the scene.
    collides = (np.abs(offset) < 0.5 * world.width + 0.6).any(axis=0) & (camera.height[0] < 3.5)
    near_view = np.abs(relative.imag) < half_view * (ahead + 0.7 * camera.height[:, None]) + margin
    in_range = (ahead > 2 * NEAREST) & (ahead < 3.5 * camera.distance)
    frames, members = np.nonzero(world.present & ~collides & in_range & near_view)
    order = np.argsort(frames - ahead[frames, members] / (4.0 * np.float64(camera.distance)))
    at = frames, members = frames[order], members[order]

    facing, base = direction(world.heading[at]), offset[at]
    along, across = facing * world.length[at], 1j * facing * world.width[at]
    edges = np.zeros((3, 4, len(frames)), np.float32)  # world axis, (length, width, height, base), row
    edges[0, [0, 1, 3]] = along.real, across.real, base.real
    edges[1, [0, 1, 3]] = along.imag, across.imag, base.imag
    edges[2, 2:] = world.height[at], world.lift[at] - camera.height[frames]
    rotation = camera.rotation().astype(np.float32).transpose(1, 2, 0).take(frames, axis=2)
    corners = _CORNERS @ np.einsum("ijr,jer->ier", rotation, edges)  # optical axis, corner, row
    pixels = corners[:2] / np.maximum(corners[2], NEAREST)
    boxes = np.vstack([pixels.min(axis=1), pixels.max(axis=1)]) * camera.focal[frames]
    return frames, members, boxes.T + np.tile(camera.size, 2) / 2


def overlaps(frames: np.ndarray, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pair of boxes that overlap in one frame: the earlier row, the later row and the area that they share."""
    x1, y1, x2, y2 = np.ascontiguousarray(boxes.T)
    shift = frames * 2.0 * (np.abs(boxes).max(initial=0) + 1)  # lays the frames side by side, for a single sweep
    order = np.argsort(x1 + shift)
    rank = np.arange(len(order))
    counts = np.maximum(np.searchsorted((x1 + shift)[order], (x2 + shift)[order]) - rank - 1, 0)
    left = np.repeat(order, counts)
    right = order[np.arange(len(left)) + np.repeat(rank + 1 + counts - np.cumsum(counts), counts)]
    tall = np.minimum(y2[left], y2[right]) - np.maximum(y1[left], y1[right])
    left, right, tall = (values[tall > 0] for values in (left, right, tall))
    return np.minimum(left, right), np.maximum(left, right), tall * (np.minimum(x2[left], x2[right]) - x1[right])


def cut_to(boxes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The part of each box that is within the frame."""
    return boxes.clip(0, np.tile(size, 2))


def sides(boxes: np.ndarray) -> np.ndarray:
    """(boxes, 2) widths and heights."""
    return boxes[:, 2:] - boxes[:, :2]


def area(boxes: np.ndarray) -> np.ndarray:
    """Each box's area."""
    return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])
