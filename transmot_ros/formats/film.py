"""A recording's tracks as a video: over its images, on a blank canvas, or from above."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from transmot_ros.formats.recordings import Recording
from transmot_ros.formats.video import write_video
from transmot_ros.stream.codecs.message import CUBOID_SIZE
from transmot_ros.stream.frame import Frame
from transmot_ros.tracking.tracks import Tracks
from transmot_ros.vision.birds_eye import BirdsEye
from transmot_ros.vision.drawing import Painter, blank_canvas

_CANVAS_SIDE = 1280  # pixels, as in 720p video, where nothing says how large the images were

Draw = Callable[[Frame, Tracks | None], np.ndarray]  # takes the occluded tracks too


@contextmanager
def film(
    path: Path, recording: Recording, *, is_3d: bool, is_live: bool
) -> Iterator[Callable[[Frame, Tracks | None], None]]:
    """The function that adds a frame and its occluded tracks. A live one's pictures are repeated to keep time."""
    draw, pictures = (_from_above if is_3d else _over_images)(recording), 0
    # Encoding takes longer than tracking and drawing together, so it runs beside them, one picture behind.
    with write_video(path, recording.rate) as write, ThreadPoolExecutor(1) as encoder:
        encoding = encoder.submit(lambda: None)

        def add(frame: Frame, occluded: Tracks | None) -> None:
            nonlocal encoding, pictures
            picture = draw(frame, occluded)
            for _ in range(int(frame.seconds * recording.rate) + 1 - pictures if is_live else 1):
                encoding.result()
                encoding, pictures = encoder.submit(write, picture), pictures + 1

        yield add
        encoding.result()


def _from_above(recording: Recording) -> Draw:
    corners = [_outermost(boxes[:, :2]) for boxes in recording.boxes() if len(boxes) and boxes.shape[1] == CUBOID_SIZE]
    reach = np.percentile(corners or [np.ones((2, 2))], 95, axis=0)  # One outlier must not shrink the rest.
    view = BirdsEye(reach * [[-1], [1]])
    return lambda frame, occluded: view.draw(frame.tracks, occluded, frame.seconds)


def _over_images(recording: Recording) -> Draw:
    painter, (blank, scale) = Painter(), _blank(recording)

    def draw(frame: Frame, occluded: Tracks | None) -> np.ndarray:
        on = partial(painter.draw, blank, scale=scale) if frame.image is None else partial(painter.draw, frame.image)
        return on(frame.tracks, occluded, frame.seconds)

    return draw


def _blank(recording: Recording) -> tuple[np.ndarray, float]:
    """A canvas for frames without an image, and its pixels for each unit of the boxes."""
    if size := recording.image_size():
        return blank_canvas(size), 1.0
    corners = [_outermost(boxes[:, 2:])[1] for boxes in recording.boxes() if len(boxes)]
    extent = np.percentile(corners or [(16, 9)], 99, axis=0).clip(1e-3)
    scale = _CANVAS_SIDE / extent.max()
    width, height = (extent * scale).clip(_CANVAS_SIDE / 8).round().astype(int).tolist()
    return blank_canvas((width, height)), scale


def _outermost(points: np.ndarray) -> np.ndarray:
    """(2, 2): how far the finite ones reach along -x and -y, and along x and y."""
    points = np.nan_to_num(points, posinf=0, neginf=0)
    return np.array([-points.min(axis=0), points.max(axis=0)])
