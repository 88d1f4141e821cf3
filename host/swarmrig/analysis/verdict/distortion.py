"""Whether a real transport kept time well enough for a run to count as a run of the model."""

from swarmrig.analysis.health import Health
from swarmrig.analysis.verdict.evidence import RATE_TOLERANCE
from swarmrig.engines.descriptor import ENGINES
from swarmrig.errors import some_of

_MOST_TIMEOUTS = 0.01
_WAITING_MARGIN = 1.1  # the wakes that fall in a wait are random in number


def distortion(health: Health) -> str | None:
    """A sentence, if any. On the virtual transport, trouble is what the user asked for."""
    if not ENGINES[health.manifest.engine].keeps_wall_time:
        return None
    wakes, share = max(health.wakes, 1), health.turn_share
    # Waiting in vain for a robot that the experiment has crashed says nothing of the transport.
    timeouts = health.timeouts - health.planned_timeouts
    missed = health.missed - _WAITING_MARGIN * health.planned_waiting * health.wake_rate
    # The few lost wakes of a very short run are chance.
    lost_many = missed > RATE_TOLERANCE * wakes + 3 * (RATE_TOLERANCE * wakes) ** 0.5
    stalled = health.stalled_turns
    troubles = {
        f"a turn took {share:.0%} of the time between wakes": share > RATE_TOLERANCE,
        f"{stalled:,} turns stalled": stalled > 2 * _MOST_TIMEOUTS * wakes,
        f"{missed / wakes:.0%} of wakes were missed": lost_many,
        f"{timeouts:,} turns timed out": timeouts > _MOST_TIMEOUTS * wakes,
        f"{health.lost_reports:,} reports were lost": health.lost_reports > 0,
        f"no last report came from robot {some_of(health.vanished)}": bool(health.vanished),
    }
    causes = "; ".join(text for text, is_true in troubles.items() if is_true)
    if not causes:
        return None
    advice = ' Lower the pace, or use "auto".' if health.manifest.has_fixed_pace else ""
    return f"The transport could not keep time: {causes}.{advice}"
