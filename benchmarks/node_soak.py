"""scripts/with-ros python benchmarks/node_soak.py: four long trials of the real node, on loopback."""

import argparse
import contextlib
import os
import sys
import time
from array import array
from pathlib import Path
from unittest.mock import patch

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import CameraInfo, Image
from transmot_ros.msg import TrackArray
from vision_msgs.msg import Detection2DArray
from visualization_msgs.msg import MarkerArray

from benchmarks.node_load import RATE, TimedRig, crowd, crowd_message, dressed_crowd, milliseconds
from transmot_ros.node.client import Client
from transmot_ros.node.images import image_message
from transmot_ros.node.loopback import use_loopback
from transmot_ros.node.main import keep_freed_memory
from transmot_ros.node.settings import NodeSettings
from transmot_ros.node.testing import START, detections_message, header_at
from transmot_ros.stream.codecs.detection2d_array import read_ids, write_detections
from transmot_ros.stream.codecs.message import DetectionMessage
from transmot_ros.stream.header import SECOND, Header
from transmot_ros.stream.images import ENCODINGS
from transmot_ros.stream.pipeline import Pipeline

PROFILE = Path(__file__).parents[1] / "config/fastdds_large_images.xml"
WITH_PROFILE = dict.fromkeys(("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"), str(PROFILE))
ODD_NUMBERS = [np.nan, np.inf, -np.inf, 0.0, -1.0, 1e-300, 1e-9, 1e9, 1e29, -1e29, 3e38, 1e300]


def endurance(rig, share):
    """Constant births and deaths, with images: memory within 5% of its level after warm-up, and latency flat."""
    tenth, memory = max(round(20_000 * share), 1000), []
    images, reports = rig.publisher(Image, "image"), rig.listen(DiagnosticArray, "/diagnostics")
    for frame in range(10 * tenth):
        boxes, picture = dressed_crowd(frame, 20, life=60)
        images.publish(header_at(frame / RATE).put_on(image_message(picture)))
        ids = rig.exchange(detections_message(header_at(frame / RATE), boxes))
        if (frame + 1) % tenth == 0:
            memory.append(rig.megabytes())
    medians = 1e3 * np.median(np.reshape(rig.latencies, (10, tenth)), axis=1)
    with_image = {pair.key: pair.value for pair in reports[-1].status[0].values}["frames with an image (%)"]
    return max(memory) <= 1.05 * memory[0] and medians[-1] <= 1.25 * medians[1], (
        f"{10 * tenth} frames, at the end {with_image}% with an image; ids up to {max(map(int, read_ids(ids)))}; "
        f"{memory[0]:.1f} MB after warm-up and at most "
        f"{max(memory):.1f}; median {medians[1]:.2f} ms in the second tenth and {medians[-1]:.2f} in the last"
    )


def camera(rig, share):
    """1080p at 30 Hz with 50 objects: one output for each input."""
    frames, images = round(300 * RATE * share), rig.publisher(Image, "image")
    reports = rig.listen(DiagnosticArray, "/diagnostics")
    blocks = np.random.default_rng(0).integers(256, size=(54, 96, 3), dtype=np.uint8)
    picture = serialize_message(header_at(0).put_on(image_message(blocks.repeat(20, axis=0).repeat(20, axis=1))))
    start = time.perf_counter()
    for frame in rig.paced(frames, 1 / RATE):
        images.publish(restamped(picture, frame))
        rig.send(crowd_message(frame, 50))
    rate = frames / (time.perf_counter() - start)
    rig.rest_until(time.perf_counter() + 2.5)
    counts = {pair.key: pair.value for pair in reports[-1].status[0].values}
    median, p99 = milliseconds(rig.latencies)
    return len(rig.latencies) == frames, (
        f"{len(rig.latencies)} of {frames} answered at {rate:.1f} Hz; {counts['lost images']} images lost and "
        f"{counts['late images']} late; median {median:.1f} ms, p99 {p99:.1f}"
    )


def overload(rig, share):
    """Three times what the node can track: latency under three frames' work, and back to normal at once."""
    calm, flood, objects = 100, max(round(3000 * share), 300), 500
    rig.set(tau_M=1.0)  # all goes to the network, so that a round trip is mostly work and little transport
    boxes = crowd_message(0, objects)  # one frame for all, since the sender must outrun the node
    for frame in range(calm):
        rig.exchange(restamped(boxes, frame))
    work = float(np.median(rig.latencies[10:]))
    for frame in rig.paced(flood, work / 3):
        rig.send(restamped(boxes, calm + frame))
    rig.rest_until(time.perf_counter() + 3 * work)
    flooded = np.array(rig.latencies[calm:]) / work
    rig.exchange(restamped(boxes, calm + flood))
    median, p99, after = np.median(flooded), np.percentile(flooded, 99), rig.latencies[-1] / work
    return p99 < 3 and after < 2, (
        f"a frame's work is {1e3 * work:.1f} ms; {len(flooded)} of {flood} answered, with a median latency of "
        f"{median:.1f} frames' work and p99 {p99:.1f}; the next frame took {after:.1f}"
    )


def hostile(rig, share):
    """Well-typed but absurd messages and parameters: no crash, no NaN out, and no id twice in a frame."""
    rng, count, faults, tracked = np.random.default_rng(0), round(10_000 * share), 0, 0
    images, depths = rig.publisher(Image, "image"), rig.publisher(Image, "depth")
    infos = rig.publisher(CameraInfo, "camera_info")
    states = rig.listen(TrackArray, "transmot_tracker/states")
    predicted = rig.listen(Detection2DArray, "transmot_tracker/predicted", raw=True)
    unread = [
        rig.listen(MarkerArray, "transmot_tracker/markers", True),
        rig.listen(Image, "transmot_tracker/debug_image", True),
    ]
    declarations = NodeSettings.declarations() | Pipeline.declarations()
    for frame in range(count):
        if frame % 100 == 0:  # Otherwise some setting would soon let nothing through.
            rig.set(**{name: declared.default for name, declared in declarations.items() if declared.live})
        if rng.random() < 0.1:
            name = str(rng.choice(list(declarations)))
            rig.set(**{name: odd_value(rng, declarations[name])})
        header = odd_header(rng, frame)
        if rng.random() < 0.05:
            infos.publish(CameraInfo(width=64, height=48, k=corrupted(rng, [50, 0, 32, 0, 50, 24, 0, 0, 1]).tolist()))
        for publisher, usual in ((images, "bgr8"), (depths, "32FC1")):
            if rng.random() < 0.5:
                publisher.publish(header.put_on(odd_image(rng, usual)))
        answer = rig.exchange(odd_detections(rng, header, frame))
        tracked += len(read_ids(answer))
        faults += sum(not is_valid(data) for data in [answer, *predicted])
        faults += sum(not np.isfinite(numbers(state)).all() for message in states for state in message.tracks)
        for queue in (states, predicted, *unread):
            queue.clear()
    errors = rig.log.count("Traceback")
    if errors:
        print(rig.log, file=sys.stderr)
    return not faults and not errors, f"{count} frames, {tracked} tracks out; {faults} invalid outputs, {errors} errors"


def restamped(data, frame):
    return b"".join([data[:4], header_at(frame / RATE).serialized()[:8], memoryview(data)[12:]])


def corrupted(rng, values):
    values = np.array(values, float)
    odd = rng.random(values.shape) < rng.choice([0, 0, 0.02, 0.5])
    values[odd] = rng.choice(ODD_NUMBERS, odd.sum())
    return values


def odd_header(rng, frame):
    usual = START + frame * SECOND // RATE
    odd = [0, usual - SECOND // 10, usual - 100 * SECOND, usual + 10**5 * SECOND, -(2**31) * SECOND, 1]
    stamp = usual if rng.random() < 0.95 else int(rng.choice(odd))
    return Header.at(stamp, str(rng.choice(["camera"] * 38 + ["", "車/ é" * 50])))


def odd_detections(rng, header, frame):
    count = 10_001 if rng.random() < 0.001 else int(rng.choice([0, 1, 8, 8, 8, 8, 8, 60]))
    boxes = crowd(frame, max(count, 8))[:count] / rng.choice([10] * 12 + [1, 5000])
    if rng.random() < 0.05:
        boxes[:] = boxes[:1]
    names = ["person"] * 20 + ["", "車", "7", f"class {frame}"] + ["x" * 300] * (rng.random() < 0.01)
    poses = corrupted(rng, rng.random((count, 43))) if rng.random() < 0.2 else None
    scores, angles = (corrupted(rng, rng.uniform(0.5, 1, count)) for _ in range(2))
    return write_detections(
        DetectionMessage(header, corrupted(rng, boxes), scores, rng.choice(names, count), angles, poses)
    )


def odd_image(rng, usual):
    data = array("B", rng.bytes(48 * 256))
    if rng.random() < 0.7:
        return Image(width=64, height=48, step=256, encoding=usual, data=data)
    width, height, step = rng.choice([0, 1, 2, 3, 31, 32, 255, 2**32 - 1], 3).tolist()
    encoding = str(rng.choice([*ENCODINGS, "", "h264"]))
    return Image(width=width, height=height, step=step, encoding=encoding, is_bigendian=int(rng.integers(2)), data=data)


def odd_value(rng, declared):
    values = [
        *(declared.limits or ()) * 3,
        *(declared.choices or ()),
        *ODD_NUMBERS[:5],
        2**62,
        True,
        "",
        "車",
        ["a"],
        None,
    ]
    return values[rng.integers(len(values))]


def is_valid(data):
    """Read by rclpy, since our own reader would quietly replace a NaN score or pose."""
    tracks, values = deserialize_message(data, Detection2DArray).detections, []
    for track in tracks:
        box, (result,) = track.bbox, track.results
        position, turn = result.pose.pose.position, result.pose.pose.orientation
        values += [box.center.position.x, box.center.position.y, box.center.theta, box.size_x, box.size_y]
        values += [result.hypothesis.score, position.x, position.y, position.z, turn.w, *result.pose.covariance]
    return len({track.id for track in tracks}) == len(tracks) and np.isfinite(values).all()


def numbers(state):
    vectors = [(part.x, part.y, part.z) for part in (state.position, state.linear_velocity)]
    return [*state.center, *state.size, *state.velocity, state.age, state.unseen, *vectors[0], *vectors[1]]


def publish_like_a_camera():
    """With the profile that the docs advise. A process reads it once, so the nodes need not inherit it."""
    use_loopback()
    keep_freed_memory()
    with patch.dict(os.environ, WITH_PROFILE):
        Client("profile", "", timeout=0).close()


def main():
    trials = {trial.__name__: trial for trial in (endurance, camera, overload, hostile)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=trials, default=list(trials))
    parser.add_argument("--share", type=float, default=1.0, help="of each trial's full length")
    options = parser.parse_args()
    publish_like_a_camera()

    print("| Trial | Result | Figures |\n|---|---|---|")
    failed = False
    for name in options.only:
        environment = WITH_PROFILE if name == "hostile" else {}  # only there does the node publish large images
        with patch.dict(os.environ, environment), contextlib.closing(TimedRig()) as rig:
            passed, figures = trials[name](rig, options.share)
        print(f"| {name} | {'pass' if passed else 'FAIL'} | {figures} |", flush=True)
        failed |= not passed
    sys.exit(failed)


if __name__ == "__main__":
    main()
