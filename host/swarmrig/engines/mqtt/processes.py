"""Robots as real MicroPython processes, each with its own heap and its own connection."""

import json

from swarmrig.broker.address import Address
from swarmrig.fleet.bundle import build_bundle
from swarmrig.fleet.interpreter import find_micropython, micropython_command
from swarmrig.rules.rule import Rule
from swarmrig.tether import Tether

_MAIN = "from swarmrig_robot.node import run_process; run_process()"


def start_processes(tether: Tether, address: Address, ids: list[str], rule: Rule) -> None:
    program, _ = find_micropython()
    build_bundle(tether.folder, rule)
    arguments, environment = micropython_command(program, tether.folder, _MAIN)
    settings = [json.dumps({"id": robot_id, **vars(address)}) for robot_id in ids]
    tether.start((arguments, {**environment, "SWARMRIG_ROBOT": text}) for text in settings)
