"""What the bench hears on a board's serial port."""

import os

import pytest

from support.platforms import needs_posix
from support.running import wait_until
from swarmrig.testing.bench import SerialLog

pytestmark = needs_posix


@pytest.fixture
def plug_in(tmp_path):
    """Puts a new board at the port `usb`, in place of the last, and gives its end of the wire."""
    ends = []

    def unplug():
        (tmp_path / "usb").unlink(missing_ok=True)
        while ends:
            os.close(ends.pop())

    def plug():
        unplug()
        ends.extend(os.openpty())
        (tmp_path / "usb").symlink_to(os.ttyname(ends[1]))
        return ends[0]

    yield plug
    unplug()


def test_the_log_has_what_a_board_printed_a_moment_ago(plug_in):
    board = plug_in()
    with SerialLog("usb") as console:
        for count in range(1, 21):
            os.write(board, b"tick\r\n")
            assert console.log == "tick\n" * count


def test_a_letter_that_comes_in_two_reads_is_whole(plug_in):
    board = plug_in()
    with SerialLog("usb") as console:
        os.write(board, b"21 \xc2")
        assert console.log.startswith("21 ")
        os.write(board, b"\xb0C")
        assert console.log == "21 °C"


def test_the_log_goes_on_when_a_reset_brings_the_port_back(plug_in):
    board = plug_in()
    with SerialLog("usb") as console:
        os.write(board, b"before\r\n")
        assert console.log == "before\n"
        board = plug_in()
        wait_until(lambda: os.write(board, b"after\r\n") and "after" in console.log)
    assert console.log.startswith("before\nafter\n")
