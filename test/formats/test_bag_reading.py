"""Bags as recorders leave them: cut off, split, of two minds about QoS, or from ROS 1."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest
import yaml
from mcap.writer import CompressionType, IndexType
from mcap.writer import Writer as McapWriter
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from transmot_ros.formats.bag import DETECTIONS, DETECTIONS_3D, Bag, is_bag, typestore, write_bag
from transmot_ros.stream.calibration import Calibration
from transmot_ros.stream.codecs.detection2d_array import write_detections
from transmot_ros.stream.codecs.message import DetectionMessage
from transmot_ros.stream.codecs.table import CODECS
from transmot_ros.stream.header import SECOND, Header
from transmot_ros.stream.images import read_depth

BOX = np.array([[10.0, 20, 50, 100]])
MESSAGES = [
    write_detections(DetectionMessage(Header.at(SECOND + n, "camera"), BOX + n, np.ones(1), np.array(["person"])))
    for n in range(40)
]
QOS = """- {history: 3, depth: 0, reliability: 1, durability: 2, deadline: {sec: 0, nsec: 0},
   lifespan: {sec: 0, nsec: 0}, liveliness: 1, liveliness_lease_duration: {sec: 0, nsec: 0},
   avoid_ros_namespace_conventions: false}"""


def read(path):
    """The detections, and all warnings as one text."""
    warnings = []
    bag = Bag(path, warnings.append)
    return [data for _, _, data in bag.messages(bag.detection_topic())], "\n".join(warnings)


def record(path, mcap=False):
    with write_bag(path, {"/detections": DETECTIONS}, mcap=mcap) as write:
        for time, data in enumerate(MESSAGES):
            write("/detections", time, data)
    return path


def record_mcap(path, messages=MESSAGES, times=range(40), **options):
    """With MCAP's reference library, in chunks of about five messages. Returns the file's bytes."""
    with path.open("wb") as file:
        writer = McapWriter(file, **{"chunk_size": 2000, "compression": CompressionType.NONE, **options})
        writer.start("ros2")
        schema = writer.register_schema(DETECTIONS, "ros2msg", typestore().generate_msgdef(DETECTIONS)[0].encode())
        channel = writer.register_channel("/detections", "cdr", schema)
        for time, data in zip(times, messages, strict=False):
            writer.add_message(channel, time, data, time)
        writer.finish()
    return path.read_bytes()


def change_metadata(bag, change):
    document = yaml.safe_load((bag / "metadata.yaml").read_text())
    change(document["rosbag2_bagfile_information"]["topics_with_message_count"][0])
    (bag / "metadata.yaml").write_text(yaml.safe_dump(document))


@pytest.mark.parametrize("zeros", [0, 4096])
@pytest.mark.parametrize("options", [{}, {"use_chunking": False}, {"chunk_size": 10**6}], ids=str)
def test_an_mcap_that_is_cut_anywhere_gives_every_whole_message(tmp_path, options, zeros):
    path = tmp_path / "run.mcap"
    whole = record_mcap(path, **options)
    ends = np.array([whole.index(data) + len(data) for data in MESSAGES])
    for size in [*np.random.default_rng(0).integers(ends[0] + 40, len(whole), 25), len(whole) - 1]:
        path.write_bytes(whole[:size] + bytes(zeros))
        messages, warnings = read(path)
        # Zeros that end the last message cannot be told from those of blocks that were never written.
        written = len(whole[:size].rstrip(b"\0")) if zeros else size
        assert messages == MESSAGES[: (ends <= written).sum()]
        assert f"was cut off. Its {len(messages)} whole messages" in warnings


@pytest.mark.parametrize("compression", [CompressionType.ZSTD, CompressionType.LZ4])
def test_a_cut_mcap_loses_at_most_one_compressed_chunk(tmp_path, compression):
    whole = record_mcap(tmp_path / "run.mcap", compression=compression, index_types=IndexType.NONE)
    (tmp_path / "run.mcap").write_bytes(whole[: len(whole) // 2])
    messages, warnings = read(tmp_path / "run.mcap")
    assert 10 <= len(messages) < 40 and messages == MESSAGES[: len(messages)] and "cut off" in warnings


@pytest.mark.parametrize("size", [0, 5, 30, 200])
def test_an_mcap_that_is_cut_before_its_first_message_says_so(tmp_path, size):
    path, warnings = tmp_path / "run.mcap", []
    path.write_bytes(record_mcap(path)[:size])
    with pytest.raises(ValueError, match="has no messages"):
        Bag(path, warnings.append).detection_topic()
    assert "was cut off. Its 0 whole messages" in warnings[0]


def test_a_cut_file_in_a_folder_is_counted_against_its_metadata(tmp_path):
    file = record(tmp_path / "run", mcap=True) / "run.mcap"
    whole = file.read_bytes()
    file.write_bytes(whole[: whole.index(MESSAGES[25]) + 9])
    messages, warnings = read(tmp_path / "run")
    assert messages == MESSAGES[:25] and "lists 40 messages on /detections, but only 25 can be read" in warnings


@pytest.mark.parametrize("metadata", [False, True], ids=["missing", "empty"])
def test_a_split_bag_without_its_metadata_is_one_recording(tmp_path, metadata):
    folder = tmp_path / "run"
    folder.mkdir()
    for part in range(12):
        whole = record_mcap(folder / f"run_{part}.mcap", MESSAGES[3 * part : 3 * part + 3])
    (folder / "run_11.mcap").write_bytes(whole[: whole.index(MESSAGES[35])])
    (folder / "run_12.mcap").touch()
    if metadata:
        (folder / "metadata.yaml").touch()
    messages, warnings = read(folder)
    assert is_bag(folder) and messages == MESSAGES[:35] and "lacks its metadata.yaml" in warnings


def test_a_folder_of_separate_files_is_no_bag(tmp_path):
    for name in "monday_0", "monday_1":
        record_mcap(tmp_path / f"{name}.mcap")
    assert not is_bag(tmp_path) and is_bag(tmp_path / "monday_0.mcap")


@pytest.mark.parametrize("indexes", [IndexType.NONE, IndexType.CHUNK])
def test_an_mcap_without_a_message_index_is_read_in_the_order_of_its_file(tmp_path, indexes):
    record_mcap(tmp_path / "run.mcap", times=[n ^ 1 for n in range(40)], index_types=indexes)
    bag = Bag(tmp_path / "run.mcap")
    pairs = zip(bag.messages(*bag.topics), bag.messages(*bag.topics), strict=True)
    assert [(first[2], second[2]) for first, second in pairs] == [(data, data) for data in MESSAGES]


def test_a_garbled_mcap_is_read_up_to_the_damage_or_refused(tmp_path):
    path, rng = tmp_path / "run.mcap", np.random.default_rng(0)
    whole = np.frombuffer(record_mcap(path), np.uint8)
    for _ in range(60):
        data = whole.copy()
        data[rng.integers(len(data))] ^= 0xFF
        path.write_bytes(data.tobytes())
        try:
            messages, warnings = read(path)
        except ValueError as error:
            assert str(path) in str(error)
        else:
            assert messages == MESSAGES or (warnings and set(messages) < set(MESSAGES))


@pytest.mark.parametrize("mcap", [False, True])
@pytest.mark.parametrize("field", [{"offered_qos_profiles": QOS}, {"type_description_hash": "RIHS01_" + 64 * "a"}])
def test_metadata_that_disagrees_with_the_storage_loses_nothing(tmp_path, mcap, field):
    change_metadata(record(tmp_path / "run", mcap), lambda topic: topic["topic_metadata"].update(field))
    assert read(tmp_path / "run") == (MESSAGES, "")


def test_fewer_messages_than_listed_never_pass_in_silence(tmp_path):
    def keep(count):
        with closing(sqlite3.connect(tmp_path / "run/run.db3")) as database, database:
            database.execute("DELETE FROM messages WHERE timestamp >= ?", [count])

    record(tmp_path / "run")
    keep(30)
    assert read(tmp_path / "run")[1].endswith("lists 40 messages on /detections, but only 30 can be read.")
    keep(0)
    with pytest.raises(ValueError, match="lists 40 messages on /detections, but only 0"):
        read(tmp_path / "run")


def test_messages_left_in_a_write_ahead_log_are_named(tmp_path):
    with closing(sqlite3.connect(record(tmp_path / "run") / "run.db3", isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode=WAL")
        database.execute("INSERT INTO messages VALUES (99, 1, 99, ?)", [MESSAGES[0]])
        assert "run.db3-wal are not read" in read(tmp_path / "run")[1]
        database.execute("PRAGMA wal_checkpoint")
    assert read(tmp_path / "run") == (MESSAGES + MESSAGES[:1], "")


@pytest.mark.parametrize("name", ["run #2", "what?", "100%25"])
def test_a_bag_stays_in_its_folder_whatever_that_is_called(tmp_path, name):
    assert read(record(tmp_path / name / name)) == (MESSAGES, "")
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("mode", ["FILE", "MESSAGE"])
def test_a_compressed_bag_is_read(tmp_path, mode):
    writer = rosbag2.Writer(tmp_path / "run", version=8)
    writer.set_compression(rosbag2.CompressionMode[mode], rosbag2.CompressionFormat.ZSTD)
    with writer:
        connection = writer.add_connection("/detections", DETECTIONS, typestore=typestore())
        for time, data in enumerate(MESSAGES):
            writer.write(connection, time, data)
    assert read(tmp_path / "run") == (MESSAGES, "")


@pytest.mark.parametrize("name", ["run.bag", "run.db3", "run.mcap", "run.txt"])
def test_another_kind_of_file_is_refused_by_name(tmp_path, name):
    (tmp_path / name).write_text("1,-1,10,20,40,80,0.9\n" * 50)
    with pytest.raises(ValueError, match=f"{name} is not a readable bag"):
        Bag(tmp_path / name)


NOETIC = {
    "ObjectHypothesisWithPose": "int64 id\nfloat64 score\ngeometry_msgs/PoseWithCovariance pose",
    "BoundingBox2D": "geometry_msgs/Pose2D center\nfloat64 size_x\nfloat64 size_y",
    "BoundingBox3D": "geometry_msgs/Pose center\ngeometry_msgs/Vector3 size",
    **{
        f"Detection{n}D": f"Header header\nObjectHypothesisWithPose[] results\nBoundingBox{n}D bbox\n{source}"
        for n, source in [(2, "sensor_msgs/Image source_img"), (3, "sensor_msgs/PointCloud2 source_cloud")]
    },
    **{f"Detection{n}DArray": f"Header header\nDetection{n}D[] detections" for n in (2, 3)},
}


@pytest.fixture(scope="module")
def noetic(tmp_path_factory):
    """A ROS 1 bag with one message on each topic."""
    store, path = get_typestore(Stores.ROS1_NOETIC), tmp_path_factory.mktemp("noetic") / "run.bag"
    for name, text in NOETIC.items():
        store.register(get_types_from_msg(text, f"vision_msgs/msg/{name}"))
    store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf/msg/tfMessage"))

    def new(kind, *fields):
        return store.types[kind.replace("/", "/msg/")](*fields)

    header = new("std_msgs/Header", 7, new("builtin_interfaces/Time", 5, 6), "camera")
    turn, size = new("geometry_msgs/Quaternion", 0, 0, 0, 1), new("geometry_msgs/Vector3", 4, 2, 1.5)
    pose = new("geometry_msgs/Pose", new("geometry_msgs/Point", 1, 2, 3), turn)
    results = [
        new("vision_msgs/ObjectHypothesisWithPose", 3, 0.8, new("geometry_msgs/PoseWithCovariance", pose, np.zeros(36)))
    ]
    depth = new("sensor_msgs/Image", header, 1, 2, "16UC1", 0, 4, np.array([1500, 2500], "<u2").view(np.uint8))
    cloud = new("sensor_msgs/PointCloud2", header, 0, 0, [], False, 0, 0, np.zeros(0, np.uint8), False)
    box = new("vision_msgs/BoundingBox2D", new("geometry_msgs/Pose2D", 30, 60, 0.25), 40, 80)
    flat = new("vision_msgs/Detection2D", header, results, box, depth)
    solid = new("vision_msgs/Detection3D", header, results, new("vision_msgs/BoundingBox3D", pose, size), cloud)
    matrices = np.zeros(5), np.ones(9), np.ones(9), np.arange(1.0, 13)
    region = new("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
    link = new("geometry_msgs/TransformStamped", header, "child", new("geometry_msgs/Transform", size, turn))
    messages = {
        "/flat": new("vision_msgs/Detection2DArray", header, [flat, flat]),
        "/solid": new("vision_msgs/Detection3DArray", header, [solid, solid]),
        "/depth": depth,
        "/info": new("sensor_msgs/CameraInfo", header, 48, 64, "plumb_bob", *matrices, 0, 0, region),
        "/tf": new("tf/tfMessage", [link, link]),
    }
    with rosbag1.Writer(path) as writer:
        for topic, message in messages.items():
            connection = writer.add_connection(topic, message.__msgtype__, typestore=store)
            writer.write(connection, SECOND, store.serialize_ros1(message, message.__msgtype__))
    return path


@pytest.mark.parametrize("converted", [False, True])
def test_a_ros_1_bag_is_read_as_it_is_or_converted(noetic, tmp_path, converted):
    if converted:
        from rosbags.convert import convert

        convert([noetic], tmp_path / "run", "mcap", 8, None, "file", None, None, [], [], [], [])
    assert is_bag(noetic)
    bag = Bag(tmp_path / "run" if converted else noetic)
    topics = {topic.name: topic for topic in bag.topics}
    flat, solid = (CODECS[topics[name].type].read(next(bag.messages(topics[name]))[2]) for name in ("/flat", "/solid"))
    assert (topics["/solid"].type, solid.boxes.tolist()) == (DETECTIONS_3D, [[1, 2, 3, 4, 2, 1.5, 0]] * 2)
    assert (flat.header, flat.boxes.tolist(), flat.angles[1]) == (Header(5, 6, "camera"), BOX.tolist() * 2, 0.25)
    assert (flat.classes[1], flat.scores[1], flat.poses[1, :3].tolist()) == ("3", 0.8, [1, 2, 3])
    assert read_depth(bag.first(topics["/depth"])).tolist() == [[1500, 2500]]
    assert Calibration.of(bag.first(topics["/info"])).projection.ravel().tolist() == list(range(1, 13))
    assert bag.first(topics["/tf"]).transforms[1].transform.translation.z == 1.5


def test_a_cut_ros_1_bag_names_the_next_step(noetic, tmp_path):
    (tmp_path / "run.bag.active").write_bytes(noetic.read_bytes()[:6000])
    with pytest.raises(ValueError, match="rosbag reindex"):
        Bag(tmp_path / "run.bag.active")
