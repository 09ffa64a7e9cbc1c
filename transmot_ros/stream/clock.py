"""A monotonic time for the tracker, from stamps that may be missing, repeated, late, wrong or looping."""

from enum import Enum, auto

from transmot_ros.stream.header import SECOND

# A stamp past this (three years) is a Unix time, so a zero among such stamps means "not set".
_WALL_CLOCK = 10**8 * SECOND

# The rest were chosen by judgement.
_FAR_BACK = SECOND  # Messages are seldom reordered by more than this, or by more than five frames.
_MAX_LATENESS = 10 * SECOND  # No message is delivered this late, so the clock has restarted.
_MAX_LEAD = 3600 * SECOND  # A stamp this much further on than the time that really passed is wrong.
_MIN_LOOP_FRAMES = 5  # In a shorter run, a stamp before the first is more likely a late message than a loop.


class Step(Enum):
    """What a message's stamp turned out to mean."""

    FORWARD = auto()
    UNSTAMPED = auto()  # zero or stuck, so the time of arrival stands in
    OUT_OF_ORDER = auto()  # late, repeated or implausible, so it is not tracked
    RESTART = auto()  # the first message after a bag looped or the clock was reset


class StreamClock:
    """Stamps and arrival times go in, in nanoseconds; `seconds` never falls."""

    def __init__(self) -> None:
        self._elapsed = 0
        self._arrival = 0  # of the latest tracked message
        self._period = 0
        self._first = self._latest = 0  # stamps since the last restart
        self._frames = 0  # since the last restart
        self._repeats = 0  # of the latest stamp
        self._unstamped_time = 0  # time added by arrival since the latest stamp
        self._ignored: list[int] = []  # an unbroken run of rising stamps that were not tracked

    @property
    def seconds(self) -> float:
        """The time of the latest tracked message."""
        return self._elapsed / SECOND

    def seconds_at(self, stamp: int, arrival: int) -> float:
        """The time of something else that was stamped by the same clock, such as an image."""
        unstamped = self._unstamped_time or not stamp
        return self.seconds + (arrival - self._arrival if unstamped else stamp - self._latest) / SECOND

    def advance(self, stamp: int, arrival: int) -> Step:
        """Take in the next message."""
        waited = max(arrival - self._arrival, 0)
        step = self._classify(stamp, waited)
        if step is Step.OUT_OF_ORDER:
            return step
        if step is Step.UNSTAMPED:
            self._elapsed += waited
            self._unstamped_time += waited
        elif step is Step.RESTART or not self._frames:
            self._first = self._latest = stamp
            self._frames, self._period, self._repeats, self._unstamped_time = 1, 0, 0, 0
        else:
            gap = stamp - self._latest
            self._elapsed += waited if self._stamps_begin(stamp) else max(gap - self._unstamped_time, 0)
            self._latest, self._period, self._repeats, self._unstamped_time = stamp, gap, 0, 0
            self._frames += 1
        self._arrival = arrival
        self._ignored.clear()
        return step

    def _stamps_begin(self, stamp: int) -> bool:
        return self._latest == 0 and stamp > _WALL_CLOCK

    def _classify(self, stamp: int, waited: int) -> Step:
        back = self._latest - stamp
        if not self._frames or self._stamps_begin(stamp) or 0 < -back < waited + _MAX_LEAD:
            return Step.FORWARD
        if stamp == 0 and (back == 0 or back > _WALL_CLOCK):
            return Step.UNSTAMPED
        if back == 0:
            self._repeats += 1
            return Step.OUT_OF_ORDER if self._repeats < 3 else Step.UNSTAMPED

        far = abs(back) > max(_FAR_BACK, 5 * self._period)
        looped = stamp <= self._first and self._frames >= _MIN_LOOP_FRAMES
        if looped or back > _MAX_LATENESS or (far and stamp - self._first < back):
            return Step.RESTART
        # One such message may be a glitch, but a run of them means that the clock has changed.
        self._ignored = [*self._ignored, stamp] if self._ignored and stamp > self._ignored[-1] else [stamp]
        return Step.RESTART if len(self._ignored) >= (2 if far else 4) else Step.OUT_OF_ORDER
