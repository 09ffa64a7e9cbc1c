import contextlib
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


def compressed(format, data):
    return SimpleNamespace(format=format, data=np.frombuffer(data, np.uint8))


def png(values):
    return cv2.imencode(".png", values)[1].tobytes()


@pytest.mark.parametrize(
    ("format", "stored"),
    [
        ("rgb8; png compressed bgr8", BGR),
        ("rgb8; png compressed rgb8", BGR[..., ::-1]),
        ("bgr8; png compressed rgb8", BGR[..., ::-1]),
        ("rgb16; png compressed rgb16", wide(BGR[..., ::-1])),
        ("rgb8; tiff compressed ", BGR[..., ::-1]),
        ("bgr8; tiff compressed ", BGR),
        ("bayer_grbg8; png compressed ", mosaic("grbg")),
        ("rgb8", BGR),
        ("png", BGR),
    ],
)
def test_a_compressed_image_is_in_the_order_that_its_format_says(format, stored):
    np.testing.assert_allclose(read_bgr(compressed(format, png(stored)))[4::8, 6::12], COLOURS, atol=1)


@pytest.mark.parametrize(("padding", "step"), [(0, 24), (0, 72), (8, 32)])
def test_nv24_gives_the_same_picture(image_message, padding, step):
    y, u, v = (
        np.pad(plane.repeat(16 // len(plane), 0).repeat(16 // len(plane), 1), [(0, 0), (0, padding)]) for plane in yuv()
    )
    data = np.concatenate([y.ravel(), np.dstack([u, v]).ravel()])
    np.testing.assert_allclose(read_bgr(image_message(GREY, "nv24", data=data, step=step)), BGR.astype(float), atol=2)
    with pytest.raises(ValueError, match="no nv24 picture"):
        read_bgr(image_message(GREY, "nv24", data=data[:-1], step=step))


# Both hold these depths. The second was written by compressed_depth_image_transport's own RVL coder.
MILLIMETRES = np.array([[0, 0, 1500, 1499, 1503, 0], [65535, 1, 0, 0, 0, 9000]], np.uint16)
CODED = {"png": png(MILLIMETRES), "rvl": bytes.fromhex("060000000200000018e58f23af89281133ffff3b00b4991e")}


@pytest.mark.parametrize(
    ("format", "data"),
    [
        ("16UC1; compressedDepth png", bytes(12) + CODED["png"]),
        ("16UC1; compressedDepth rvl", bytes(12) + CODED["rvl"]),
        ("16UC1; compressedDepth", bytes(12) + CODED["png"]),
        ("16UC1", bytes(12) + CODED["png"]),
        ("16UC1; png compressed ", CODED["png"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_compressed_depth_loses_nothing(format, data):
    depth = read_depth(compressed(format, data))
    assert depth.dtype == np.uint16 and depth.tolist() == MILLIMETRES.tolist()


def test_compressed_metres_are_restored_from_their_inverse():
    metres, scale = np.array([[0.5, 2.0, np.nan, 7.0]]), 100 * 101
    offset = 1 - scale / 10
    stored = np.nan_to_num(scale / metres + offset).astype(np.uint16)
    data = np.array([0, scale, offset], "<f4").tobytes() + png(stored)
    np.testing.assert_allclose(read_depth(compressed("32FC1; compressedDepth png", data)), metres, rtol=1e-3)


@pytest.mark.parametrize("codec", CODED)
def test_cut_or_garbled_depth_is_refused_or_read(codec):
    whole, rng = np.frombuffer(bytes(12) + CODED[codec], np.uint8), np.random.default_rng(0)
    for length in range(len(whole) - (20 if codec == "png" else 0)):  # A PNG's pixels end before its checksums.
        with pytest.raises(ValueError):
            read_depth(compressed(f"32FC1; compressedDepth {codec}", whole[:length].tobytes()))
    for _ in range(300):
        data = whole.copy()
        data[rng.integers(len(data), size=2)] = rng.integers(256, size=2)
        with contextlib.suppress(ValueError):
            assert read_depth(compressed(f"32FC1; compressedDepth {codec}", data.tobytes())).ndim == 2


def test_compressed_depth_and_pictures_are_not_taken_for_each_other():
    with pytest.raises(ValueError, match="neither 16UC1 nor 32FC1"):
        read_depth(compressed("mono8; png compressed ", png(GREY)))
    with pytest.raises(ValueError, match="depth, not a picture"):
        read_bgr(compressed("16UC1; compressedDepth png", bytes(12) + CODED["png"]))
