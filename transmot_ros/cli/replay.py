"""`transmot replay`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from transmot_ros.cli.console import progress, warn

_TopicOption = Annotated[str | None, typer.Option(metavar="TOPIC", help="In the bag, where several could be.")]


def replay(
    bag: Annotated[
        Path, typer.Argument(exists=True, help="A bag with detections, and perhaps the node's other inputs.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where the node's tracks go, as `track` writes them.")],
    namespace: Annotated[str, typer.Option(help="Of the node's topics, such as detections, image and tracks.")] = "",
    no_images: Annotated[bool, typer.Option("--no-images", help="Play no images, depth or embeddings.")] = False,
    tf: Annotated[bool, typer.Option("--tf", help="Also play /tf and /tf_static, for a target_frame.")] = False,
    detection_topic: _TopicOption = None,
    image_topic: _TopicOption = None,
    depth_topic: _TopicOption = None,
    camera_info_topic: _TopicOption = None,
    embeddings_topic: _TopicOption = None,
    timeout: Annotated[float, typer.Option(min=0, metavar="SECONDS", help="How long to wait for the node.")] = 30.0,
) -> None:
    """Reset a running node, play a bag into it without losing a frame, and record its tracks."""
    import numpy as np

    from transmot_ros.formats import kitti_results, rows
    from transmot_ros.formats.bag import Bag
    from transmot_ros.formats.bag_inputs import BagInputs
    from transmot_ros.formats.options import ReadOptions
    from transmot_ros.formats.sequence import TrackTable
    from transmot_ros.stream.codecs.table import CODECS
    from transmot_ros.stream.upright import boxes_of
    from transmot_ros.stream.warn_once import WarnOnce

    try:
        from transmot_ros.node import replay as player
    except ImportError as error:
        raise RuntimeError(f"replay needs ROS 2 ({error}); `transmot track` does not") from error

    if out.is_dir() or bag.resolve() in (out.resolve(), *out.resolve().parents):
        raise ValueError(f"--out must be a file outside the bag, not {out}")
    options = ReadOptions(
        use_images=not no_images,
        detection_topic=detection_topic,
        image_topic=image_topic,
        depth_topic=depth_topic,
        camera_info_topic=camera_info_topic,
        embeddings_topic=embeddings_topic,
    )
    warn_once = WarnOnce(partial(warn, subject=bag.name))
    inputs = BagInputs(Bag(bag, warn_once), options, warn_once, tf)
    codec, count = CODECS[inputs.detections.type], inputs.detections.count
    types = {role: topic.type for role, topic in inputs.topics.items()}
    no_boxes = np.zeros((0, inputs.box_size or codec.box_size))
    frames = [(np.zeros(0, int), no_boxes, np.zeros(0, int), np.zeros(0), np.zeros(0, str))]
    with progress() as bars:
        answers = player.replay(inputs.messages(decode=False), types, namespace, timeout, warn_once)
        for index, data in enumerate(bars.track(answers, count, description=bag.name)):
            tracks, ids = codec.read(data), np.array(codec.read_ids(data), np.int64)
            boxes = boxes_of(tracks) if len(ids) else no_boxes  # An empty Detection3DArray does not show its kind.
            frames.append((np.full(len(ids), index), boxes, ids, tracks.scores, tracks.classes))
    table = TrackTable(*map(np.concatenate, zip(*frames, strict=True)))
    (kitti_results.write_tracks if table.is_3d else rows.write_tracks)(table, out)
    print(f"{len(frames) - 1} of {count} frames answered: {out}")
