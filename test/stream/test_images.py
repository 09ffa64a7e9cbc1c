from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from transmot_ros.stream.images import read_bgr, read_depth

# Four flat patches, so that encodings with less colour resolution are exact away from the edges.
COLOURS = np.array([[[200, 60, 30], [40, 180, 70]], [[50, 70, 210], [128, 128, 128]]], np.uint8)
BGR = COLOURS.repeat(8, axis=0).repeat(12, axis=1)
GREY = cv2.cvtColor(BGR, cv2.COLOR_BGR2GRAY)
ALPHA = np.full_like(GREY, 255)


def mosaic(pattern):
    raw = np.empty_like(GREY)
    for index, colour in enumerate(pattern):
        raw[index // 2 :: 2, index % 2 :: 2] = BGR[index // 2 :: 2, index % 2 :: 2, "bgr".index(colour)]
    return raw


def yuv():
    planes = cv2.cvtColor(BGR, cv2.COLOR_BGR2YUV_I420)
    return planes[:16], planes[16:20].reshape(8, 12), planes[20:].reshape(8, 12)


def packed(luma_first):
    y, u, v = yuv()
    chroma = np.dstack([u, v]).reshape(8, 24).repeat(2, axis=0)
    return np.dstack([y, chroma] if luma_first else [chroma, y])


def semi_planar(u_first):
    y, u, v = yuv()
    return np.vstack([y, np.dstack([u, v] if u_first else [v, u]).reshape(8, 24)])


def wide(values):
    return values.astype(np.uint16) * 257


IN_COLOUR = {
    "bgr8": BGR,
    "8UC3": BGR,
    "rgb8": BGR[..., ::-1],
    "rgb16": wide(BGR[..., ::-1]),
    "bgra8": np.dstack([BGR, ALPHA]),
    "8UC4": np.dstack([BGR, ALPHA]),
    "rgba8": np.dstack([BGR[..., ::-1], ALPHA]),
    "yuv422": packed(luma_first=False),
    "yuv422_yuy2": packed(luma_first=True),
    "nv12": semi_planar(u_first=True),
    "nv21": semi_planar(u_first=False),
    "bayer_rggb16": wide(mosaic("rggb")),
    **{f"bayer_{pattern}8": mosaic(pattern) for pattern in ("rggb", "bggr", "gbrg", "grbg")},
}
IN_GREY = {"mono8": GREY, "8UC1": GREY, "mono16": wide(GREY), "16UC1": wide(GREY)}


@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize("encoding", IN_COLOUR | IN_GREY)
def test_every_encoding_gives_the_same_picture(image_message, encoding, padding):
    image = read_bgr(image_message((IN_COLOUR | IN_GREY)[encoding], encoding, padding=padding, height=16))
    expected = BGR if encoding in IN_COLOUR else np.dstack([GREY] * 3)
    assert image.shape == BGR.shape and image.dtype == np.uint8
    np.testing.assert_allclose(image[4::8, 6::12], expected[4::8, 6::12].astype(float), atol=3)


def test_big_endian_samples_are_swapped(image_message):
    depth = np.array([[1, 2000]], ">u2")
    assert read_depth(image_message(depth, "16UC1", is_bigendian=1)).tolist() == [[1, 2000]]


@pytest.mark.parametrize("extension", [".jpg", ".png"])
def test_compressed_images_are_decoded(extension):
    large = BGR.repeat(4, axis=0).repeat(4, axis=1)
    image = read_bgr(SimpleNamespace(format="", data=cv2.imencode(extension, large)[1].ravel()))
    np.testing.assert_allclose(image[16::32, 24::48], COLOURS.astype(float), atol=3)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"encoding": "h264"}, "'h264' is unknown"),
        ({"height": 17}, "has 1152 bytes, and its header says 1224"),
        ({"step": 10}, "holds no picture"),
        ({"width": 0}, "holds no picture"),
        ({"encoding": "32FC1", "width": 4}, "depth"),
        ({"encoding": "yuyv", "width": 5}, "even width"),
        ({"encoding": "nv12", "width": 5, "height": 3}, "OpenCV"),
        ({"format": "jpeg"}, "JPEG or PNG"),
        ({"format": "jpeg", "data": b""}, "OpenCV"),
    ],
)
def test_an_unreadable_image_says_why(image_message, fields, cause):
    with pytest.raises(ValueError, match=cause):
        read_bgr(image_message(BGR, **fields))


def test_a_picture_is_no_depth(image_message):
    with pytest.raises(ValueError, match="neither 16UC1 nor 32FC1"):
        read_depth(image_message(BGR))
