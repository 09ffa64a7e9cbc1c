"""Tracking with images, through the shipped encoder: they bring people back, and never do harm."""

from random import Random

import cv2
import numpy as np
import pytest

from transmot_ros import Tracker
from transmot_ros.tracking.detections import Detections, with_angles
from transmot_ros.tracking.frame_inputs import FrameInputs
from transmot_ros.tracking.motion.camera import UNKNOWN
from transmot_ros.tracking.settings import Settings
from transmot_ros.training.appearance.figures import Person, Thing, scenery
from transmot_ros.training.appearance.patches import BOX, COLUMNS, ROWS
from transmot_ros.vision.camera_motion import CameraMotion

RATE = 10
STREET = cv2.resize(scenery(Random(5)), (1280, 360))
ANN, BOB, CAT, DAN = (Person.invent(Random(seed)) for seed in range(4))


def film(*acts):
    """Frames of (stamp, boxes, names, image). An act is its seconds and {name: (subject, first x, pixels a second)}."""
    random, frames = Random(0), []
    for seconds, cast in acts:
        for step in range(round(seconds * RATE)):
            image, boxes = STREET.copy(), []
            for subject, start, speed in cast.values():
                x = round(start + speed * step / RATE)
                place = np.s_[120 : 120 + ROWS, x : x + COLUMNS]
                image[place] = subject.patch(random, image[place].copy())
                boxes.append(np.add(BOX, [x, 120] * 2))
            frames.append((len(frames) / RATE, boxes, list(cast), image))
    return frames


def ids_by_name(frames, camera=lambda number, image: image):
    """Every id that each name held, with ids counted from 0 as they appear."""
    tracker, held, order = Tracker(), {}, {}
    for number, (stamp, boxes, names, image) in enumerate(frames):
        tracks = tracker.update(boxes, stamp=stamp, image=camera(number, image))
        for identity, index in zip(tracks.ids, tracks.detection_index, strict=True):
            if index >= 0:
                held.setdefault(names[index], {})[order.setdefault(identity, len(order))] = None
    return {name: list(ids) for name, ids in held.items()}


def last_id(frames, name):
    tracker = Tracker()
    for stamp, boxes, _, image in frames:
        tracks = tracker.update(boxes, stamp=stamp, image=image)
    return tracks.ids[tracks.detection_index == frames[-1][2].index(name)].item()


def test_a_person_returns_elsewhere_while_a_stranger_takes_their_place():
    before = film((2, {"ann": (ANN, 100, 20)}))
    after = film((2, {"ann": (ANN, 100, 20)}), (6, {}), (1.5, {"bob": (BOB, 140, 0), "ann": (ANN, 1000, -40)}))
    assert last_id(after, "ann") == last_id(before, "ann") != last_id(after, "bob")


def relay(*subjects):
    """Two walk together and leave; later two others come by."""
    a, b, c, d = subjects
    return film((2, {"a": (a, 100, 40), "b": (b, 500, -40)}), (4, {}), (2, {"c": (c, 800, 40), "d": (d, 1100, 0)}))


def noisy(image, number):
    return image + np.random.default_rng(number).integers(0, 12, image.shape, np.uint8)


CAMERAS = {
    "clear": lambda number, image: image,
    "grey": lambda number, image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY),
    "dark": lambda number, image: noisy(image // 40, number),
    "noise": lambda number, image: noisy(image * 0, number) * 20,
    "blank": lambda number, image: image * 0,
    "blinking": lambda number, image: image * (number % 4 > 0),
    "dropping": lambda number, image: image if number % 3 else None,
    "stopping": lambda number, image: image if number < 15 else None,
    "frozen": lambda number, image: STREET,
}
OTHERS = {
    "lookalikes": (ANN,) * 4,
    "things": tuple(Thing.invent(Random(seed)) for seed in range(4)),
    "copies": (Thing.invent(Random(0)),) * 4,
}


@pytest.mark.parametrize(("cast", "camera"), [("people", name) for name in CAMERAS] + [(n, "clear") for n in OTHERS])
def test_images_spoil_nothing_that_boxes_get_right(cast, camera):
    assert ids_by_name(relay(*OTHERS.get(cast, (ANN, BOB, CAT, DAN))), CAMERAS[camera]) == {
        "a": [0],
        "b": [1],
        "c": [2],
        "d": [3],
    }


def test_ids_survive_a_jolt_of_the_camera_that_swaps_two_places():
    frames = film((2, {"a": (ANN, 500, 0), "b": (ANN, 570, 0)}))
    for number in range(12, len(frames)):
        stamp, boxes, names, image = frames[number]
        frames[number] = stamp, np.add(boxes, [70, 0] * 2), names, np.roll(image, 70, axis=1)
    assert ids_by_name(frames) == {"a": [0], "b": [1]}


def first_frame(boxes, cascade=None):
    cascade = cascade or Tracker()._cascade
    detections = Detections(
        with_angles(np.reshape(boxes, (-1, 4))), np.ones(len(boxes), np.float32), np.full(len(boxes), -1)
    )
    return cascade.lifecycle.predict(detections, 0.0, Settings())


def test_the_flow_is_skipped_while_boxes_fit_their_tracks_but_the_image_is_kept():
    tracker, inputs, box = Tracker(), FrameInputs(camera=CameraMotion()), np.array([100, 100, 160, 250])
    tracker.update([box])

    def motion(shift):
        inputs.set_image(np.roll(STREET, shift, axis=1))
        return inputs.camera_motion(first_frame([box + np.array([shift, 0] * 2)], tracker._cascade), Settings())

    assert motion(0) is UNKNOWN and motion(2) is UNKNOWN
    assert motion(32)[0, 2] == pytest.approx(30, abs=1)


def test_camera_motion_is_measured_only_from_the_frame_before():
    inputs = FrameInputs(camera=CameraMotion())
    nobody = first_frame([])

    def frame(image, asked=True):
        inputs.set_image(image)
        return inputs.camera_motion(nobody, Settings(camera_motion=asked))

    for skipped in (None, STREET):  # no image, or one that came while `camera_motion` was off
        frame(STREET)
        frame(skipped, asked=skipped is None)
        assert frame(STREET) is UNKNOWN
        assert frame(STREET).shape == (2, 3)
