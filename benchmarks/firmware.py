"""What the firmware takes: flash, heap, bytes on the wire and CPU, on MicroPython's unix port."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.measure import heading, row, run
from support.running import ROOT, on_micropython
from swarmrig import RunError
from swarmrig.engines.mqtt import processes
from swarmrig.lab.bundle import build_bundle, compile_module, compiled_modules
from swarmrig.lab.interpreter import micropython_command
from swarmrig_protocol import messages, topics


def main() -> None:
    heading("Measure", "Value")
    modules = compiled_modules()
    row("Flash", f"{sum(map(len, modules.values())) / 1024:.0f} KiB in {len(modules)} files")
    heap = 128
    while works_in(heap - 2):
        heap -= 2
    row("Smallest heap in which a robot finishes a run", f"{heap}K")
    peer, own = topics.peers(1) + "123", "boards/a4cf12345678"
    sent = {"ASK": peer, "ANSWER": peer, "PULL": topics.up(own), "REWARD": topics.down(own)}
    sizes = {name: getattr(messages, name).size for name in [*sent, "REPORT"]}
    framing = sum(4 + len(topic) for topic in [*sent.values(), topics.up(own)])
    payload = sum(sizes.values())
    row("A turn's five messages", f"{payload} bytes, or {payload + framing} as MQTT packets")
    with TemporaryDirectory() as name:
        build_bundle(Path(name))
        source = (ROOT / "tests/support/endurance.py").read_text()
        Path(name, "endurance.mpy").write_bytes(compile_module("endurance.py", source))
        code = "import swarmrig_robot.node, endurance; endurance.take_turns(10**5, [(0, 5000)])"
        microseconds = json.loads(on_micropython(shutil.which("micropython"), name, code))[-1]
    row("CPU for a turn and an answer, without the MQTT client", f"{microseconds:.0f} µs")


def works_in(heap: int) -> bool:
    def limited(*arguments: object) -> object:
        return micropython_command(*arguments, heap=f"{heap}K")

    with patch.object(processes, "micropython_command", limited):
        try:
            settings = {
                "topology": {"n": 10},
                "horizon": 200,
                "pace": 100,
                "stop_at_consensus": False,
            }
            return run(robots={"micropython": 1}, **settings)["log_gaps"] == 0
        except RunError:
            return False
