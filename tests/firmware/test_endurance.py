import json
import shutil

import pytest

from support.running import ROOT, on_micropython
from swarmrig.lab.bundle import compile_module

RING, COMPLETE = [(4999, 1), (5001, 1)], [(0, 5000), (5001, 4999)]


@pytest.fixture
def take_turns(micropython, bundle, tmp_path):
    folder = shutil.copytree(bundle, tmp_path / "bundle")
    source = (ROOT / "tests/support/endurance.py").read_text()
    (folder / "endurance.mpy").write_bytes(compile_module("endurance.py", source))
    code = "import swarmrig_robot.node, endurance; endurance.take_turns(*{})"
    return lambda *arguments: json.loads(
        on_micropython(micropython, folder, code.format(arguments))
    )


@pytest.mark.long
def test_a_million_turns_do_not_grow_the_heap_across_wrapping_ticks_and_counters(take_turns):
    reported, heaps, tick_wraps, _ = take_turns(10**6, COMPLETE, 2**32 - 500_000)
    assert reported == 10**6 and tick_wraps >= 18
    assert max(heaps) - min(heaps) <= 256  # a stale pointer may keep a few blocks alive


def test_a_complete_graph_of_10_000_takes_no_more_heap_than_a_ring(take_turns):
    ring, complete = (min(take_turns(2000, ranges)[1]) for ranges in (RING, COMPLETE))
    assert complete <= ring
