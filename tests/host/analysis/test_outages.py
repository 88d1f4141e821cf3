import numpy as np
import pytest

from support.running import ENDLESS, run
from swarmrig.analysis.outages import Outages
from swarmrig.model.graph import Graph
from swarmrig_protocol.messages import TIMEOUT

FAULTS = [{"at": 20, "crash": [0]}, {"at": 40, "reboot": [0]}, {"at": 80, "crash": [0]}]


def timeouts_and_those_explained(faults=FAULTS, **settings):
    result = run("virtual", **ENDLESS, topology={"n": 5}, horizon=100, faults=faults, **settings)
    rows, outages = result.turns(), Outages(result.stored.manifest.experiment, Graph(5))
    explained = np.concatenate([outages.explained(piece) for piece in np.array_split(rows, 50)])
    return rows[rows["event"] == TIMEOUT], explained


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
