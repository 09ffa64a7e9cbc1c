import cv2
import numpy as np
import pytest

from transmot_ros.vision.camera_motion import CameraMotion

NO_BOXES = np.empty((0, 4))


def texture(width=1280, height=720, seed=0):
    coarse = np.random.default_rng(seed).integers(0, 256, (height // 24, width // 24, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def moved(image, transform):
    return cv2.warpAffine(image, transform, image.shape[1::-1], borderMode=cv2.BORDER_REFLECT)


def shift(x, y):
    return np.array([[1.0, 0, x], [0, 1, y]])


def between(first, second, boxes=NO_BOXES):
    motion = CameraMotion()
    assert motion.estimate(first, NO_BOXES) is None
    return motion.estimate(second, boxes)


@pytest.mark.parametrize("size", [(1920, 1080), (1241, 375), (640, 480), (320, 240), (720, 1280)])
@pytest.mark.parametrize(("degrees", "zoom", "pan"), [(0, 1, 0), (0, 1, 0.03), (1.5, 1.02, -0.01)])
def test_pan_roll_and_zoom_are_recovered_in_full_size_pixels(size, degrees, zoom, pan):
    width, height = size
    truth = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, zoom)
    truth[:, 2] += pan * width, pan * height / 2
    image = texture(width, height)
    corners = np.array([[0, 0, 1], [width, 0, 1], [0, height, 1], [width, height, 1]])
    assert np.abs(corners @ (between(image, moved(image, truth)) - truth).T).max() < 0.002 * max(size)


def test_an_object_that_fills_most_of_the_frame_is_ignored():
    first, second, lorry = texture(), texture(), texture(860, 720, seed=1)
    first[:, :860], second[:, 20:880] = lorry, lorry
    assert between(first, second)[0, 2] == pytest.approx(20, abs=1)
    assert between(first, second, [[20, -50, 880, 900]])[0, 2] == pytest.approx(0, abs=1)


@pytest.mark.parametrize("second", [texture(seed=1), np.zeros((720, 1280, 3), np.uint8), texture(640, 360)])
def test_a_cut_a_blank_frame_or_a_new_size_gives_no_estimate(second):
    assert between(texture(), second) is None
    assert between(second, texture()) is None


def test_sensor_noise_in_the_dark_gives_no_estimate():
    assert between(*np.random.default_rng(0).integers(0, 12, (2, 720, 1280, 3), np.uint8)) is None


def test_a_dim_grey_scene_is_still_followed():
    image = texture()[..., :1].repeat(3, axis=2) // 6
    assert between(image, moved(image, shift(9, -5)))[:, 2] == pytest.approx([9, -5], abs=1)


@pytest.mark.parametrize("shape", [(0, 0), (1, 1), (2, 5000), (26, 26), (40, 30)])
def test_a_tiny_image_gives_no_estimate(shape):
    image = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    assert between(image, image) is None


def test_a_box_over_the_whole_frame_leaves_no_estimate():
    assert between(texture(), texture(), [[-1e30, -1e30, 1e30, 1e30]]) is None


def test_reset_forgets_the_previous_image():
    motion = CameraMotion()
    motion.estimate(texture(), NO_BOXES)
    motion.reset()
    assert motion.estimate(texture(), NO_BOXES) is None
    assert motion.estimate(texture(), NO_BOXES) is not None


def test_the_caller_may_reuse_its_buffer():
    motion, image = CameraMotion(), texture(320, 240)
    motion.estimate(image, NO_BOXES)
    image[:] = moved(image, shift(4, 0))
    assert motion.estimate(image, NO_BOXES)[0, 2] == pytest.approx(4, abs=0.3)


def test_a_still_camera_gives_exactly_no_motion_and_a_slight_pan_is_still_seen():
    image = texture()
    noisy = cv2.add(image, np.random.default_rng(1).integers(0, 3, image.shape, np.uint8))
    assert between(image, noisy).tolist() == shift(0, 0).tolist()
    assert between(image, moved(image, shift(3, 0)))[0] @ [640, 360, 1] == pytest.approx(643, abs=0.7)
