"""Which ports lead to boards that are in a run. Even looking at a board restarts it."""

from contextlib import ExitStack, suppress

from swarmrig.errors import RunError
from swarmrig.lab.broker.address import Address
from swarmrig.lab.broker.local import is_listening, lab_address
from swarmrig.lab.bundle import firmware_digest
from swarmrig.lab.contents import own_brokers
from swarmrig.lab.flashing.console import overhear
from swarmrig.lab.ports import SerialPort
from swarmrig.lab.settings import HOST_USER, Lab
from swarmrig.lab.survey import Hello, Sighting, roll_call
from swarmrig_protocol.topics import BOARDS

_CALL_SECONDS = 1
_LISTEN_SECONDS = 2


class Guard:
    """`busy` lists the boards that said, when they were called, that they are in a run."""

    def __init__(self, lab: Lab, other: Address | None) -> None:
        """Calls the roll on the lab's broker, on `other`, and on those that boards were given."""
        brokers = {other, *own_brokers(lab)}
        if lab.host and lab.boards:
            brokers.add(lab_address(lab, HOST_USER))
        self._lab = lab
        self._brokers = [broker for broker in brokers if broker and is_listening(broker)]
        self.busy = list(self._call_busy(_CALL_SECONDS))

    def occupied(self, ports: list[SerialPort], are_named: bool) -> dict[SerialPort, str]:
        """The board in a run that each of these ports leads to, or may lead to.

        A USB bridge seldom has a serial number of its own, so the port on which a board was
        flashed is only a hint. A board that is called also prints its id, which settles it.
        Opening a port resets a few kinds of board, so a hinted one is opened only if it was named.
        """
        if not self.busy:
            return {}
        marks = {self._lab.boards.get(board): board for board in self.busy}
        occupied = {port: marks[port.mark] for port in ports if port.mark in marks}
        doubtful = [port for port in ports if are_named or port not in occupied]
        printed, answers = self._overhear(doubtful)
        for port, text in printed.items():
            if port in occupied and _prints_its_id(answers.get(occupied[port])):
                # The board has moved to another port, unless the loop below finds its id here.
                del occupied[port]
            for board in self.busy:
                if f"called as {BOARDS}/{board}".encode() in text:
                    occupied[port] = board
        return occupied

    def _overhear(
        self, ports: list[SerialPort]
    ) -> tuple[dict[SerialPort, bytearray], dict[str, Hello]]:
        """What each port that can be opened prints during a roll call, and the call's answers."""
        printed = {}
        with ExitStack() as stack:
            for port in ports:
                with suppress(RunError):
                    printed[port] = stack.enter_context(overhear(port.device))
            return printed, self._call_busy(_LISTEN_SECONDS) if printed else {}

    def _call_busy(self, seconds: float) -> dict[str, Hello]:
        busy = {}

        def note(sightings: dict[str, Sighting]) -> bool:
            """This looks at every answer, since a board is briefly idle between two replicates."""
            for name, sighting in sightings.items():
                if sighting.hello.is_busy:
                    busy[name.partition("/")[2]] = sighting.hello
            return False

        for broker in self._brokers:
            with suppress(RunError):
                roll_call(broker, BOARDS, seconds, note)
        return busy


def _prints_its_id(answer: Hello | None) -> bool:
    """Firmware of another version may stay silent on its port when it is called."""
    return answer is not None and answer.facts.get("firmware") == firmware_digest()
