import resource
import signal
import struct
from fractions import Fraction

import numpy as np
import pytest

from transmot_ros.formats.frames import read_frames
from transmot_ros.formats.motchallenge import read_sequence
from transmot_ros.formats.video import write_video

av = pytest.importorskip("av")


def encode(path, milliseconds):
    """Frame n has the grey level 20 n, and a white top left corner."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=25, options={"bf": "0"}, width=64, height=48)
        stream.time_base = stream.codec_context.time_base = Fraction(1, 1000)
        for number, time in enumerate(milliseconds):
            image = np.full((48, 64, 3), 20 * number, np.uint8)
            image[:16, :16] = 255
            frame = av.VideoFrame.from_ndarray(image, "bgr24")
            frame.pts, frame.time_base = time, stream.codec_context.time_base
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def sequence_of(video):
    video.with_name("boxes.txt").write_text("1,-1,1,2,3,4,0.5\n")
    return read_sequence(video.with_name("boxes.txt"), images=video)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_a_video_of_variable_rate_has_its_own_times(tmp_path, suffix):
    times = [0, 40, 80, 200, 240, *range(400, 680, 40)]
    sequence = sequence_of(encode(tmp_path / f"clip{suffix}", times))
    assert (1000 * sequence.stamps).tolist() == pytest.approx(times)
    assert len(list(read_frames(sequence))) == 12


def test_a_cut_video_has_fewer_frames_than_its_header_says(tmp_path):
    """`ffmpeg -ss … -c copy` keeps the frames since the last key frame, at times before 0."""
    sequence = sequence_of(encode(tmp_path / "cut.mp4", range(-120, 160, 40)))
    assert [image[-1, -1, 0] for image in read_frames(sequence)] == pytest.approx([60, 80, 100, 120], abs=5)


@pytest.mark.parametrize(("cos", "sin", "corner"), [(0, 1, (0, -1)), (-1, 0, (-1, -1)), (0, -1, (-1, 0))])
def test_a_rotation_tag_is_followed_as_players_do(tmp_path, cos, sin, corner):
    """The track's matrix takes (x, y) to (x cos - y sin, x sin + y cos), with y down."""
    video = encode(tmp_path / "phone.mp4", [0, 40])
    data = bytearray(video.read_bytes())
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, cos << 16, sin << 16, 0, -sin << 16, cos << 16)
    video.write_bytes(data)
    sequence = sequence_of(video)
    image = next(read_frames(sequence))
    assert sequence.size == image.shape[1::-1] == ((48, 64) if sin else (64, 48))
    assert image[corner].min() > 200


def test_a_write_that_fails_is_an_error_and_leaves_no_file(tmp_path):
    noise = np.random.default_rng(0).integers(256, size=(30, 120, 160, 3), dtype=np.uint8)
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with (
            pytest.raises(OSError, match=r"could not write .*full\.mp4"),
            write_video(tmp_path / "full.mp4", 10) as write,
        ):
            for image in noise:
                write(image)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert not list(tmp_path.iterdir())
