"""`transmot bag`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from transmot_ros.cli.console import progress
from transmot_ros.cli.track import DetectionsOption, ImagesOption, RateOption


def bag(
    source: Annotated[Path, typer.Argument(metavar="SEQUENCE", help="A sequence folder or a detection file.")],
    out: Annotated[Path, typer.Argument(help="The bag's folder, which must not exist yet.")],
    image_format: Annotated[
        Literal["raw", "jpeg", "png"],
        typer.Option(help="raw goes on /image; the others on /image/compressed. JPEG changes the pixels a little."),
    ] = "raw",
    no_images: Annotated[bool, typer.Option("--no-images", help="Write detections alone.")] = False,
    mcap: Annotated[bool, typer.Option("--mcap", help="Store as MCAP in place of sqlite3.")] = False,
    rate: RateOption = None,
    images: ImagesOption = None,
    detections: DetectionsOption = None,
) -> None:
    """Write a sequence as a rosbag2 bag with the node's input topics."""
    from transmot_ros.formats.bag import write_bag
    from transmot_ros.formats.convert import frame_messages, topic_types
    from transmot_ros.formats.options import ReadOptions

    sequence = ReadOptions(not no_images, rate, images, detections).read_sequence(source).thinned()
    types = topic_types(sequence, image_format)
    with write_bag(out, types, mcap=mcap) as write, progress() as bars:
        frames = frame_messages(sequence, image_format)
        for messages in bars.track(frames, len(sequence.stamps), description=sequence.name):
            for message in messages:
                write(*message)
    print(f"{sequence.name}: {len(sequence.stamps)} frames on {' and '.join(types)} -> {out}")
