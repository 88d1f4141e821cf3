"""Robots as real MicroPython processes, each with its own heap and its own connection."""

import json

from swarmrig.lab.broker.address import Address
from swarmrig.lab.bundle import build_bundle
from swarmrig.lab.interpreter import find_micropython, micropython_command
from swarmrig.model.rules.rule import Rule
from swarmrig.support.processes import ProcessGroup

_MAIN = "from swarmrig_robot.process import run_process; run_process()"


def start_processes(group: ProcessGroup, address: Address, ids: list[str], rule: Rule) -> None:
    program, _ = find_micropython()
    build_bundle(group.folder, rule)
    arguments, environment = micropython_command(program, group.folder, _MAIN)
    settings = [json.dumps({"id": robot_id, **vars(address)}) for robot_id in ids]
    group.start((arguments, {**environment, "SWARMRIG_ROBOT": text}) for text in settings)
