"""One rising clock for the tracker, from stamps that may be missing, repeated, late, wild or looping."""

from enum import Enum, auto

from transmot_ros.stream.header import SECOND

_WALL_CLOCK = 10**8 * SECOND  # stamps past this count from 1970, so that zero is no time on their clock
_FAR_BACK = SECOND  # or five frames, if that is longer
_NEVER_LATE = 10 * SECOND
_FAR_AHEAD = 3600 * SECOND  # of the time that really passed
_SHORTEST_LAP = 5  # frames


class Step(Enum):
    """What a message's stamp turned out to mean."""

    FORWARD = auto()
    UNSTAMPED = auto()  # zero or stuck, so the time of arrival stands in
    STRAY = auto()  # late, repeated or wild: not to be tracked
    RESTART = auto()  # the first of a new lap


class Timeline:
    """Stamps and arrival times go in, in nanoseconds; `seconds` never falls."""

    def __init__(self) -> None:
        self._elapsed = 0
        self._arrival = 0  # of the latest tracked message
        self._period = 0
        self._first = self._latest = 0  # stamps of this lap
        self._frames = 0  # in this lap
        self._repeats = 0  # of the latest stamp
        self._borrowed = 0  # time added by arrival since the latest stamp
        self._strays: list[int] = []  # an unbroken run of rising stamps that were not tracked

    @property
    def seconds(self) -> float:
        """The time of the latest tracked message."""
        return self._elapsed / SECOND

    def seconds_at(self, stamp: int, arrival: int) -> float:
        """The time of something else that was stamped by the same clock, such as an image."""
        unstamped = self._borrowed or not stamp
        return self.seconds + (arrival - self._arrival if unstamped else stamp - self._latest) / SECOND

    def advance(self, stamp: int, arrival: int) -> Step:
        """Take in the next message."""
        waited = max(arrival - self._arrival, 0)
        step = self._judge(stamp, waited)
        if step is Step.STRAY:
            return step
        if step is Step.UNSTAMPED:
            self._elapsed += waited
            self._borrowed += waited
        elif step is Step.RESTART or not self._frames:
            self._first = self._latest = stamp
            self._frames, self._period, self._repeats, self._borrowed = 1, 0, 0, 0
        else:
            gap = stamp - self._latest
            self._elapsed += waited if self._stamps_begin(stamp) else max(gap - self._borrowed, 0)
            self._latest, self._period, self._repeats, self._borrowed = stamp, gap, 0, 0
            self._frames += 1
        self._arrival = arrival
        self._strays.clear()
        return step

    def _stamps_begin(self, stamp: int) -> bool:
        return self._latest == 0 and stamp > _WALL_CLOCK

    def _judge(self, stamp: int, waited: int) -> Step:
        back = self._latest - stamp
        if not self._frames or self._stamps_begin(stamp) or 0 < -back < waited + _FAR_AHEAD:
            return Step.FORWARD
        if stamp == 0 and (back == 0 or back > _WALL_CLOCK):
            return Step.UNSTAMPED
        if back == 0:
            self._repeats += 1
            return Step.STRAY if self._repeats < 3 else Step.UNSTAMPED

        far = abs(back) > max(_FAR_BACK, 5 * self._period)
        looped = stamp <= self._first and self._frames >= _SHORTEST_LAP
        if looped or back > _NEVER_LATE or (far and stamp - self._first < back):
            return Step.RESTART
        # One such message proves nothing; a run of them is a new clock.
        self._strays = [*self._strays, stamp] if self._strays and stamp > self._strays[-1] else [stamp]
        return Step.RESTART if len(self._strays) >= (2 if far else 4) else Step.STRAY
