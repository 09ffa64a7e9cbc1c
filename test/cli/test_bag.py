import sqlite3
from contextlib import closing

import cv2
import numpy as np
import pytest
import yaml

UPSTREAM_HASH = "RIHS01_214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968"


def check_messages(walk, detections, images):
    assert [len(message.detections) for message in detections] == [2] * 10 + [0] * 10 + [2] * 10
    first = detections[0].detections[0]
    box, hypothesis = first.bbox, first.results[0].hypothesis
    assert (box.center.position.x, box.center.position.y, box.size_x, box.size_y) == (43, 65, 40, 90)
    assert (hypothesis.class_id, hypothesis.score, first.id) == ("1", 0.95, "")
    stamps = [[m.header.stamp.sec * 10**9 + m.header.stamp.nanosec for m in topic] for topic in (detections, images)]
    assert stamps[0] == stamps[1] and set(np.diff(stamps[0])) == {10**8}
    data = np.frombuffer(bytes(images[2].data), np.uint8)
    image = cv2.imdecode(data, cv2.IMREAD_COLOR) if hasattr(images[2], "format") else data.reshape(240, 320, 3)
    np.testing.assert_array_equal(image, cv2.imread(str(walk / "img1/000003.jpg")))


@pytest.mark.parametrize(("image_format", "topic"), [("raw", "/image"), ("png", "/image/compressed")])
def test_an_independent_reader_decodes_a_bag_from_its_own_definitions(transmot, walk, tmp_path, image_format, topic):
    decoder = pytest.importorskip("mcap_ros2.decoder")
    from mcap.reader import make_reader

    transmot("bag", walk, tmp_path / "bag", "--mcap", "--image-format", image_format)
    with (tmp_path / "bag/bag.mcap").open("rb") as file:
        messages = list(make_reader(file, decoder_factories=[decoder.DecoderFactory()]).iter_decoded_messages())
    topics = [[m.decoded_message for m in messages if m.channel.topic == name] for name in ("/detections", topic)]
    check_messages(walk, *topics)


def test_rclpy_decodes_the_sqlite_rows(transmot, walk, tmp_path):
    deserialize = pytest.importorskip("rclpy.serialization").deserialize_message
    types = {
        "/detections": pytest.importorskip("vision_msgs.msg").Detection2DArray,
        "/image": pytest.importorskip("sensor_msgs.msg").Image,
    }
    transmot("bag", walk, tmp_path / "bag")
    query = "SELECT data FROM messages JOIN topics ON topics.id = topic_id WHERE name = ? ORDER BY timestamp"
    with closing(sqlite3.connect(tmp_path / "bag/bag.db3")) as database:
        topics = [[deserialize(data, types[topic]) for (data,) in database.execute(query, [topic])] for topic in types]
    check_messages(walk, *topics)


def test_the_default_bag_is_of_the_kind_that_humble_plays(transmot, walk, tmp_path):
    transmot("bag", walk, tmp_path / "bag", "--no-images")
    info = yaml.safe_load((tmp_path / "bag/metadata.yaml").read_text())["rosbag2_bagfile_information"]
    assert (info["version"], info["storage_identifier"], info["relative_file_paths"]) == (8, "sqlite3", ["bag.db3"])
    (topic,) = (entry["topic_metadata"] for entry in info["topics_with_message_count"])
    assert (topic["type_description_hash"], topic["offered_qos_profiles"]) == (UPSTREAM_HASH, "")


def test_nothing_is_overwritten_and_a_failure_leaves_no_bag(transmot, walk, tmp_path):
    assert "exists already" in transmot("bag", walk, walk, status=1).err
    (walk / "img1/000020.jpg").write_text("damaged")
    assert "000020.jpg is not a readable image" in transmot("bag", walk, tmp_path / "out/bag", status=1).err
    assert not list((tmp_path / "out").iterdir())
