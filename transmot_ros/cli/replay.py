"""`transmot replay`."""

from pathlib import Path
from typing import Annotated

import typer

from transmot_ros.cli.console import progress


def replay(
    bag: Annotated[Path, typer.Argument(exists=True, help="A rosbag2 bag with detections, and perhaps images.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where the node's tracks go, in MOTChallenge's format.")],
    namespace: Annotated[str, typer.Option(help="Of the node's topics: detections, image and tracks.")] = "",
    no_images: Annotated[bool, typer.Option("--no-images", help="Play only the detections.")] = False,
    detection_topic: Annotated[str | None, typer.Option(help="In the bag, where several hold detections.")] = None,
    image_topic: Annotated[str | None, typer.Option(help="In the bag, where several hold images.")] = None,
    timeout: Annotated[float, typer.Option(min=0, metavar="SECONDS", help="How long to wait for the node.")] = 30.0,
) -> None:
    """Reset a running node, play a bag into it without losing a frame, and record its tracks."""
    import numpy as np

    from transmot_ros.formats.bag import Bag
    from transmot_ros.formats.rows import write_tracks
    from transmot_ros.formats.sequence import TrackTable
    from transmot_ros.stream.codecs.detection2d_array import read_detections, read_ids
    from transmot_ros.stream.recording import Recorded

    try:
        from transmot_ros.node import replay as player
    except ImportError as error:
        raise RuntimeError(f"replay needs ROS 2 and vision_msgs ({error}); `transmot track` does not") from error

    if out.is_dir() or bag.resolve() in (out.resolve(), *out.resolve().parents):
        raise ValueError(f"--out must be a file outside the bag, not {out}")
    recording = Bag(bag)
    detections = recording.detection_topic(detection_topic)
    images = None if no_images else recording.image_topic(image_topic)
    messages = (
        Recorded(arrival, detections=data) if topic == detections else Recorded(arrival, image=data)
        for topic, arrival, data in recording.messages(detections, *([images] if images else []))
    )
    frames = []
    with progress() as bars:
        answers = player.replay(messages, images.type if images else None, namespace, timeout)
        for index, data in enumerate(bars.track(answers, detections.count, description=bag.name)):
            tracks, ids = read_detections(data), np.array(read_ids(data), np.int64)
            frames.append((np.full(len(ids), index), tracks.boxes, ids, tracks.scores))
    write_tracks(TrackTable(*map(np.concatenate, zip(*frames, strict=True))), out)
    print(f"{len(frames)} of {detections.count} frames answered: {out}")
