"""The clock that motion goes by, made from stamps that may be bunched, late, or very far apart.

Even stamps at 4 Hz or more pass through as they are.
"""

from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.state import Record

USUAL_STEP = 1 / 30  # Estimate: until a stream shows its rate, it comes from a camera at the commonest one.
MIN_PERIOD = 0.004  # Bound: a detector seldom runs at over 250 Hz, so a stream that starts quicker starts with a bunch.
BUNCH_SHARE = 0.3  # Estimate: a step shorter than this share of the usual one,
BUNCH_GAP = 0.012  # and than this many seconds, joins frames that waited in a queue and were stamped on arrival.
MAX_DELAY = 0.5  # Estimate: no frame waits longer than this many seconds in such a queue.
MEMORY = 32  # Estimate: the frames over which the period is averaged, and in which a delay is forgotten.
CATCH_UP = 0.1  # Estimate: the share of its distance from the stamps that the clock makes up in each frame.
MAX_STEP = 0.25  # Estimate: a slower stream is replayed at 4 Hz, since what counts there is frames and not seconds.


@kernel
def advance_clock(stats: Record, given_stamp: float) -> None:
    """Set `step`, `stamp` and `slowness` for a new frame."""
    given_step, stats.given_stamp = given_stamp - stats.given_stamp, given_stamp
    stats.frames += 1
    if stats.frames == 1:
        stats.stamp = given_stamp
        return
    step = _evened_out(stats, given_step)
    # One or two long steps are a pause, and three are the stream's rate.
    stats.slowness = max(min(step, stats.earlier_steps[0], stats.earlier_steps[1]) / MAX_STEP, 1.0)
    stats.earlier_steps[0], stats.earlier_steps[1] = step, stats.earlier_steps[0]
    stats.step = step / stats.slowness
    stats.stamp += stats.step


@kernel
def usual_step(stats: Record) -> float:
    """Seconds between frames on this clock, whatever the latest step was."""
    return min(max(stats.period, MIN_PERIOD), MAX_STEP)


@kernel
def _evened_out(stats: Record, given_step: float) -> float:
    """The seconds between the taking of two frames.

    A camera keeps its period, so a bunch of stamps shows how long frames can be delayed. The clock goes on at the
    period for as long as it stays within that delay of the stamps.
    """
    period, steps = stats.period, stats.frames - 1
    stats.bunched = stats.bunched + 1 if given_step < min(BUNCH_SHARE * period, BUNCH_GAP) else 0
    stats.delay = max(stats.delay * (1 - 1 / MEMORY), min(stats.bunched * period, MAX_DELAY))
    counted = min(given_step, max(8 * period, MAX_DELAY))  # A pause says little about the rate.
    stats.period += (counted - period) / min(steps, MEMORY)
    if steps < 4 and stats.period < MIN_PERIOD:
        return USUAL_STEP

    lag = (1 - CATCH_UP) * (stats.lag + given_step - max(period, stats.period))
    step = max(given_step + stats.lag - min(max(lag, -stats.delay), stats.delay), 0.0)
    stats.lag += given_step - step
    return step
