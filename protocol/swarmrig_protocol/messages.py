"""The byte layout of every message; docs/protocol.md says what each field means.

A message is a tag byte (version and kind), the run's number, fixed little-endian fields and, for
some kinds, a tail.
"""

import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

VERSION = 1
MAX_SIZE = 400
MAX_COUNT = 0xFFFFFFFF


class Layout:
    """One kind of message. `unpack` gives the tag, the run and the fields, without the tail.

    A `kind` from 16 to 255 does not fit in the first byte, which then holds kind 0, so its tag has
    a second.
    """

    def __init__(self, kind: int, fields: str) -> None:
        self.fields = fields
        self.tag = VERSION << 4 | (kind if kind < 16 else kind << 8)
        head = "<BI" if kind < 16 else "<HI"
        self._codes = head + "".join(field.split(":")[1] for field in fields.split())
        self.size = struct.calcsize(self._codes)
        if hasattr(struct, "Struct"):  # CPython's is much faster than the two methods below
            codec: Any = struct.Struct(self._codes)
            self.pack_tagged, self.unpack = codec.pack, codec.unpack_from  # type: ignore

    def pack_tagged(self, *values: "Any") -> bytes:
        return struct.pack(self._codes, *values)

    def unpack(self, payload: bytes) -> "Any":
        return struct.unpack_from(self._codes, payload)

    def pack(self, *fields: "Any") -> bytes:
        return self.pack_tagged(self.tag, *fields)

    def head(self, run: int) -> bytes:
        return struct.pack(self._codes[:3], self.tag, run)

    def matches(self, payload: bytes) -> bool:
        return len(payload) == self.size and (payload[0] == self.tag or self.begins(payload))

    def begins(self, payload: bytes) -> bool:
        fits = self.size <= len(payload) <= MAX_SIZE
        return fits and (payload[0] == self.tag or payload[0] | payload[1] << 8 == self.tag)


CALL = Layout(1, "")
HELLO = Layout(2, "boot:I life:H busy:B")
SETUP = Layout(
    3, "life:H boot:I index:I options:B opinion:B periodic:B ranges:I patience_ms:I key:16s"
)
NEIGHBOURS = Layout(4, "life:H position:I")
BEAT = Layout(5, "number:I phase:B period_us:f delay_us:I timeout_us:I")
ASK = Layout(6, "life:H request:I asker:I")
ANSWER = Layout(7, "life:H request:I answerer:I opinion:B")
PULL = Layout(8, "life:H request:I arm:B")
REWARD = Layout(9, "life:H request:I reward:f")
REPORT = Layout(
    10,
    "life:H number:I event:B opinion:B asked:i answer:h arm:B reward:f missed:I took_us:I age_us:I",
)
STATUS = Layout(
    11, "life:H reports:I beat:I opinion:B missed:I malformed:I repeated:I late:I foreign:I"
)
RESEND = Layout(12, "life:H first:I count:H")
ERROR = Layout(13, "life:H")
COMMAND = Layout(14, "action:B")
PERMIT = Layout(15, "life:H stamp_us:I")
# The tail of each BEAT, in a run whose rule reads the time
MODEL_TIME = Layout(16, "sent_us:Q time:d pace:d interval_us:I clock_drift:f clock_speed:f")

# One entry in the tail of NEIGHBOURS: the first index of a range, and how many follow from it.
RANGE = "<II"
RANGE_SIZE = struct.calcsize(RANGE)

# BEAT.phase
HOLD = 0
RUN = 1
OVER = 2

# COMMAND.action
BLINK = 0
CRASH = 1
REBOOT = 2
STOP = 3
HALT = 4

# REPORT.event
TURN = 0
STEP = 1
TIMEOUT = 2

# REPORT.asked and REPORT.answer where there was no ask or no answer
NOBODY = -1

# How many of its latest reports a robot can send again
KEPT_REPORTS = 32

# Why a message was dropped, in the order of the counters in STATUS
MALFORMED = 0
REPEATED = 1
LATE = 2
FOREIGN = 3
DROP_REASONS = ("malformed", "repeated", "late", "foreign")


def is_kind(payload: bytes, layout: Layout) -> bool:
    """Ignores the version. CALL and HELLO never change, so that a mismatch can be named."""
    return len(payload) >= CALL.size and payload[0] & 0x0F == layout.tag & 0x0F


def is_halt(payload: bytes) -> bool:
    """The order to halt, or a robot's confirmation of it, which may have a tail."""
    return COMMAND.begins(payload) and payload[COMMAND.size - 1] == HALT


def unwrap(number: int, near: int) -> int:
    """The count nearest to `near` that goes on the wire as `number`, since counters wrap."""
    half = MAX_COUNT // 2 + 1
    return near + ((number - near + half) & MAX_COUNT) - half
