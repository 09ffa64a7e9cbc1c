"""One rule for every tracker, which reads only the ids and boxes that it reports."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.scenarios.running import Report
from benchmarks.scenarios.streams import Stream, area, intersection
from transmot_ros import Tracks

MATCH_IOU = 0.5  # as in MOTChallenge
NO_TRACK, UNDETECTED, ABSENT = 0, -1, -2


@dataclass(frozen=True)
class Counts:
    """Sums, so that the counts of several streams add up."""

    detected: int = 0  # frames in which a thing was detected, over all things
    covered: int = 0  # those in which a track was reported on it
    switches: int = 0  # times that a thing changed its id without leaving the view
    handovers: int = 0  # times that an id moved to another thing, which could otherwise buy fewer switches
    false_tracks: int = 0  # ids that were never on a thing
    things: int = 0
    waited: int = 0  # detected frames before a thing's first id, over all things

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*(mine + theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True)))

    @property
    def coverage(self) -> float:
        return self.covered / max(self.detected, 1)

    @property
    def delay(self) -> float:
        return self.waited / max(self.things, 1)


def identities(stream: Stream, reports: Sequence[Report | Tracks]) -> np.ndarray:
    """The id on each thing, (frames, things), or else `NO_TRACK`, `UNDETECTED` or `ABSENT`.

    A track is on a thing if it overlaps the true box or the detection, since some trackers report the one and some
    estimate the other. As in MOTChallenge, a thing keeps its last track for as long as that is on it.
    """
    ids = np.where([np.isfinite(frame.truth[:, 0]) for frame in stream.frames], UNDETECTED, ABSENT)
    last = np.full(ids.shape[1], NO_TRACK)
    for row, frame, report in zip(ids, stream.frames, reports, strict=True):
        real = row[frame.things] != ABSENT
        things = frame.things[real]
        overlaps = np.maximum(_iou(frame.truth[things], report.boxes), _iou(frame.boxes[real], report.boxes))
        gains = (overlaps >= MATCH_IOU) * (1 + overlaps + (last[things, None] == report.ids))
        row[things] = NO_TRACK
        for thing, track in zip(*linear_sum_assignment(gains, maximize=True), strict=True):
            if gains[thing, track]:
                row[things[thing]] = last[things[thing]] = report.ids[track]
    return ids


def count(stream: Stream, reports: Sequence[Report | Tracks]) -> Counts:
    ids = identities(stream, reports)
    on_things = set(ids[ids > 0].tolist())
    reported = {track for report in reports for track in report.ids.tolist()}
    handovers = sum(np.count_nonzero(np.diff(np.nonzero(ids == track)[1])) for track in on_things)
    return sum(map(count_thing, ids.T), Counts(handovers=handovers, false_tracks=len(reported - on_things)))


def count_thing(ids: np.ndarray) -> Counts:
    """The counts of one column of `identities`."""
    tracked = ids > 0
    covered = tracked[ids >= NO_TRACK]
    # Boxes cannot tell who has come back into view, so a new id there is no switch.
    same_visit = np.diff(np.cumsum(ids == ABSENT)[tracked]) == 0
    return Counts(
        detected=len(covered),
        covered=int(covered.sum()),
        switches=np.count_nonzero(np.diff(ids[tracked])[same_visit]),
        things=int(len(covered) > 0),
        waited=int(covered.argmax()) if covered.any() else len(covered),
    )


def _iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    shared = intersection(first, second)
    return shared / (area(first)[:, None] + area(second) - shared)
