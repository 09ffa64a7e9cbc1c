import subprocess
import sys
from random import Random

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from transmot_ros.runtime.torch_engine import TorchEngine, load_into
from transmot_ros.training.appearance.figures import Person, scenery
from transmot_ros.training.appearance.patches import BOX, COLUMNS, ROWS
from transmot_ros.vision.appearance import Appearance
from transmot_ros.vision.crops import HEIGHT, LEVELS, OUTSIDE, TONES, WIDTH, gather, sample_grid
from transmot_ros.vision.encoder import Encoder

IMAGE = scenery(Random(0))  # 360 rows, 288 columns
BOXES = np.array([[10, 20, 60, 150], [-15, 200, 70, 400], [100.5, 50.2, 112.1, 80.9], [0, 0, 288, 360]])
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


@pytest.fixture(scope="module")
def appearance():
    return Appearance()


def crop_of(box):
    (crop,) = gather(IMAGE, *sample_grid(np.array([box], float), *IMAGE.shape[:2]), LEVELS)
    return crop.transpose(1, 2, 0)


def test_a_crop_is_the_box_resized():
    expected = cv2.resize(IMAGE[40 : 40 + 2 * HEIGHT, 30 : 30 + 2 * WIDTH], (WIDTH, HEIGHT))
    assert np.abs(crop_of([30, 40, 30 + 2 * WIDTH, 40 + 2 * HEIGHT]) - expected).max() <= 1


def test_what_lies_beyond_the_image_is_grey_and_keeps_its_place():
    crop = crop_of([0, 360 - HEIGHT // 2, WIDTH, 360 + HEIGHT // 2])
    assert (crop[HEIGHT // 2 :] == OUTSIDE).all()
    assert (crop[: HEIGHT // 2] == IMAGE[-HEIGHT // 2 :, :WIDTH]).all()


@pytest.mark.parametrize("name", ["appearance", "appearance-drawn"])
def test_people_are_recognised_in_another_pose_place_and_size(name):
    appearance, random = Appearance(name), Random(1234)
    people = [Person.invent(random) for _ in range(30)]

    def look(person, scale):
        patch = person.patch(random, scenery(random)[:ROWS, :COLUMNS].copy())
        return appearance.embed(cv2.resize(patch, None, fx=scale, fy=scale), scale * BOX[None])[0]

    likeness = np.array([look(each, 3) for each in people]) @ np.array([look(each, 0.8) for each in people]).T
    assert (likeness.argmax(1) == np.arange(30)).mean() >= 0.85


@pytest.mark.parametrize(
    "box", [[400, 0, 450, 100], [-90, 0, 10, 100], [5, 5, 8, 100], [5, 5, 5, 5], [50, 90, 10, 10], [np.nan] * 4]
)
def test_a_box_that_shows_nothing_gives_zeros_and_spares_the_others(appearance, box):
    embeddings = appearance.embed(IMAGE, [box, BOXES[0]])
    assert not embeddings[0].any()
    assert embeddings[1] == pytest.approx(appearance.embed(IMAGE, BOXES[:1])[0], abs=1e-5)


@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 255, 255), (0, 135, 0)])
def test_a_blank_frame_gives_zeros(appearance, colour):
    assert not appearance.embed(np.full_like(IMAGE, colour), BOXES).any()


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(*[st.floats() | st.floats(-50, 400)] * 4), max_size=5),
    st.integers(0, 360),
    st.integers(0, 288),
)
def test_any_boxes_in_any_image_give_unit_vectors_or_zeros(appearance, boxes, rows, columns):
    embeddings = appearance.embed(IMAGE[:rows, :columns], boxes)
    assert embeddings.shape == (len(boxes), appearance.width) and embeddings.dtype == np.float32
    assert set(np.linalg.norm(embeddings, axis=1).round(3)) <= {0, 1}


def test_views_and_read_only_buffers_give_the_same_result_and_are_left_alone(appearance):
    expected = appearance.embed(IMAGE, BOXES)
    assert IMAGE.flags.writeable
    for image in (IMAGE[..., ::-1].copy()[..., ::-1], np.frombuffer(IMAGE.tobytes(), np.uint8).reshape(IMAGE.shape)):
        assert (appearance.embed(image, BOXES) == expected).all()


def test_a_crowd_is_embedded_like_its_members(appearance):
    crowd = appearance.embed(IMAGE, np.tile(BOXES, (9, 1)))
    assert crowd == pytest.approx(np.tile(appearance.embed(IMAGE, BOXES), (9, 1)), abs=1e-5)


def test_torch_encodes_like_the_export(appearance):
    crops = gather(IMAGE, *sample_grid(BOXES, *IMAGE.shape[:2]), TONES)
    (embeddings,) = TorchEngine(load_into(Encoder(**appearance.weights.config), appearance.weights), "cpu")(crops)
    assert embeddings == pytest.approx(appearance.embed(IMAGE, BOXES), abs=1e-4)


@needs_cuda
@pytest.mark.parametrize("device", ["cuda", "auto"])
def test_cuda_embeds_like_the_cpu_for_any_crowd_and_frame(appearance, device):
    on_gpu = Appearance(device=device)
    for scale, copies in [(1, 100), (1, 1), (5, 20), (10, 20), (1, 15), (1, 16)]:
        image = cv2.resize(IMAGE, None, fx=scale, fy=scale)
        boxes = scale * np.tile([*BOXES, [400, 0, 450, 100]], (copies, 1))
        np.testing.assert_allclose(on_gpu.embed(image, boxes), appearance.embed(image, boxes), atol=1e-2)


def test_the_cpu_path_does_not_import_torch():
    code = "import sys, transmot_ros.vision.appearance as a; a.Appearance(); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_missing_encoder_is_named():
    with pytest.raises(FileNotFoundError, match="nowhere"):
        Appearance("nowhere.safetensors")
