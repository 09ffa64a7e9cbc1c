import json
import sys

import numpy as np
import pytest
from tiny_detector import random_network, save, save_dog_detector, torch, transformers

from transmot_ros.detector import Detector

IMAGE = np.random.default_rng(0).integers([255, 128, 32], size=(120, 200, 3), dtype=np.uint8)  # mostly blue


@pytest.fixture
def folder(tmp_path):
    return save_dog_detector(tmp_path / "model")


def change_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_boxes_are_in_the_images_pixels_and_classes_are_names(folder):
    boxes, scores, classes = Detector(folder, "cpu")(IMAGE)
    assert (boxes.tolist(), classes.tolist()) == ([[50, 30, 150, 90]], ["dog"])
    assert scores == pytest.approx([0.91], abs=0.005)
    assert Detector(str(folder), "cpu", min_score=0.95)(IMAGE).boxes.shape == (0, 4)


def test_a_bgr_image_gives_what_transformers_own_pipeline_finds_in_the_rgb_one(tmp_path):
    from PIL import Image

    save(random_network(), tmp_path)
    pipeline = transformers.pipeline("object-detection", str(tmp_path), device="cpu")
    expected = pipeline(Image.fromarray(IMAGE[..., ::-1]), threshold=0)
    detect = Detector(tmp_path, "cpu", min_score=0)
    boxes, scores, classes = detect(IMAGE)
    assert boxes.astype(int).tolist() == [list(item["box"].values()) for item in expected]
    assert classes.tolist() == [item["label"] for item in expected]
    assert scores == pytest.approx([item["score"] for item in expected], rel=1e-4)
    assert scores != pytest.approx(detect(IMAGE[..., ::-1]).scores, rel=1e-2)


@pytest.mark.parametrize("name", ["pytorch_model.bin", "adapter_model.bin"])
def test_pickled_weights_are_refused(folder, name):
    (folder / "model.safetensors").unlink()
    torch.save(random_network(queries=1).state_dict(), folder / name)
    if name != "pytorch_model.bin":
        change_config(folder, transformers_weights=name)
    with pytest.raises(ValueError, match="safetensors"):
        Detector(folder)


def test_code_that_comes_with_a_model_is_not_run(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    change_config(folder, model_type="own", auto_map={"AutoConfig": "own.Config"})
    with pytest.raises(ValueError, match="custom code"):
        Detector(folder)
    assert not (folder / "ran").exists()


def test_a_model_cannot_choose_attention_that_would_be_fetched(folder, monkeypatch):
    monkeypatch.setenv("USE_HUB_KERNELS", "NO")  # Any attempt to fetch is then an error.
    change_config(folder, attn_implementation="flash_attention_2")
    assert len(Detector(folder, "cpu")(IMAGE).boxes) == 1


def test_what_is_no_whole_detector_is_refused_by_cause(folder, tmp_path):
    save(random_network().vit, tmp_path / "headless")
    transformers.ViTConfig().save_pretrained(tmp_path / "classifier")
    weights = folder / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:100])
    causes = {"headless": "lacks weights", "classifier": "not for object detection", "model": "cannot load"}
    for name, cause in (causes | {"missing": "not a folder", "model/config.json": "not a folder"}).items():
        with pytest.raises(ValueError, match=cause):
            Detector(str(tmp_path / name))


def test_without_transformers_the_extra_is_named(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(RuntimeError, match="'detector' extra"):
        Detector(folder)


@pytest.mark.parametrize("options", [{"device": "gpu"}, {"min_score": 30}])
def test_a_bad_option_is_named(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        Detector("unread", **options)
