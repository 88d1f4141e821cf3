"""What a robot tells the host of its turns. It keeps the latest reports, in case some are lost."""

from array import array
from struct import pack, pack_into

from swarmrig_protocol.messages import (
    ERROR,
    KEPT_REPORTS,
    MAX_COUNT,
    MAX_SIZE,
    REPORT,
    STATUS,
    unwrap,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from swarmrig_robot.port import Port
    from swarmrig_robot.turn import Turn

# Looked up once, because every turn needs them
_pack_report, _SIZE, _WHOLE = REPORT.pack_tagged, REPORT.size, f"{REPORT.size}s"


class ReportLog:
    def __init__(self, port: "Port", run: int, life: int, first_number: int) -> None:
        self.count = first_number
        self.last_sent = 0  # when the host was last told anything
        self._port, self._run, self._life = port, run, life
        self._missed = 0  # wakes that no report has told of yet
        # One ring of bytes takes far less heap than an object for each report.
        self._kept = bytearray(KEPT_REPORTS * _SIZE)
        self._kept_times = array("q", [0] * KEPT_REPORTS)

    def miss(self, wakes: int) -> None:
        self._missed += wakes

    def add(self, event: int, turn: "Turn", ended: int, age: int) -> None:
        """Reports what the turn has done since its last report. It ended `age` ago."""
        number, missed, took = self.count, self._missed, ended - turn.began
        if (missed | took | age) > MAX_COUNT:
            missed, took, age = min(missed, MAX_COUNT), min(took, MAX_COUNT), min(age, MAX_COUNT)
        payload = _pack_report(
            REPORT.tag,
            self._run,
            self._life,
            number & MAX_COUNT,
            event,
            turn.opinion,
            turn.asked,
            turn.answer,
            turn.arm,
            turn.reward,
            missed,
            took,
            age,
        )
        slot = number % KEPT_REPORTS
        pack_into(_WHOLE, self._kept, slot * _SIZE, payload)
        self._kept_times[slot] = self.last_sent = ended
        self.count, self._missed = number + 1, 0
        self._port.to_host(payload)

    def resend(self, first: int, count: int, now: int) -> None:
        """Each goes out as it was, but for its last field, the age."""
        first = unwrap(first, self.count)
        oldest = max(first, self.count - KEPT_REPORTS, 0)
        for number in range(oldest, min(first + count, self.count)):
            slot = number % KEPT_REPORTS
            age = pack("<I", min(now - self._kept_times[slot], MAX_COUNT))
            self._port.to_host(bytes(self._kept[slot * _SIZE : (slot + 1) * _SIZE - 4]) + age)

    def send_status(self, beat: int, opinion: int, dropped: list[int], now: int) -> None:
        self.last_sent = now
        counts = [min(count, MAX_COUNT) for count in [self._missed] + dropped]
        reports = self.count & MAX_COUNT
        self._port.to_host(STATUS.pack(self._run, self._life, reports, beat, opinion, *counts))


def error_message(run: int, life: int, error: Exception) -> bytes:
    """Names the line of the rule, except on MicroPython, whose errors have no traceback to walk."""
    place, trace = b"", getattr(error, "__traceback__", None)
    while trace is not None:
        if "tick" in trace.tb_frame.f_globals:
            file = trace.tb_frame.f_code.co_filename.replace("\\", "/").split("/")[-1]
            place = f" ({file}, line {trace.tb_lineno})".encode()
        trace = trace.tb_next
    text = f"{type(error).__name__}: {error}".encode()
    return (ERROR.pack(run, life) + text)[: MAX_SIZE - len(place)] + place
