import numpy as np
import pytest

from transmot_ros.stream.codecs.detection2d_array import write_detections
from transmot_ros.stream.codecs.message import DetectionMessage
from transmot_ros.stream.header import SECOND, Header
from transmot_ros.stream.pipeline import Pipeline

BOX = np.array([[40.0, 20, 100, 170]])


class Topic(Pipeline):
    """Every camera sees the same box, so only the frame_id can keep them apart."""

    def __init__(self):
        self.warnings = []
        super().__init__({"device": "cpu"}, self.warnings.append)

    def send(self, frame_id, seconds, boxes=BOX):
        header = Header.at(round((100 + seconds) * SECOND), frame_id)
        data = write_detections(DetectionMessage(header, boxes, np.full(len(boxes), 0.9), np.full(len(boxes), "")))
        frame = self.track(data, header.stamp)
        assert frame.header == header
        return frame

    def ids(self, frame_id, seconds, boxes=BOX):
        return self.send(frame_id, seconds, boxes).tracks.ids.tolist()


@pytest.mark.parametrize("clock_offset", [0.0, 0.01, -50.0, 3000.0])
def test_a_second_camera_is_refused_and_named_and_disturbs_nothing(clock_offset):
    topic = Topic()
    answers = [(topic.ids("left", n / 30), topic.ids("right", n / 30 + clock_offset)) for n in range(40)]
    assert answers[5:] == [([1], [])] * 35
    (warning,) = topic.warnings
    assert "Two cameras" in warning and "'left' and 'right'" in warning
    assert (topic.counts["refused frames"], topic.counts["stray frames"]) == (40, 0)


@pytest.mark.parametrize("pattern", ["l" + "r" * 30, "l" * 30 + "r", "l" * 10 + "r" * 10, "llrrr", "lrm"])
def test_cameras_never_share_an_id_whatever_their_rates_and_bursts(pattern):
    topic, ids = Topic(), {name: set() for name in pattern}
    for number, name in enumerate(pattern * 10):
        ids[name].update(topic.ids(name, number / 30))
    every = [track for own in ids.values() for track in own]
    assert 1 <= len(every) == len(set(every)) <= 2
    assert any("Two cameras" in warning for warning in topic.warnings)


@pytest.mark.parametrize("rate", [0.5, 30, 120])
def test_a_lasting_change_of_frame_id_is_followed_from_its_third_message(rate):
    topic = Topic()
    ids = [topic.ids("old" if n < 10 else "new", n / rate) for n in range(20)]
    assert ids[9:] == [[1], [], []] + [[2]] * 8
    (warning,) = topic.warnings
    assert "changed from 'old' to 'new'" in warning


def test_the_second_camera_takes_over_when_the_first_stops():
    topic = Topic()
    for n in range(60):
        if n < 10:
            topic.ids("left", n / 30)
        ids = topic.ids("right", n / 30)
    assert ids == [2]


def test_an_empty_array_without_a_frame_id_is_no_second_camera():
    topic = Topic()
    for n in range(40):
        ids = topic.ids("", n / 30, BOX[:0]) if n < 3 or 20 <= n < 25 else topic.ids("camera", n / 30)
    assert ids == [1] and not topic.warnings


def test_a_detector_that_numbers_its_frames_in_frame_id_is_tracked():
    topic = Topic()
    assert [topic.ids(str(n), n / 30) for n in range(30)][15:] == [[1]] * 15


def test_the_second_cameras_images_are_not_used(image_message):
    topic, shades = Topic(), []
    for n in range(10):
        stamp = round((100 + n / 30) * SECOND)
        for name, shade in ("left", 50), ("right", 200):
            topic.add_image(image_message(np.full((180, 320, 3), shade, np.uint8), stamp=stamp, frame_id=name))
        shades.append(topic.send("left", n / 30).image[0, 0, 0])
        topic.send("right", n / 30)
    assert shades[2:] == [50] * 8
    assert [len(topic.predict(Header.at(stamp, name), 0).tracks) for name in ("left", "right")] == [1, 0]
