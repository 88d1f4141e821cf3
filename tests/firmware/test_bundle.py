import pytest

from support.running import ROOT, on_micropython
from swarmrig.model.rules.rule import BUILT_IN


def test_mpy_cross_compiles_all_of_the_firmware_and_the_protocol(bundle):
    for top in ("firmware", "protocol"):
        for source in (ROOT / top).rglob("*.py"):
            compiled = bundle / source.relative_to(ROOT / top).with_suffix(".mpy")
            assert compiled.read_bytes()[:2] == b"M\x06"


@pytest.mark.parametrize("rule", BUILT_IN)
def test_the_firmware_and_a_rule_leave_room_in_a_boards_heap(rule, micropython, bundle):
    code = f"""
        import gc, swarmrig_robot.node, swarmrig_robot.rules as rules
        rules.load_rule("{rule}")
        gc.collect()
        print(gc.mem_free())
    """
    assert int(on_micropython(micropython, bundle, code)) > 20_000
