"""The real esptool and mpremote, against fake boards."""

import ast
import gc
import inspect
import io
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from support.boards import WIFI_PASSWORD, flash, flash_until_the_power_fails, make_image
from support.running import wait_until, write
from swarmrig import RunError
from swarmrig.lab.broker.local import free_port
from swarmrig.lab.flashing import image, kit
from swarmrig.lab.flashing.console import open_console
from swarmrig.lab.flashing.fleet import flash_fleet
from swarmrig.lab.flashing.keeping import FlashOptions
from swarmrig.lab.flashing.kit import Kit, read_body
from swarmrig.lab.ports import SerialPort
from swarmrig.lab.settings import Lab

pytestmark = pytest.mark.board

OFFSETS = {
    "esp32": 0x1000,
    "esp32s2": 0x1000,
    "esp32s3": 0,
    "esp32c2": 0,
    "esp32c3": 0,
    "esp32c5": 0x2000,
    "esp32c6": 0,
    "esp32p4": 0x2000,
}


def mpremote(board, *arguments):
    command = [sys.executable, "-m", "mpremote", "connect", board.port, *arguments]
    return subprocess.check_output(command, text=True, timeout=60)


@pytest.mark.long
def test_blank_boards_of_every_chip_become_robots_at_once(new_board, capsys):
    boards = [new_board(chip=chip, is_blank=True) for chip in OFFSETS]
    assert flash(boards, "--yes", *(f"--image={make_image(chip)}" for chip in OFFSETS)) == 0
    for board, (chip, offset) in zip(boards, OFFSETS.items(), strict=True):
        assert board.rom.flash.find(Path(f"{chip}.bin").read_bytes()) == offset
        wait_until(lambda board=board: "cannot reach the broker" in board.log)
        assert "power saving off" in board.log
    assert capsys.readouterr().out.count("installed MicroPython") == len(OFFSETS)
    assert Lab.load().boards.keys() == {board.id for board in boards}


def test_boards_may_reply_at_once_while_garbage_is_collected(new_board):
    """A finalizer lets another thread run in the middle of parsing a reply."""

    def as_a_finalizer_would(*_):
        if getattr(inspect.currentframe().f_back, "f_code", None) is ast.parse.__code__:
            time.sleep(0.002)

    def ask(board):
        with open_console(board.port, 30) as console:
            all_are_open.wait(60)
            return console.evaluate("list(range(50))")

    boards, usual = [new_board() for _ in range(3)], gc.get_threshold()
    all_are_open = threading.Barrier(len(boards))
    gc.callbacks.append(as_a_finalizer_would)
    gc.set_threshold(1)
    try:
        with ThreadPoolExecutor() as threads:
            replies = list(threads.map(ask, boards))
    finally:
        gc.set_threshold(*usual)
        gc.callbacks.remove(as_a_finalizer_would)
    assert replies == [list(range(50))] * len(boards)


def test_esptool_notices_a_flash_that_does_not_hold_the_image(new_board):
    class Worn(bytearray):
        def __setitem__(self, place, value):
            super().__setitem__(place, bytes(len(value)))

    board = new_board(is_blank=True)
    board.rom.flash = Worn(board.rom.flash)
    with pytest.raises(RunError, match="MD5"):
        image.install(board.port, "esp32", make_image("esp32"))


def test_a_second_flash_gets_past_main_and_copies_only_what_changed(new_board, capsys):
    board = new_board()
    assert flash([board]) == 0
    wait_until(lambda: "cannot reach the broker" in board.log)
    assert flash([board]) == 0
    assert flash([board], "--body", write("body.py", "def show(opinion): pass")) == 0
    assert "body.mpy" in mpremote(board, "ls", "/lib")
    assert flash([board], "--no-body") == 0
    assert "body.mpy" not in mpremote(board, "ls", "/lib")
    counts = [
        line.split("copied ")[1].split()[0]
        for line in capsys.readouterr().out.split("\n")
        if "copied" in line
    ]
    assert counts[1:] == ["0", "2", "1"]


@pytest.mark.long
def test_an_interrupted_flash_leaves_the_board_idle_and_is_repaired(new_board, capsys):
    board = new_board()
    assert flash_until_the_power_fails(board) == 1
    assert "Flash it again" in capsys.readouterr().out and "swarmrig:" not in board.log
    assert flash([board]) == 0
    with open_console(board.port, 30) as console:
        console.write("/lib/swarmrig_robot/link.mpy", b"rotten")
    assert flash([board]) == 0
    assert "copied 1 files" in capsys.readouterr().out


@pytest.mark.long
def test_nothing_is_erased_without_a_yes_and_one_failure_stops_no_other(new_board, capsys):
    blank, used, good = new_board(is_blank=True), new_board(), new_board()
    mpremote(used, "exec", "f = open('main.py', 'w'); f.write('print(1)'); f.close()")
    assert flash([blank, used, good], "no-such-port") == 1
    rows = capsys.readouterr().out.splitlines()[-4:]
    assert [row.split()[0] for row in rows] == ["FAILED", "FAILED", "FAILED", "ok"]
    assert "no such port" in rows[0] and "erase the whole esp32" in rows[1] and "main.py" in rows[2]
    assert blank.rom.erasures == 0 and mpremote(used, "cat", "main.py") == "print(1)"


@pytest.mark.parametrize("answer, erasures", [("y\n", 1), ("\n", 0)])
def test_a_terminal_is_asked_before_an_erase(answer, erasures, new_board, monkeypatch):
    board, keyboard = new_board(), io.StringIO(answer)
    keyboard.isatty = lambda: True
    monkeypatch.setattr(sys, "stdin", keyboard)
    assert flash([board], "--erase", "--image", make_image("esp32")) == 1 - erasures
    assert board.rom.erasures == erasures


def test_a_dry_run_changes_nothing(new_board, capsys):
    board = new_board()
    assert flash([board], "--dry-run") == 0
    assert "would copy" in capsys.readouterr().out
    assert "main.py" not in mpremote(board, "ls") and not Path("lab-secrets").exists()


def test_another_chips_image_is_refused_before_the_erase(new_board, capsys):
    board = new_board(chip="esp32c3")
    assert flash([board], "--erase", "--yes", "--image", make_image("esp32")) == 1
    assert "this is an esp32c3" in capsys.readouterr().out and board.rom.erasures == 0


def test_the_official_image_is_downloaded_once(monkeypatch):
    Path("site").mkdir()
    served = make_image("esp32c3", "site/ESP32_GENERIC_C3-20260824-v1.29.0.bin")
    monkeypatch.setenv("SWARMRIG_CACHE", "cache")
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory="site")
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv(image.SITE_VARIABLE, f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        assert image.find_image("esp32c3", []).read_bytes() == served.read_bytes()
        with pytest.raises(RunError, match=r"cannot download .*ESP32_GENERIC_S3.*--image"):
            image.find_image("esp32s3", [])
        server.shutdown()
    assert image.find_image("esp32c3", []).exists()


@pytest.mark.long
def test_a_wrong_wifi_password_is_found_while_the_board_is_at_hand(new_board, monkeypatch, capsys):
    monkeypatch.setenv("SWARMRIG_WIFI_PASSWORD", "mistyped")
    monkeypatch.setattr(kit, "Kit", partial(kit.Kit, wifi_seconds=1))
    assert flash([new_board()]) == 1
    assert "Wi-Fi: the password is wrong" in capsys.readouterr().out


def test_a_password_file_must_be_private(new_board, capsys):
    board, path = new_board(), Path(write("wifi", WIFI_PASSWORD + "\r\n"))
    path.chmod(0o644)
    assert flash([board], "--wifi-password-file", path) == 2
    assert "chmod 600" in capsys.readouterr().err
    path.chmod(0o600)
    assert flash([board], "--wifi-password-file", path) == 0


@pytest.mark.long
def test_the_watchdog_resets_a_robot_that_hangs_but_not_one_that_is_being_flashed(new_board):
    board = new_board()
    hangs = """
        import machine

        def show(opinion):
            print("cause", machine.reset_cause())
            while machine.reset_cause() != machine.WDT_RESET:
                pass
    """
    # The command takes no watchdog this short.
    options = FlashOptions(body=read_body(Path(write("body.py", hangs))), watchdog=2)
    lab = Lab(host="127.0.0.1", port=free_port())
    lab.wifi, lab.wifi_password = "lab", WIFI_PASSWORD
    assert flash_fleet([SerialPort(board.port)], Kit(lab, options), lambda _: False)[0].is_ok
    wait_until(lambda: "cause 3" in board.log)
    assert mpremote(board, "exec", "import time; time.sleep(3); print('awake')").strip() == "awake"


@pytest.mark.long
def test_a_failed_flash_leaves_the_lab_as_it_was_and_a_partial_one_names_the_rest(
    new_board, capsys
):
    first, second = new_board(), new_board()
    assert flash([first, second]) == 0
    before = Lab.load()
    assert flash([], "--tls", "no-such-port") == 1 and Lab.load() == before
    assert flash([first], "--tls") == 0
    assert f"flash them too: {second.id}" in capsys.readouterr().out


@pytest.mark.long
def test_a_garbled_reply_fails_only_that_board(new_board, capsys):
    noisy = new_board(cable=lambda printed: printed.replace(b"'micropy", b"'\xff"))
    sound = new_board()
    assert flash([noisy, sound]) == 1
    assert "garbled" in capsys.readouterr().out and Lab.load().boards.keys() == {sound.id}
