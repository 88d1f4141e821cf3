"""Nothing is stated of an experiment that breaks the statement's assumptions."""

import json
from dataclasses import asdict

import pytest

from support.running import run, write
from swarmrig.cli import main
from swarmrig.model.rules.rule import BUILT_IN
from swarmrig.theory import predict

ABOUT_THE_GRAPH = {"Graph", "Expansion"}
BASELINE = {"topology": {"n": 20}, "start": {"counts": [0, 10, 10]}}
DEPARTURES = {
    "network.loss": {"network": {"loss": 0.2}},
    "network.latency_ms": {"network": {"latency_ms": 100}},
    "network.clock_speed": {"network": {"clock_speed": 0.5}},
    "faults": {"faults": [{"at": 1, "crash": [0]}]},
    "arms.actual_p": {"arms": {"actual_p": [0.4, 0.8]}},
}


def printed(capsys, *arguments):
    assert main(["theory", "--json", *arguments]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("rule", sorted(BUILT_IN))
@pytest.mark.parametrize("key", DEPARTURES)
def test_a_departure_from_the_ideal_model_is_named_and_gets_no_number(key, rule):
    said = predict(BASELINE, rule={"name": rule}, **DEPARTURES[key])
    for name in said.keys() - ABOUT_THE_GRAPH:
        assert not said[name].values
        assert key in said[name].text and any(key in text for text in said[name].unmet)


@pytest.mark.long
@pytest.mark.parametrize("key", DEPARTURES)
def test_a_runs_report_names_it_too(key):
    page = run("virtual", report=True, horizon=3, **BASELINE, **DEPARTURES[key]).folder
    section = (page / "report.html").read_text("utf-8").split('id="theory"')[1].split("</table>")[0]
    assert key in section and "7.38" not in section


@pytest.mark.parametrize("setting", ["network.loss=0.2", "arms.actual_p=[0.4, 0.8]"])
def test_no_swarm_is_sized_for_it(setting, capsys):
    sizing = printed(capsys, f"--set={setting}", "--sure=0.9")["Sizing"]
    assert not sizing["values"] and setting.split("=")[0] in sizing["unmet"][0]


@pytest.mark.parametrize(
    "harmless",
    [{"network": {"loss": 0, "timeout_ms": 5}}, {"arms": {"actual_p": [0.8, 0.4]}}, {"pace": 2}],
)
def test_a_setting_that_changes_nothing_withholds_nothing(harmless):
    time = predict(BASELINE, **harmless)["Exact chain"].values["mean_time"]
    assert time == pytest.approx(7.38236, abs=1e-5)


@pytest.mark.parametrize("name", ["Theorem 4.5", "Theorem 4.8", "Mean field"])
def test_the_papers_results_need_an_undirected_graph(name):
    said = predict(topology={"edges": [[0, 1], [1, 2], [2, 0]], "directed": True})[name]
    assert not said.values and "undirected" in said.unmet[0]


def test_predict_gives_all_that_the_command_prints(capsys):
    said = {name: asdict(statement) for name, statement in predict(seed=1).items()}
    assert printed(capsys, "--set=seed=1") == json.loads(json.dumps(said))
    assert said["Mean field"]["values"]["shares"][-1][1] == pytest.approx(1, abs=1e-4)


CROSS_INHIBITION = """
async def tick(me, p, world):
    heard = await world.ask()
    if me.opinion == 0 and world.random() < 0.1:
        me.opinion = 1 + world.below(p.options)
    elif heard != 0 and heard != me.opinion:
        me.opinion = heard if me.opinion == 0 else 0
"""


@pytest.mark.long
@pytest.mark.parametrize("horizon", [0.1, 30, 5000])
@pytest.mark.parametrize(
    "settings",
    [
        ["rule.name=polling"],
        ["rule.name=polling", "arms.count=3", "start.counts=[0, 80, 80, 40]"],
        ["rule.file=inhibit.py"],
        ["rule.file=inhibit.py", "start.counts=[0, 100, 100]"],
    ],
)
def test_a_saddle_point_is_not_given_as_the_mean_fields_end(settings, horizon, capsys):
    write("inhibit.py", CROSS_INHIBITION)
    options = [f"--set={setting}" for setting in (*settings, f"horizon={horizon}")]
    said = printed(capsys, *options)["Mean field"]
    assert "saddle" in said["text"] and not said["values"]


@pytest.mark.parametrize(
    "settings, end",
    [
        ({"rule": {"name": "voter"}}, [0, 0.5, 0.5]),
        ({"arms": {"p": [0.5, 0.5]}}, [0, 0.5, 0.5]),
        ({"rule": {"name": "polling", "m": 3, "k": 1}}, [0, 0.5, 0.5]),
        ({"rule": {"name": "polling"}, "start": {"counts": [0, 99, 101]}}, [0, 0, 1]),
        # The better arm would take over, but no robot can ever come to hold it.
        ({"start": {"counts": [0, 0, 200]}}, [0, 0, 1]),
    ],
)
def test_an_end_that_is_stable_or_neutral_is_given(settings, end):
    shares = predict(settings, horizon=100)["Mean field"].values["shares"]
    assert shares[-1] == pytest.approx(end, abs=1e-6)
