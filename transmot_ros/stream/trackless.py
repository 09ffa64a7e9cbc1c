"""Says why, when boxes keep arriving and none becomes a track."""

from collections.abc import Callable, Iterable

from transmot_ros.stream.frame import Origin

# The log warns after this many frames that have boxes and no track. It was chosen by judgement: a second at 30 Hz,
# where a track normally starts within a few frames.
TRACKLESS_FRAMES = 30


class TracklessCheck:
    """Counts such frames since the latest that had a track."""

    def __init__(self, warn: Callable[[str], object]) -> None:
        self._warn, self._frames = warn, 0

    def note(self, origin: Origin, tracks: int) -> None:
        """Take in a frame that was tracked."""
        message = origin.message
        if tracks:
            self._frames = 0
        if tracks or not len(message.boxes):
            return
        self._frames += 1
        if self._frames != TRACKLESS_FRAMES:
            return
        if len(message.scores[origin.rows]):
            self._warn(
                f"Boxes arrive, but none starts a track; the best score is {message.scores.max():.2f}. "
                "Check the boxes' sizes, or lower min_score, birth_threshold and report_threshold."
            )
        else:
            self._warn(all_filtered_out(message.classes.tolist()))


def all_filtered_out(classes: Iterable[str]) -> str:
    """The warning for detections of these classes, none of which is wanted."""
    seen = ", ".join(map(repr, sorted(set(classes))[:10]))
    return f"classes and ignore_classes let nothing through. The detector sends {seen}."
