"""What reaches a board from a Windows machine."""

import sys
from pathlib import Path

import mpy_cross
import pytest

from support.running import write
from swarmrig.lab.bundle import compile_module, sources
from swarmrig.model.rules.rule import find_rule

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it stands in for Windows")


@pytest.fixture
def compiler_in_text_mode(monkeypatch):
    """The real compiler, behind a standard output that writes CR LF for LF, as on Windows."""
    mpy_cross.fix_perms()
    script = f"#!/bin/sh\n'{mpy_cross.mpy_cross}' \"$@\" | LC_ALL=C sed 's/$/\\r/'\n"
    program = Path(write("mpy-cross", script)).absolute()
    program.chmod(0o700)
    return lambda: monkeypatch.setattr(mpy_cross, "mpy_cross", str(program))


def test_a_standard_output_in_text_mode_damages_no_module(compiler_in_text_mode):
    def compile_all():
        return [compile_module(name, path.read_text("utf-8")) for name, path in sources()]

    expected = compile_all()
    compiler_in_text_mode()
    assert any(b"\n" in code for code in expected) and compile_all() == expected


def test_line_endings_do_not_change_a_rules_hash():
    source = b"async def tick(me, p, world):\n me.opinion = 1\n"
    Path("unix.py").write_bytes(source)
    Path("windows.py").write_bytes(source.replace(b"\n", b"\r\n"))
    assert len({find_rule(None, name, {}, 2).digest for name in ("unix.py", "windows.py")}) == 1
