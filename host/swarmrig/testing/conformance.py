"""What every board must do: pytest --pyargs swarmrig.testing.conformance --bench FILE

Each board is paired with one emulated robot, its partner, and they can ask only each other.
"""

from collections.abc import Iterator
from typing import Any

from swarmrig.api import Result
from swarmrig.record.rows import END, START
from swarmrig.support.arrays import Rows
from swarmrig.testing.swarm import Swarm
from swarmrig_protocol.messages import TIMEOUT, TURN

_FIXED = {"p": [0.0, 0.0]}  # Nothing pays, so no opinion changes.
_SURE = {"p": [1.0, 1.0]}


def run_pairs(
    swarm: Swarm, board: int, partner: int, mutual: bool = False, **settings: Any
) -> Result:
    """`board` and `partner` are their first opinions. Only if `mutual` does the partner ask."""
    size = len(swarm.boards)
    paired = {"edges": [[n, size + n] for n in range(size)], "directed": not mutual}
    start = {"states": [board] * size + [partner] * size}
    return swarm.run(
        topology=paired, start=start, rule={"mu": 0}, clock="periodic", pace=2, **settings
    )


def rows_of_boards(swarm: Swarm, result: Result) -> Iterator[Rows]:
    assert result.summary["log_gaps"] == 0
    rows = result.turns()
    return (rows[rows["robot"] == robot] for robot in range(len(swarm.boards)))


def test_join(swarm: Swarm) -> None:
    result = run_pairs(swarm, 1, 2, arms=_FIXED, horizon=4)
    for rows in rows_of_boards(swarm, result):
        assert rows[["event", "opinion"]][[0, -1]].tolist() == [(START, 1), (END, 1)]
        assert len(rows) > 2
    assert all(board["boots"][0]["reset"] for board in result.summary["boards"])


def test_answer(swarm: Swarm) -> None:
    rows = run_pairs(swarm, 2, 1, mutual=True, arms=_FIXED, horizon=6).turns()
    for robot in range(len(swarm.boards)):
        assert set(rows["answer"][(rows["asked"] == robot) & (rows["event"] == TURN)]) == {2}


def test_adopt(swarm: Swarm) -> None:
    for rows in rows_of_boards(swarm, run_pairs(swarm, 1, 2, arms=_SURE, horizon=60)):
        change = rows[rows["opinion"] == 2][0]
        assert change[["event", "answer", "arm", "reward"]].tolist() == (TURN, 2, 2, 1)


def test_time_out(swarm: Swarm) -> None:
    partners = [*range(len(swarm.boards), 2 * len(swarm.boards))]
    faults = [{"at": 0, "crash": partners}]
    result = run_pairs(swarm, 1, 2, arms=_FIXED, horizon=6, faults=faults)
    for rows in rows_of_boards(swarm, result):
        assert TIMEOUT in rows["event"] and set(rows["opinion"]) == {1}


def test_reboot(swarm: Swarm) -> None:
    faults = [{"at": 1, "reboot": [*range(len(swarm.boards))]}]
    result = run_pairs(swarm, 1, 1, arms=_SURE, horizon=120, faults=faults)
    for rows in rows_of_boards(swarm, result):
        assert rows[rows["event"] == START][["life", "opinion"]].tolist() == [(0, 1), (1, 0)]
        assert rows["opinion"][-1] == 1


def test_broker_restart(swarm: Swarm) -> None:
    result = run_pairs(swarm, 1, 2, arms=_FIXED, horizon=24, during={1: swarm.restart_broker})
    for rows in rows_of_boards(swarm, result):
        assert rows["time"][rows["event"] == TURN].max() > 12
        assert set(rows["life"]) == {0} and rows["event"][-1] == END
