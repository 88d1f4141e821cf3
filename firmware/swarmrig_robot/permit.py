"""A body moves only while it holds a permit, which the host must keep renewing.

The robot asks with the time on its own clock, and the host sends that back. A permit counts from
the asking, so one that a stalled broker delivers late is worth nothing.
"""

from swarmrig_protocol.messages import MAX_COUNT, PERMIT, unwrap

RENEW_US = 500_000
_LASTS_US = 2_000_000


class Permit:
    def __init__(self) -> None:
        self.until = 0  # stays 0 while there is none
        self.ask_due = 0
        self._revoked = -1

    def ask_at_once(self) -> None:
        self.ask_due = 0

    def request(self, run: int, life: int, now: int) -> bytes:
        self.ask_due = now + RENEW_US
        return PERMIT.pack(run, life, now & MAX_COUNT)

    def grant(self, stamp: int, now: int) -> None:
        asked = unwrap(stamp, now)
        if self._revoked < asked <= now < asked + _LASTS_US:
            self.until = max(self.until, asked + _LASTS_US)

    def revoke(self, now: int) -> None:
        """This also voids any permit that was asked for and has not come yet."""
        self.until, self._revoked = 0, now
