from types import SimpleNamespace

import numpy as np
import pytest

from transmot_ros.stream import pairing
from transmot_ros.stream.codecs.detection2d_array import read_detections, write_detections
from transmot_ros.stream.codecs.message import DetectionMessage
from transmot_ros.stream.coordinates import onto_image
from transmot_ros.stream.header import SECOND, Header
from transmot_ros.stream.pipeline import Pipeline
from transmot_ros.stream.poses import NO_POSE
from transmot_ros.stream.recording import Recorded, track_recording
from transmot_ros.stream.settings import StreamSettings
from transmot_ros.stream.trackless import TRACKLESS_FRAMES

PEOPLE = np.array([[40.0, 40, 80, 160], [200, 30, 240, 150]])
PICTURE = np.random.default_rng(0).integers(256, size=(180, 320, 3), dtype=np.uint8)
HD = np.zeros((1080, 1920, 3), np.uint8)


def stamp(frame):
    return 100 * SECOND + frame * SECOND // 30


def message(frame, boxes=PEOPLE, scores=0.9, classes="person", frame_id="camera", **extras):
    scores, classes = (np.broadcast_to(values, len(boxes)) for values in (scores, classes))
    return write_detections(DetectionMessage(Header.at(stamp(frame), frame_id), boxes, scores, classes, **extras))


class Stream(Pipeline):
    def __init__(self, **settings):
        self.warnings = []
        super().__init__({"device": "cpu", **settings}, self.warnings.append)

    def play(self, frames, *arguments, **keywords):
        """The last of several alike frames."""
        return [self.track(message(frame, *arguments, **keywords), stamp(frame)) for frame in frames][-1]

    def only_warning(self):
        (warning,) = self.warnings
        return warning


def test_empty_arrays_age_the_tracks_and_are_answered():
    stream = Stream(max_occlusion=1.0)
    first = stream.play(range(5))
    empty = read_detections(stream.play(range(5, 60), np.zeros((0, 4))).serialized(stream.codec))
    assert (empty.header.stamp, len(empty.boxes)) == (stamp(59), 0)
    assert stream.play(range(60, 65)).tracks.ids.min() > first.tracks.ids.max()
    assert not stream.warnings


@pytest.mark.parametrize(
    "bad", [[np.nan, 0, 9, 9], [0, 0, np.inf, 9], [5, 5, 5, 9], [9, 9, 0, 0], [0, 0, 1e300, 1e300]]
)
def test_a_bad_box_is_dropped_and_counted_and_the_rest_are_tracked(image_message, bad):
    stream = Stream()
    for frame in range(5):
        stream.add_image(image_message(PICTURE, stamp=stamp(frame)))
        tracks = stream.play([frame], np.vstack([bad, PEOPLE])).tracks
    assert sorted(tracks.detection_index) == [1, 2]
    assert stream.tracker.dropped_boxes == stream.counts["frames with an image"] == 5


@pytest.mark.parametrize("score", [0.0, 1.0, np.nan, -3.0, 1e25])
def test_a_detector_without_useful_scores_is_tracked(score):
    tracks = Stream().play(range(20), scores=score).tracks
    assert len(tracks) == 2 and np.isfinite(tracks.scores).all()


def test_thresholds_that_let_nothing_through_are_named():
    stream = Stream(birth_threshold=1.0)
    assert not len(stream.play(range(2 * TRACKLESS_FRAMES)).tracks)
    assert "birth_threshold" in stream.only_warning()


def test_too_many_boxes_are_refused_by_name_and_harm_no_track():
    stream = Stream()
    before = stream.play(range(5))
    assert not len(stream.play([5], np.tile(PEOPLE, (5001, 1))).tracks)
    assert "max_detections is 10000" in stream.only_warning()
    assert stream.play([6]).tracks.ids.tolist() == before.tracks.ids.tolist()


@pytest.mark.parametrize("data", [b"", message(5)[:10], message(5)[:18], message(5)[:99], b"\0\0" + message(5)[2:]])
def test_a_short_or_big_endian_message_is_refused_and_counted_and_harms_no_track(data):
    stream = Stream()
    before = stream.play(range(5))
    assert not len(read_detections(stream.track(data, stamp(5)).serialized(stream.codec)).boxes)
    assert stream.counts["refused frames"] == 1 and "Refused a frame" in stream.only_warning()
    assert stream.play([6]).tracks.ids.tolist() == before.tracks.ids.tolist()


@pytest.mark.parametrize("filters", [{"classes": "dog, person"}, {"ignore_classes": "car"}])
def test_filtered_tracks_still_point_into_the_message(filters):
    tracks = Stream(**filters).play(range(5), classes=["car", "person"]).tracks
    assert (tracks.classes.tolist(), tracks.detection_index.tolist()) == (["person"], [1])


def test_a_filter_that_lets_nothing_through_names_the_classes_that_come():
    stream = Stream(classes="person")
    stream.play(range(TRACKLESS_FRAMES), classes="0")
    assert "The detector sends '0'" in stream.only_warning()


def test_a_refused_change_applies_none_of_its_settings():
    stream = Stream()
    for changes in ({"classes": "car", "tau_M": 2}, {"network_width": 0, "tau_M": 0.123}):
        with pytest.raises(ValueError, match="must be between"):
            stream.configure(**changes)
    assert stream.settings == StreamSettings() and stream.tracker.settings.tau_M != 0.123


def test_angles_and_poses_come_out_on_their_tracks_and_outlast_a_miss():
    poses = np.tile(NO_POSE, (2, 1))
    poses[:, :7] = [-1, 0, 3, 0, 1, 0, 0], [1, 0, 4, 1, 0, 0, 0]
    stream = Stream(report_threshold=0.0)
    stream.play(range(10), angles=np.array([0.1, 0.2]), poses=poses)
    frame = stream.play([10], PEOPLE[1:], angles=np.array([0.22]), poses=poses[1:])
    out = read_detections(frame.serialized(stream.codec))
    order = np.argsort(out.boxes[:, 0])
    assert frame.tracks.detection_index[order].tolist() == [-1, 0]
    np.testing.assert_allclose(out.angles[order], [0.1, 0.21], atol=0.011)
    np.testing.assert_allclose(out.poses[order, :7], poses[:, :7], atol=1e-6)


@pytest.mark.parametrize(
    ("coordinates", "box"),
    [
        ("normalized", [0.25, 0.5, 0.5, 1.0]),
        ("stretched", [160, 320, 320, 640]),
        ("letterboxed", [160, 320, 320, 500]),
        ("padded", [160, 180, 320, 360]),
    ],
)
def test_a_setting_maps_boxes_onto_the_image(coordinates, box):
    mapped = onto_image(np.array([box]), (1920, 1080), StreamSettings(box_coordinates=coordinates))
    np.testing.assert_allclose(mapped, [[480, 540, 960, 1080]])


@pytest.mark.parametrize(
    ("boxes", "picture", "frame_id", "cause"),
    [
        (PEOPLE / 320, PICTURE, "camera", "between 0 and 1"),
        (PEOPLE + 400, PICTURE, "camera", "outside its 320×180"),
        (PEOPLE, HD, "", "within 640×640 of its 1920×1080"),
    ],
)
def test_boxes_in_other_coordinates_are_tracked_without_the_image(image_message, boxes, picture, frame_id, cause):
    stream = Stream()
    for frame in range(5):
        stream.add_image(image_message(picture, stamp=stamp(frame)))
        tracks = stream.play([frame], boxes, frame_id=frame_id).tracks
    np.testing.assert_allclose(tracks.boxes[np.argsort(tracks.detection_index)], boxes, rtol=0.01)
    assert stream.counts["frames with an image"] == 0
    assert cause in stream.only_warning()


def test_mapped_boxes_use_the_image_and_come_out_in_its_pixels(image_message):
    stream = Stream(box_coordinates="normalized")
    for frame in range(5):
        stream.add_image(image_message(PICTURE, stamp=stamp(frame)))
        tracks = stream.play([frame], PEOPLE / [320, 180, 320, 180]).tracks
    np.testing.assert_allclose(tracks.boxes[np.argsort(tracks.detection_index)], PEOPLE, atol=1)
    assert stream.counts["frames with an image"] == 5 and not stream.warnings


def test_unreadable_images_and_a_change_of_size_harm_no_track(image_message):
    stream = Stream()
    ids = stream.play(range(5)).tracks.ids.tolist()
    for frame in range(5, 17):
        faults = [{}, {"encoding": "h264"}, {"height": 999 + frame}, {"width": 300, "height": 170}][frame % 4]
        stream.add_image(image_message(PICTURE, stamp=stamp(frame), **faults))
        assert stream.play([frame]).tracks.ids.tolist() == ids
    assert [warning.startswith("Cannot read an image") for warning in stream.warnings] == [True, True]
    assert stream.counts["frames with an image"] == 6


def test_a_lost_image_is_waited_for_but_a_stopped_stream_is_not(image_message):
    stream = Stream()
    assert not stream.awaits(stamp(0))
    stream.add_image(image_message(PICTURE, stamp=stamp(0)))
    waits = []
    for frame in range(6):
        waits.append(stream.awaits(stamp(frame)))
        stream.play([frame])
    assert waits == [False, True, True, True, False, False]
    stream.add_image(image_message(PICTURE, stamp=stamp(5)))
    assert stream.awaits(stamp(6))


@pytest.mark.parametrize("picture", [PICTURE[:1, :1], HD])
def test_images_without_detections_fill_a_bounded_buffer(image_message, picture):
    images, first = pairing.ImageBuffer(), image_message(picture)
    capacity = min(pairing.MAX_IMAGES, pairing.MAX_BYTES // picture.nbytes)
    for nanosec in range(capacity + 1):
        images.add(SimpleNamespace(header=SimpleNamespace(stamp=Header(0, nanosec), frame_id=""), data=first.data), 0)
    assert images.take(0, 0) is None and images.take(1, 0) is not None


@pytest.mark.parametrize("lag", [-1, 0, 9])
def test_a_recording_pairs_each_frame_with_its_own_image(image_message, lag):
    images = [Recorded(stamp(n), image=image_message(np.full_like(PICTURE, n), stamp=stamp(n))) for n in range(15)]
    detections = [Recorded(stamp(n + lag) + 1, message(n)) for n in range(15)]
    frames = track_recording(Stream(), sorted(images + detections, key=lambda recorded: recorded.arrival))
    assert [frame.image[0, 0, 0] for frame in frames] == list(range(15))


def test_predictions_end_when_the_detector_has_long_been_silent():
    stream = Stream()
    stream.play(range(5))
    assert [len(stream.predict(Header.at(stamp(frame)), 0).tracks) for frame in (10, 100)] == [2, 0]
