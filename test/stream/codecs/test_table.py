"""What every codec must do, whatever comes."""

import contextlib
import dataclasses
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from transmot_ros.stream.codecs.message import Attachments, DetectionMessage
from transmot_ros.stream.codecs.table import CODECS
from transmot_ros.stream.header import Header

pytestmark = pytest.mark.parametrize("codec", CODECS.values(), ids=list(CODECS))
BOXES = {4: [[1.0, 2, 11, 32], [-5, 0.5, 0, 7.25]], 7: [[1.0, 2, 3, 4, 2, 1.5, 0.5], [-5, 0.5, 0, 0.1, 0.1, 0.2, -3]]}
# A yolo detection's 3D box in the frame "odom", a mask of two points, and one keypoint of each kind.
ATTACHED = struct.pack(
    "<10dI8s3I4dIi3dIi4dI5s",
    *range(1, 11),
    5,
    b"odom",
    9,
    9,
    2,
    *range(4),
    1,
    7,
    *range(3),
    1,
    7,
    *range(4),
    5,
    b"odom",
)


def message(codec):
    attachments = Attachments(np.frombuffer(ATTACHED, np.uint8), np.array([[0, len(ATTACHED)], [0, 0]]))
    boxes, classes = np.array(BOXES[codec.box_size]), np.array(["véhicule", "7"])
    return DetectionMessage(Header(12, 34, "cam"), boxes, np.array([0.25, -2.5]), classes, attachments=attachments)


def test_a_message_survives_writing_and_reading(codec):
    sent = message(codec)
    data = codec.write(sent, np.array([7, 2**63 - 1]))
    read = codec.read(data)
    np.testing.assert_allclose(read.boxes, sent.boxes)
    assert (read.header, read.scores.tolist(), read.classes.tolist()) == (sent.header, [0.25, -2.5], ["véhicule", "7"])
    assert read.angles is None and read.orientations is None
    assert codec.read_ids(data) == ["7", str(2**63 - 1)]


def test_limits_are_named(codec):
    with pytest.raises(ValueError, match="max_detections"):
        codec.read(codec.write(message(codec)), limit=1)
    with pytest.raises(ValueError, match="255 bytes"):
        codec.read(codec.write(dataclasses.replace(message(codec), classes=np.array(["x" * 256, ""]))))


@pytest.mark.parametrize("field", ["scores", "classes"])
def test_arrays_of_different_lengths_are_refused(codec, field):
    sent = message(codec)
    with pytest.raises(ValueError):
        codec.write(dataclasses.replace(sent, **{field: getattr(sent, field)[:1]}))


def test_every_truncation_is_refused(codec):
    data = codec.write(message(codec))
    for length in range(len(data)):
        with pytest.raises(ValueError):
            codec.read(data[:length])


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.lists(st.tuples(st.integers(0, 1100), st.binary(min_size=1, max_size=8)), max_size=6), st.integers(0, 3000))
def test_garbled_and_cut_bytes_are_refused_or_can_be_answered(codec, damage, length):
    data = bytearray(codec.write(message(codec)))
    for position, garbage in damage:
        start = position % len(data)
        data[start : start + len(garbage)] = garbage
    read = None
    with contextlib.suppress(ValueError):
        read = codec.read(bytes(data[: -length if length < 100 else None]))
    if read is not None:
        assert np.isfinite(read.scores).all() and (read.poses is None or np.isfinite(read.poses).all())
        assert len(codec.read(codec.write(read)).boxes) == len(read.boxes)
