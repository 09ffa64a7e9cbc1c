"""sensor_msgs/Image and CompressedImage, from rclpy or from rosbags, as arrays.

cv_bridge is not used, because it misreads some padded rows and does not know every encoding here.
"""

import re
from typing import Any, NamedTuple

import cv2
import numpy as np

from transmot_ros.stream.rvl import read_rvl


class Encoding(NamedTuple):
    """How an encoding lays out its samples, and OpenCV's way from them to BGR."""

    sample: str
    channels: int
    to_bgr: int | None
    rows: float = 1.0  # stored for each row of the picture


# OpenCV names a Bayer pattern from the second row and column; ROS, from the first.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2BGR,
    "bggr": cv2.COLOR_BayerRG2BGR,
    "gbrg": cv2.COLOR_BayerGR2BGR,
    "grbg": cv2.COLOR_BayerGB2BGR,
}
_COLOURS = {
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "mono": (1, cv2.COLOR_GRAY2BGR),
    **{f"bayer_{pattern}": (1, code) for pattern, code in _BAYER.items()},
}
ENCODINGS = {
    **{f"{name}{bits}": Encoding(f"u{bits // 8}", *layout) for name, layout in _COLOURS.items() for bits in (8, 16)},
    **{
        f"{bits}UC{_COLOURS[name][0]}": Encoding(f"u{bits // 8}", *_COLOURS[name])
        for name in ("mono", "bgr", "bgra")
        for bits in (8, 16)
    },
    **dict.fromkeys(("yuv422", "uyvy"), Encoding("u1", 2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), Encoding("u1", 2, cv2.COLOR_YUV2BGR_YUY2)),
    "nv12": Encoding("u1", 1, cv2.COLOR_YUV2BGR_NV12, rows=1.5),
    "nv21": Encoding("u1", 1, cv2.COLOR_YUV2BGR_NV21, rows=1.5),
    "32FC1": Encoding("f4", 1, None),
}
_DEPTH_ENCODINGS = ("16UC1", "mono16", "32FC1")
_DEPTH_HEADER = 12  # bytes before the picture in compressedDepth: an enum, and the two float32 that quantised it
# BT.601 with video levels, which is how OpenCV reads the other YUV encodings. It has no such conversion for 4:4:4.
_BGR_FROM_YUV = np.array([[1.164, 2.018, 0], [1.164, -0.391, -0.813], [1.164, 0, 1.596]]) @ np.column_stack(
    [np.eye(3), [-16, -128, -128]]
)


def _samples(message: Any) -> np.ndarray:
    """An Image's samples as (rows, width, channels), without a copy where byte order and alignment allow."""
    encoding = ENCODINGS.get(message.encoding)
    if encoding is None:
        raise ValueError(f"the encoding {message.encoding[:40]!r} is unknown")
    sample = np.dtype(encoding.sample).newbyteorder(">" if message.is_bigendian else "<")
    rows, pixel = int(message.height * encoding.rows), encoding.channels * sample.itemsize
    if not (rows and message.width) or message.step < message.width * pixel:
        raise ValueError(f"a size of {message.width}×{message.height} with a step of {message.step} holds no picture")
    if len(message.data) < rows * message.step:
        raise ValueError(f"its data has {len(message.data)} bytes, and its header says {rows * message.step}")
    shape, strides = (rows, message.width, encoding.channels), (message.step, pixel, sample.itemsize)
    return np.require(np.ndarray(shape, sample, message.data, strides=strides), encoding.sample, "A")


def read_bgr(message: Any) -> np.ndarray:
    """An Image or CompressedImage as (H, W, 3) uint8 BGR, or a ValueError that says why not."""
    try:
        if hasattr(message, "format"):
            return _decompressed(message)
        return _from_nv24(message) if message.encoding == "nv24" else _converted(message, _samples(message))
    except cv2.error as error:
        raise ValueError(f"OpenCV cannot convert it ({error.err})") from error


def read_depth(message: Any) -> np.ndarray:
    """A depth Image or CompressedImage as (H, W): uint16 millimetres or float32 metres."""
    if hasattr(message, "format"):
        return _decompressed_depth(message)
    if message.encoding not in _DEPTH_ENCODINGS:
        raise ValueError(f"the encoding {message.encoding[:40]!r} is neither 16UC1 nor 32FC1")
    return _samples(message)[..., 0]


def read_vectors(message: Any, count: int) -> np.ndarray:
    """A 32FC1 Image that has a row for each of `count` detections, as (count, width)."""
    if message.encoding != "32FC1" or message.height != count:
        raise ValueError("they must be 32FC1, with a row for each detection")
    return _samples(message)[..., 0]


def _decompressed(message: Any) -> np.ndarray:
    """image_transport's format is "ORIGINAL; CODEC compressed [STORED]", with two encodings. Any other means BGR."""
    original, separator, rest = message.format.partition(";")
    if "compressedDepth" in rest:
        raise ValueError("compressedDepth is depth, not a picture")
    named = re.search(r"compressed (\w+)", rest)
    stored = named[1] if named else original.strip() if separator else ""
    data = np.frombuffer(message.data, np.uint8)
    if stored.startswith("bayer_") and stored in ENCODINGS:
        return cv2.cvtColor(_decoded(data, cv2.IMREAD_GRAYSCALE), _BAYER[stored[6:10]])
    image = _decoded(data, cv2.IMREAD_COLOR)
    return cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if stored.startswith("rgb") else image


def _decompressed_depth(message: Any) -> np.ndarray:
    """compressedDepth, or a plain 16-bit PNG or floating-point TIFF from the `compressed` transport."""
    data, (original, _, codec) = np.frombuffer(message.data, np.uint8), message.format.partition(";")
    # Old versions of compressedDepth name no codec, and then always hold a PNG.
    has_header = "compressedDepth" in codec or data[_DEPTH_HEADER:][:4].tobytes() == b"\x89PNG"
    picture = data[_DEPTH_HEADER:] if has_header else data
    depth = read_rvl(picture) if "rvl" in codec else _decoded(picture, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    if depth.ndim != 2 or depth.dtype not in (np.uint16, np.float32):
        raise ValueError(f"a picture in the format {message.format[:40]!r} is neither 16UC1 nor 32FC1")
    if not (has_header and original.strip() == "32FC1"):
        return depth
    scale, offset = data[4:_DEPTH_HEADER].view("<f4")  # Metres were stored as scale / metres + offset, and holes as 0.
    with np.errstate(all="ignore"):
        return np.where(depth, scale / (depth.astype(np.float32) - offset), np.float32(np.nan))


def _decoded(data: np.ndarray, flags: int) -> np.ndarray:
    try:
        image = cv2.imdecode(data, flags | cv2.IMREAD_IGNORE_ORIENTATION)
    except cv2.error as error:
        raise ValueError(f"OpenCV cannot decode it ({error.err})") from error
    if image is None:
        raise ValueError("its data is no whole JPEG or PNG")
    return image


def _from_nv24(message: Any) -> np.ndarray:
    """A plane of Y, and then one of U and V in turn, whose rows are twice as long."""
    height, width, data = message.height, message.width, np.frombuffer(message.data, np.uint8)
    # `step` is a row of Y to some drivers. To others it is all that a row takes, so that step × height is the data.
    step = message.step if len(data) >= 3 * height * message.step else message.step // 3
    if not (height and 0 < width <= step and len(data) >= 3 * height * step):
        raise ValueError(f"{len(data)} bytes with a step of {message.step} hold no nv24 picture of {width}×{height}")
    luma, chroma = np.split(data[: 3 * height * step], [height * step])
    planes = luma.reshape(height, step)[:, :width], chroma.reshape(height, step, 2)[:, :width]
    return cv2.transform(cv2.merge(planes), _BGR_FROM_YUV)


def _converted(message: Any, values: np.ndarray) -> np.ndarray:
    if values.dtype == np.float32:
        raise ValueError("32FC1 is depth, not a picture")
    if values.shape[2] == 2 and message.width % 2:  # OpenCV would write past the end of its result
        raise ValueError(f"YUV 4:2:2 needs an even width, not {message.width}")
    if values.dtype == np.uint16:
        values = cv2.convertScaleAbs(values, alpha=255 / 65535)
    code = ENCODINGS[message.encoding].to_bgr
    return np.ascontiguousarray(values) if code is None else cv2.cvtColor(values, code)
