"""Lets bodies move. Each asks twice a second, and stops by itself when the replies cease."""

from swarmrig.coordinator.port import HostPort
from swarmrig_protocol.messages import COMMAND, LATE, MALFORMED, PERMIT, STOP


class Permits:
    def __init__(self, port: HostPort, lives: list[int], dropped: list[int]) -> None:
        self._port, self._lives, self._dropped = port, lives, dropped
        self._holders: set[int] = set()

    def grant(self, robot: int, request: bytes) -> None:
        if not PERMIT.matches(request):
            self._dropped[MALFORMED] += 1
        elif PERMIT.unpack(request)[2] != self._lives[robot]:
            self._dropped[LATE] += 1
        else:
            self._holders.add(robot)
            self._port.to_robot(robot, request)

    def revoke(self) -> None:
        """Stops the bodies now, rather than when their permits run out."""
        while self._holders:
            self._port.to_robot(self._holders.pop(), COMMAND.pack(0, STOP))
