"""`transmot track`."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from rich.progress import Progress

from transmot_ros.cli.console import explain, progress, report, warn
from transmot_ros.cli.settings import ParamsOption, SetOption, pipeline_settings

if TYPE_CHECKING:
    from transmot_ros.formats.job import Job

_files = partial(typer.Option, rich_help_panel="Sequences and detection files")
_bags = partial(typer.Option, rich_help_panel="Bags", metavar="TOPIC")
_outputs = partial(typer.Option, rich_help_panel="Outputs")
RateOption = Annotated[float | None, _files(metavar="HZ", help="Frames a second, in place of the recording's own.")]
ImagesOption = Annotated[Path | None, _files(exists=True, help="The video, or the folder of frames.")]
DetectionsOption = Annotated[
    Path | None, _files(exists=True, help="A file, or a folder with <name>.txt, in place of det/det.txt.")
]


def track(
    inputs: Annotated[
        list[Path],
        typer.Argument(
            help="Bags, detection files, or MOTChallenge, KITTI and YOLO folders. With --detector: videos, folders of "
            "images, or a camera's index."
        ),
    ],
    out: Annotated[Path, _outputs(metavar="DIR", help="The folder for the results.")],
    detector: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Detect with this Hugging Face model, by name or folder.")
    ] = None,
    result_format: Annotated[
        Literal["mot", "kitti", "csv"] | None,
        _outputs(
            "--format",
            help="csv has a header, time, class and velocity. The default is mot, or kitti for KITTI and 3D boxes.",
        ),
    ] = None,
    video: Annotated[bool, _outputs("--video", help="Also draw the tracks into <name>.mp4.")] = False,
    bag: Annotated[bool, _outputs("--bag", help="Also write the tracks as a bag, <name>_tracks.")] = False,
    mcap: Annotated[bool, _outputs("--mcap", help="Store --bag's output as MCAP in place of sqlite3.")] = False,
    interpolate: Annotated[
        float,
        _outputs(
            min=0, max=3600, metavar="SECONDS", help="Fill gaps up to this long in the result file. Uses future frames."
        ),
    ] = 0.0,
    offline: Annotated[
        bool, _outputs("--offline", help="Use future frames too: join broken tracks, fill gaps and smooth.")
    ] = False,
    assignments: SetOption = None,
    params: ParamsOption = None,
    no_images: Annotated[bool, typer.Option("--no-images", help="Read no images: track from boxes alone.")] = False,
    jobs: Annotated[int, typer.Option(min=1, metavar="N", help="Track this many recordings at a time.")] = 1,
    rate: RateOption = None,
    images: ImagesOption = None,
    detections: DetectionsOption = None,
    detection_topic: Annotated[str | None, _bags(help="Needed where several topics hold detections.")] = None,
    image_topic: Annotated[str | None, _bags(help="Needed where several topics hold a camera's images.")] = None,
    depth_topic: Annotated[str | None, _bags(help="Needed where several topics hold depth images.")] = None,
    camera_info_topic: Annotated[str | None, _bags(help="Needed where several topics hold calibrations.")] = None,
    embeddings_topic: Annotated[str | None, _bags(help="Needed where several topics hold embeddings.")] = None,
) -> None:
    """Track recordings, with or without ROS."""
    from transmot_ros.formats.job import Job
    from transmot_ros.formats.options import ReadOptions
    from transmot_ros.formats.recordings import find_recordings
    from transmot_ros.stream.pipeline import Pipeline

    settings = pipeline_settings(assignments, params)
    topics = detection_topic, image_topic, depth_topic, camera_info_topic, embeddings_topic
    options = ReadOptions(not no_images, rate, images, detections, *topics, detector)
    sources = [source for path in inputs for source in find_recordings(path, options)]
    work = [
        Job(source, options, settings, out, video, bag or mcap, interpolate, offline, result_format, mcap)
        for source in sources
    ]
    _refuse_clashes(work)
    for job in work:
        if job.is_live:
            _prepare_for_camera(job, len(work))
    if len(work) > 1:
        if images or (detections and detections.is_file()):
            raise ValueError(f"one video or detection file cannot serve {len(work)} recordings")
        Pipeline(settings)  # This reports bad weights once, and compiles the kernels before any worker does.

    failures = 0
    with progress() as bars:
        for job, outcome in zip(work, _outcomes(work, jobs, bars), strict=True):
            if isinstance(outcome, str):
                print(outcome, flush=True)
            else:
                report(outcome, job.name)
                failures += 1
    if failures:
        raise typer.Exit(1)


def _refuse_clashes(work: list["Job"]) -> None:
    """Stop before any result would replace an input or another result."""
    inputs = {path.resolve() for job in work for path in job.inputs()}
    sources: dict[str, Path] = {}
    for job in work:
        if job.name in sources:
            raise ValueError(f"{sources[job.name]} and {job.source} are both called {job.name}: track them separately")
        sources[job.name] = job.source
        for output in job.outputs().values():
            if output.resolve() in inputs:
                raise ValueError(f"{output} is an input and would be overwritten: choose another --out")


def _prepare_for_camera(job: "Job", recordings: int) -> None:
    """What a camera saw cannot be read again."""
    if recordings > 1:
        raise ValueError("a camera is tracked alone, without other inputs")
    if job.offline and (job.video or job.bag):
        raise ValueError("--offline makes no video or bag of a camera: record a video first, and track that")
    if earlier := next((path for path in job.outputs().values() if path.exists()), None):
        raise FileExistsError(f"{earlier} is an earlier recording: move it, or choose another --out")
    job.folder.mkdir(parents=True, exist_ok=True)
    print(f"{job.name}: Ctrl-C ends the recording and writes the results", file=sys.stderr)


def _outcomes(work: list["Job"], jobs: int, bars: Progress) -> Iterator[str | Exception]:
    if jobs > 1 and len(work) > 1:
        from joblib import Parallel, delayed

        outcomes = Parallel(min(jobs, len(work)), return_as="generator")(delayed(_attempt)(job) for job in work)
    else:
        outcomes = (_attempt(job, bars) for job in work)
    return iter(bars.track(outcomes, len(work), description="Recordings") if len(work) > 1 else outcomes)


def _attempt(job: "Job", bars: Progress | None = None) -> str | Exception:
    bars = bars or Progress(disable=True)
    bar = bars.add_task(job.name, total=None)
    try:
        return job.run(
            partial(warn, subject=job.name), lambda items, count: bars.track(items, count or None, task_id=bar)
        )
    except Exception as error:  # Whatever is wrong with one recording, the others are still tracked.
        return RuntimeError(explain(error))  # Some errors cannot be pickled to leave a worker process.
    finally:
        bars.remove_task(bar)
