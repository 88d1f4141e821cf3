import numpy as np
import pytest

from support.running import ENDLESS, run
from swarmrig.analysis.health import planned_timeouts
from swarmrig.record.timeline import read_replicates
from swarmrig_protocol.messages import TIMEOUT

FAULTS = [{"at": 20, "crash": [0]}, {"at": 40, "reboot": [0]}, {"at": 80, "crash": [0]}]


def timeouts_and_those_explained(faults=FAULTS, **settings):
    result = run("virtual", **ENDLESS, topology={"n": 5}, horizon=100, faults=faults, **settings)
    timeline, _ = next(read_replicates(result.stored))
    rows, explained = result.turns(), []
    for piece in np.array_split(rows, 50):
        timeline.add(piece)
        explained.append(planned_timeouts(piece, timeline))
    return rows[rows["event"] == TIMEOUT], np.concatenate(explained)


@pytest.mark.parametrize(
    "faults",
    [FAULTS, [{"at": 5, "reboot": [0]}, {"at": 5, "crash": [0]}]],
    ids=["apart", "at once"],
)
def test_on_a_sound_network_the_faults_explain_every_timeout(faults):
    timeouts, explained = timeouts_and_those_explained(faults)
    assert len(explained) == len(timeouts) > 20


def test_a_robot_excuses_nothing_before_its_fault_or_once_it_is_back():
    timeouts, explained = timeouts_and_those_explained(network={"loss": 0.2})
    times = timeouts["time"][timeouts["asked"] == 0]
    assert (times < 20).any() and ((times > 43) & (times < 80)).any()
    assert set(explained["asked"]) == {0}
    assert set(np.digitize(explained["time"], [20, 43, 80])) == {1, 3}
