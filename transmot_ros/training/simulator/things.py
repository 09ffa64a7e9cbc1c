"""How things other than people move: traffic, and small fast objects."""

import numpy as np
from numpy.random import Generator

from transmot_ros.training.simulator.bodies import Bodies, Thing, bodies, together
from transmot_ros.training.simulator.camera import Camera
from transmot_ros.training.simulator.chance import direction, scale, sigmoid, sometimes, travelled, wander
from transmot_ros.training.simulator.people import walkers

LANE = 3.3  # metres


def vehicles(rng: Generator, camera: Camera, in_view: float) -> Bodies:
    """A street with parked cars and traffic both ways; often a side street, and people on foot."""
    gap = scale(rng, 0.7, 1.4) * 8 * camera.distance / in_view
    travelling = camera.mount in ("walking", "driving")
    middle = 0j if travelling else camera.distance * complex(direction(camera.yaw.mean()))
    own, hand = rng.integers(1, 3), rng.choice([1j, -1j])
    if camera.mount == "walking":
        middle = hand * LANE * (own + 1)
    limit = scale(rng, 5, 18)

    def flow() -> np.ndarray:
        return travelled(camera.times, limit * sigmoid(1.5 * wander(rng, camera.times, 7) + rng.uniform(0, 4)))

    # With the camera's own lane moving as it does, the car in front stays in front.
    ahead = camera.ground.real if camera.mount == "driving" else flow()
    lanes = [_lane(rng, camera, middle, 1, ahead, gap)]
    lanes += [_lane(rng, camera, middle - hand * LANE * k, 1, 0.6 * ahead + 0.4 * flow(), gap) for k in range(1, own)]
    oncoming = rng.integers(0, 3)
    lanes += [_lane(rng, camera, middle + hand * LANE * (k + 1), -1, flow(), gap) for k in range(oncoming)]
    for kerb in (-own, oncoming + 1):
        if rng.random() < 0.55:
            lanes.append(_lane(rng, camera, middle + hand * LANE * kerb, 1, 0 * ahead, gap / 4))
    if rng.random() < 0.4:
        crossing = camera.spots(rng, 1)[1][0]
        lanes += [_lane(rng, camera, crossing + LANE * k, hand * (-1) ** k, 0.6 * flow(), gap) for k in range(2)]
    on_foot = sometimes(rng, 0.5, 0.5, 5)
    return together(*lanes, walkers(rng, camera, on_foot)) if on_foot else together(*lanes)


def _lane(rng: Generator, camera: Camera, origin: complex, course: complex, progress: np.ndarray, gap: float) -> Bodies:
    """A queue through `origin`, about `gap` metres apart, that has moved `progress` along `course` by each frame."""
    passing = ((camera.ground - origin) / course).real - progress
    start, end = passing.min() - 3 * camera.distance, passing.max() + 3 * camera.distance
    count = int((end - start) / (gap + 6)) + 1
    truck = rng.random(count) < 0.12
    bulk = np.where(truck, rng.uniform(1.2, 2.2, count), rng.normal(1, 0.07, count))
    along = start + np.cumsum(4.2 * np.maximum(bulk, np.roll(bulk, 1)) + 1 + rng.exponential(gap, count))

    times, queue = camera.times[:, None], np.arange(count)
    moving = float(np.ptp(progress) > 0)
    change = moving * LANE * rng.choice([0, 1, -1], count, p=[0.86, 0.07, 0.07])
    changed = sigmoid(1.3 * (times - rng.uniform(0, camera.times[-1], count)))
    aside = rng.normal(0, 0.3, count) + change * changed + 0.15 * moving * wander(rng, times, 4, queue)
    along = along + progress[:, None] + moving * min(0.1 * gap, 5) * wander(rng, times, 7, queue)
    skew = rng.choice([0, 0.8, np.pi / 2], p=[0.7, 0.1, 0.2]) * (1 - moving)  # parking bays
    heading = np.angle(course) + skew + 0.15 * change * changed * (1 - changed)
    extent = (4.2 * bulk, 1.75 * bulk**0.4, 1.5 * bulk * np.exp(rng.normal(0, 0.07, count)))
    return bodies(
        camera, np.where(truck, Thing.TRUCK, Thing.CAR), origin + course * (along + 1j * aside), heading, extent
    )


def small_fast(rng: Generator, camera: Camera, in_view: float) -> Bodies:
    """Bouncing balls or swerving birds, which move up to several times their own size between frames."""
    times = camera.times[:, None]
    step = np.ptp(times) / max(len(times) - 1, 1) or 1.0
    pace = min(0.25 * scale(rng, 0.25, 2.5) / step, 0.8 * camera.distance)
    count = int(np.ceil(in_view * (1 + 0.6 * pace * np.ptp(times) / camera.distance)))
    flock = np.arange(count)
    bouncing = rng.random() < 0.5

    course = rng.uniform(-np.pi, np.pi) + scale(rng, 0.2, 6) * rng.normal(0, 1, count)
    heading = course + scale(rng, 0.03, 0.3 if bouncing else 1.2) * wander(rng, times, scale(rng, 0.8, 3), flock)
    speed = pace * np.exp(rng.normal(0, 0.3, count) + 0.15 * wander(rng, times, 1.5, flock))
    path = travelled(camera.times, speed * direction(heading))
    frames, spots = camera.spots(rng, count, 0.5)
    size = 0.25 * np.exp(rng.normal(0, scale(rng, 0.02, 0.3), count))
    view = camera.distance * camera.size[1] / camera.focal.mean()  # metres of height in the frame
    if bouncing:
        apex = rng.uniform(0, 0.4 * view, count) * (rng.random(count) < 0.8)
        phase = (times / np.maximum(np.sqrt(8 * apex / 9.81), 8 * step) + rng.random(count)) % 1
        thing, lift, extent = Thing.BALL, 4 * apex * phase * (1 - phase), (0.8 * size, 0.8 * size, size)
    else:
        lift = np.abs(rng.uniform(0, 0.45 * view, count) + 0.15 * pace * wander(rng, times, 1.5, flock))
        flap = np.exp(scale(rng, 0.03, 0.3) * wander(rng, times, 0.12, flock))
        thing, extent = Thing.BIRD, (size, 1.3 * size / flap, size * flap)
    return bodies(camera, thing, path + spots - path[frames, flock], heading, extent, lift)
