"""Real transformers detectors that are small enough to build in a test."""

import pytest

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")


def random_network(queries=8):
    torch.manual_seed(0)
    config = transformers.YolosConfig(
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=1,
        intermediate_size=16,
        image_size=[32, 32],
        num_detection_tokens=queries,
        initializer_range=0.3,
        id2label={0: "person", 1: "dog"},
    )
    return transformers.YolosForObjectDetection(config)


def save(network, folder):
    network.save_pretrained(folder)
    transformers.YolosImageProcessorPil(size={"shortest_edge": 32, "longest_edge": 64}).save_pretrained(folder)
    return folder


def save_dog_detector(folder):
    """It sees one dog in every image, at a score of 0.91, in a centred box of half the image's width and height."""
    network = random_network(queries=1)
    for head, answer in [(network.class_labels_classifier, [0.0, 3.0, 0.0]), (network.bbox_predictor, [0.0] * 4)]:
        head.layers[-1].weight.data.zero_()
        head.layers[-1].bias.data = torch.tensor(answer)
    return save(network, folder)
