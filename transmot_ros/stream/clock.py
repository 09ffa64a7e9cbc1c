"""A monotonic time for the tracker, from stamps that may be missing, repeated, late, wrong or looping.

One stamp cannot show whether it is wrong or the stream paused or looped; the next one can. So a jump is accepted at
once only if the frame's boxes bear it out, and otherwise waits for the next stamp. Arrival times are used only where
stamps are missing, so that a recording gives the same tracks at any speed.
"""

from collections import deque
from enum import Enum, auto

from transmot_ros.stream.continuity import Continuity
from transmot_ros.stream.header import SECOND

# A stamp past this (three years) is a Unix time, so a zero among such stamps means "not set".
_WALL_CLOCK = 10**8 * SECOND

# The rest were chosen by judgement.
_RECENT_GAPS = 16  # This many span a stream's jitter and bunching, and are soon replaced when its rate changes.
_DEFAULT_PERIOD = SECOND // 30  # The most common frame rate is assumed until the stream has shown its own.
_SLOWEST_PERIOD = 15 * SECOND  # Until then, any gap up to this is usual, so that a 0.1 Hz stream is never doubted.
_UNUSUAL_GAP = 1.25  # A gap is unusual at this many times the usual one,
_JITTER = SECOND // 20  # provided that it is also this much longer than the period. Less is left to the tracker.
_MAX_PAUSE = 86_400 * SECOND  # A jump of more than a day is a change of clock, not a pause.
_FAR_BACK = SECOND  # Messages are seldom reordered by more than this, or by more than five frames.
_MAX_LATENESS = 10 * SECOND  # No message is delivered this late.
_MIN_LOOP_FRAMES = 5  # In a shorter run, a stamp before the first is more likely a late message than a loop.


class Step(Enum):
    """What a message's stamp turned out to mean."""

    FORWARD = auto()
    UNSTAMPED = auto()  # It is zero or stuck, so the time of arrival is used.
    OUT_OF_ORDER = auto()  # It is late, repeated or implausible, so the message is not tracked.
    DEFERRED = auto()  # It jumps ahead and may be wrong, so the message is tracked after `settle`.
    REBASED = auto()  # It shows that earlier stamps were ahead. Time goes on from it, and tracks are kept.
    RESTART = auto()  # It is the first after a bag looped or the clock was reset.


class StreamClock:
    """Stamps and arrival times go in, in nanoseconds; `seconds` never falls."""

    def __init__(self) -> None:
        self._elapsed = 0
        self._arrival = 0  # of the latest tracked message
        self.reset()

    def reset(self) -> None:
        """Forget the stamps so far, so that the next one may be anything."""
        self._frames = 0
        self._first = self._previous = self._latest = 0  # stamps of tracked messages
        self._first_message = b""
        self._gaps: deque[int] = deque(maxlen=_RECENT_GAPS)
        self._repeats = 0  # of the latest stamp
        self._unstamped_time = 0  # added by arrival since the latest stamp
        self._ignored: list[int] = []  # an unbroken run of rising stamps that were not tracked

    @property
    def seconds(self) -> float:
        """The time of the latest tracked message."""
        return self._elapsed / SECOND

    @property
    def expected_seconds(self) -> float:
        """The time at which the next frame is due."""
        return (self._elapsed + self._period * (1 + len(self._ignored))) / SECOND

    @property
    def usual_gap(self) -> int:
        """The longest recent gap between stamps, but for one that may have been a pause. Zero if none is known."""
        return self._gaps_but_the_longest()[-1] if self._gaps else 0

    def seconds_at(self, stamp: int, arrival: int) -> float:
        """The time of something else that was stamped by the same clock, such as an image."""
        unstamped = self._unstamped_time or not stamp
        return self.seconds + (arrival - self._arrival if unstamped else stamp - self._latest) / SECOND

    def advance(self, stamp: int, arrival: int, continuity: Continuity, message: bytes) -> Step:
        """Take in the next message. After `Step.DEFERRED`, call `settle` before calling this again."""
        step = self._classify(stamp, continuity, message)
        if step in (Step.OUT_OF_ORDER, Step.DEFERRED):
            return step
        waited, self._arrival = max(arrival - self._arrival, 0), arrival
        if step is Step.UNSTAMPED:
            self._elapsed += waited
            self._unstamped_time += waited
            self._ignored.clear()
        elif step is Step.RESTART or not self._frames:
            self.reset()
            self._first, self._latest, self._first_message = stamp, stamp, message
            self._move_to(stamp, 0)
        elif step is Step.REBASED:
            if self._gaps and not self._ignored:
                self._gaps.pop()  # It ended at the wrong stamp.
            self._first, self._latest = min(self._first, stamp), stamp
            self._move_to(stamp, self._period * (1 + len(self._ignored)))
        else:
            self._move_to(stamp, waited if self._stamps_begin(stamp) else self._gap_to(stamp))
        return step

    def settle(self, deferred: int, next_stamp: int) -> int:
        """Advance to the deferred message. Returns its own stamp if `next_stamp` confirms that, or else an estimate."""
        period, both_gaps = self._period, next_stamp - self._latest
        # After a pause, the next stamp is due one period after the deferred one. After a wrong stamp, it is due two
        # periods after the one before.
        confirmed = next_stamp > deferred and abs(next_stamp - deferred - period) <= abs(both_gaps - 2 * period)
        stamp = deferred if confirmed else self._latest + (min(period, both_gaps // 2) if both_gaps > 0 else period)
        self._move_to(stamp, self._gap_to(stamp))
        return stamp

    @property
    def _period(self) -> int:
        """The mean is used because bunched stamps have no typical gap."""
        gaps = self._gaps_but_the_longest()
        return sum(gaps) // len(gaps) if gaps else _DEFAULT_PERIOD

    def _gaps_but_the_longest(self) -> list[int]:
        return sorted(self._gaps)[:-1] or list(self._gaps)

    def _gap_to(self, stamp: int) -> int:
        return max(stamp - self._latest - self._unstamped_time, 0)

    def _move_to(self, stamp: int, gap: int) -> None:
        self._elapsed += gap
        if gap:
            self._gaps.append(gap)
        self._previous, self._latest = self._latest, stamp
        self._frames += 1
        self._repeats = self._unstamped_time = 0
        self._ignored.clear()

    def _stamps_begin(self, stamp: int) -> bool:
        return self._latest == 0 and stamp > _WALL_CLOCK

    def _classify(self, stamp: int, continuity: Continuity, message: bytes) -> Step:
        ahead = stamp - self._latest
        if not self._frames or self._stamps_begin(stamp):
            return Step.FORWARD
        if 0 < ahead <= _MAX_PAUSE:
            gap = self._gap_to(stamp)
            doubted = self._is_unusual(gap) and continuity.doubts(self.seconds + gap / SECOND, self.expected_seconds)
            return Step.DEFERRED if doubted else Step.FORWARD
        if stamp == 0 and (ahead == 0 or -ahead > _WALL_CLOCK):
            return Step.UNSTAMPED
        if ahead == 0:
            self._repeats += 1  # A message may come twice or three times, but more than that is a stuck stamp.
            return Step.OUT_OF_ORDER if self._repeats < 3 else Step.UNSTAMPED
        return self._classify_out_of_order(stamp, continuity, message)

    def _is_unusual(self, gap: int) -> bool:
        if not self._gaps:
            return gap > _SLOWEST_PERIOD
        frames = 1 + len(self._ignored)
        return gap > _UNUSUAL_GAP * self.usual_gap * frames and gap > self._period * frames + _JITTER

    def _classify_out_of_order(self, stamp: int, continuity: Continuity, message: bytes) -> Step:
        if self._shows_latest_was_ahead(stamp):
            return Step.REBASED
        if self._ignored and stamp <= self._ignored[-1]:
            self._ignored.clear()
        # A bag that loops sends its very first message again.
        if self._may_be_a_restart(stamp) and (
            message == self._first_message or not continuity.holds_at(self.expected_seconds)
        ):
            return Step.RESTART

        # One such message may be a glitch, but a run of them means that the clock has changed. Nearby stamps need a
        # longer run, since a few messages may have been overtaken together.
        run = [*self._ignored, stamp]
        restarted = self._may_be_a_restart(run[0]) or stamp > self._latest
        if len(run) < (2 if restarted or self._is_far(stamp) else 4):
            self._ignored = run
            return Step.OUT_OF_ORDER
        return Step.RESTART if restarted or not continuity.holds_at(self.expected_seconds) else Step.REBASED

    def _shows_latest_was_ahead(self, stamp: int) -> bool:
        """Whether `stamp` follows on from the stamp before the latest, and is not merely swapped with the latest."""
        back = self._latest - stamp
        return stamp > self._previous and back > 1.5 * min(self._period, stamp - self._previous)

    def _is_far(self, stamp: int) -> bool:
        return abs(self._latest - stamp) > max(_FAR_BACK, 5 * self._period)

    def _may_be_a_restart(self, stamp: int) -> bool:
        """Whether `stamp` is nearer to the first stamp than a late message would be, or is too old to be one."""
        if self._frames == 1:  # Nothing has confirmed the first stamp, so it may be the wrong one.
            return False
        back = self._latest - stamp
        before_first = stamp <= self._first and self._frames >= _MIN_LOOP_FRAMES
        return before_first or back > _MAX_LATENESS or (self._is_far(stamp) and stamp - self._first < back)
