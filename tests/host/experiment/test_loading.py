import json
from pathlib import Path

import numpy as np
import pytest

from support.running import plan_of, run, write
from swarmrig import InputError
from swarmrig.cli import main
from swarmrig.experiment.loading import load_experiment, parse_setting


def test_the_defaults_are_figure_1():
    experiment = plan_of().experiment
    assert (experiment.topology.kind, experiment.topology.n) == ("complete", 200)
    assert (experiment.arms.p, experiment.rule.mu) == ([0.8, 0.4], 0.2)
    assert experiment.start.counts == [200, 0, 0] and plan_of().stops_on[1]
    assert plan_of(engine="kernel").stops_on[1:].all()


def test_naming_another_rule_drops_only_the_parameters_that_it_lacks():
    file = {"rule": {"mu": 0.5}}
    assert load_experiment(file, {"rule.name": "voter"}).rule.given() == {"name": "voter"}
    assert load_experiment(file, {"rule.name": "Best_Option"}).rule.mu == 0.5
    file = {"rule": {"name": "gosine", "alpha": 0.3, "beta": 2}}
    assert load_experiment(file, {"rule.name": "ucb"}).rule.given() == {"name": "ucb", "alpha": 0.3}


@pytest.mark.parametrize(
    "text, words",
    [
        ("horizen = 3", "unknown key horizen. Did you mean 'horizon'?"),
        ("[topology]\nknd = 'ring'", "topology.knd. Did you mean 'kind'?"),
        ("[topology]\nkind = 'rng'", "Did you mean 'ring'?"),
        ("[topology]\nn = 10\nhorizon = 3", "belongs at the top of the file"),
        ("mu = 0.3", "It belongs under [rule]"),
        ("[rule]\nnu = 0.3", "unknown key rule.nu"),
        ("[rule]\nmu = 1.5", "rule.mu = 1.5: it should be 0 to 1"),
        ("[rule]\nname = 'best'", "rule.name = 'best' is not known"),
        ("[rule]\nfile = 'absent.py'", "cannot read absent.py"),
        ("[arms]\np = [0.8, 1.2]", "arms.p[1] = 1.2"),
        ("[arms]\np = []", "arms.p"),
        ("[arms]\ncount = 2", "needs rewards"),
        ("[rule]\nname = 'voter'\n[arms]\np = [0.5, 0.5]", "never pulls an arm"),
        ("[rule]\nname = 'weighted-voter'\n[arms]\nquality = [1, 0]", "arms.quality[1]"),
        ("[rule]\nname = 'polling'\nk = 3", "rule.k = 3: it should be 1 to 2"),
        ("[roles]\nliars = [200]", "roles.liars: the topology has no robot 200"),
        ("[roles]\nliars = [1]\nstubborn = [1]", "two roles"),
        ("[roles]\nlie = 2", "roles.lie needs roles.liars"),
        ("rate = 0", "rate = 0"),
        ("rate = nan", "rate = nan"),
        ("horizon = '30'", "horizon = '30'"),
        ("rate = 0,5", "not valid TOML"),
        ("[topology]\nkind = 'ring'\ndegree = 4", "topology.degree has no meaning"),
        ("[topology]\nkind = 'ring'\nedges = [[0, 1]]", "clash"),
        ("[topology]\nkind = 'random-regular'\nn = 5\ndegree = 3", "no graph has 5 robots"),
        ("[start]\ncounts = [1, 2, 3]", "adds up to 6"),
        ("[start]\nshares = [0.5, 0.5]", "Give 3"),
        ("[network]\nloss = 0.1", "network.loss: the mqtt engine cannot honour this"),
        ("engine = 'kernel'\npace = 2", "pace: the kernel engine cannot honour this"),
        ("engine = 'virtual'\n[robots]\nmicropython = 2", "robots.micropython"),
        ("engine = 'virtual'\n[[faults]]\nat = 1\ncrash = [200]", "no robot 200"),
        ("[[faults]]\nat = 1\npartition = [1]", "cannot honour a partition"),
        ("[robots]\nboards = 'all'", "none is flashed"),
        ("[robots]\nboards = ['a4cf12000001', 'A4:CF:12:00:00:01']", "twice"),
        ("[robots]\nboards = ['#']", "robots.boards"),
        ("[robots]\nboards = ['a4cf12000001']\nplaces = [200]", "robots.places"),
        ("[robots]\nmicropython = 201", "only 200 robots"),
    ],
)
def test_a_bad_file_gets_one_message_that_names_it(text, words, capsys):
    assert main(["run", write("bad.toml", text)]) == 2
    message = capsys.readouterr().err
    assert "bad.toml" in message and words in message and message.count("\n") == 1
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    "setting",
    ["topology.n=1e9", "horizon=1e11", "sample_every=1e-7", "replicates=1e9", "arms.count=300"],
)
def test_input_past_a_limit_is_refused_by_name(setting, capsys):
    assert main(["run", "--set", setting]) == 2
    assert setting.split("=")[0] in capsys.readouterr().err


def test_spelling_and_encoding_do_not_matter():
    text = (
        'Engine = "Kernel"\r\nSample-Every = 1\r\n[Topology]\r\nKIND = "Random Regular"\r\nn = 1e2'
    )
    Path("saved.toml").write_bytes(text.encode("utf-8-sig"))
    clean = {
        "engine": "kernel",
        "sample_every": 1,
        "topology": {"kind": "random-regular", "n": 100},
    }
    assert load_experiment("saved.toml") == load_experiment(clean)


def test_paths_are_relative_to_the_file():
    Path("lab").mkdir()
    write("lab/net.txt", "0 1\n1 2")
    experiment = load_experiment(write("lab/e.toml", "[topology]\nfile = 'net.txt'"))
    assert Path(experiment.topology.file) == Path("lab/net.txt")


def test_overrides_merge_and_replace_an_alternative():
    base = {"topology": {"kind": "ring", "n": 9}}
    assert load_experiment(base, {"topology.n": 5}).topology.given() == {"kind": "ring", "n": 5}
    edges = {"edges": [[0, 1]]}
    assert load_experiment(base, {"topology": edges}).topology.given() == edges
    assert load_experiment(None, {"arms.p": np.array([0.1, 0.2])}).arms.p == [0.1, 0.2]


def test_a_setting_is_toml_or_else_text():
    assert parse_setting("arms.p=[0.5, 1]") == ("arms.p", [0.5, 1])
    assert parse_setting("topology.kind=ring") == ("topology.kind", "ring")


def test_samples_end_at_the_horizon():
    assert plan_of(horizon=1, sample_every=0.3).times.tolist() == [0, 0.3, 0.6, 0.9, 1]


@pytest.mark.parametrize("horizon, rate", [(51, 1), (5000, 1), (1e8, 1), (7, 300), (1e4, 0.3)])
def test_a_long_horizon_is_sampled_closely_at_first(horizon, rate):
    times = plan_of(horizon=horizon, rate=rate).times
    assert (np.diff(times) > 0).all() and times[-1] == horizon and len(times) < 400
    assert np.diff(times[times * rate <= 20]).max() * rate <= 2


def test_the_order_of_overrides_does_not_matter():
    overrides = {"topology.n": 50, "topology.kind": "ring"}
    table = load_experiment({"topology": {"edges": [[0, 1]]}}, overrides).topology
    assert table.given() == {"kind": "ring", "n": 50}


@pytest.mark.parametrize(
    "options",
    [
        "--set rule.mu=0.1 --set rule={mu=0.5}",
        "--set Rule={MU=0.1} --set rule.mu=0.5",
        "--set horizon=5 --set horizon.x=3",
    ],
)
def test_a_key_that_is_set_to_two_values_is_refused(options, capsys):
    assert main(["run", "--engine", "virtual", *options.split()]) == 2
    assert "is given twice" in capsys.readouterr().err


def test_a_setting_that_is_repeated_overrides_the_earlier_one(capsys):
    options = "--set topology.n=9 --set topology.n=5 --set seed=1 --seed 2"
    assert main(["run", "--engine", "kernel", "--json", *options.split()]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert (summary["robots"], summary["seed"]) == (5, 2)


def test_python_cannot_set_a_key_to_two_values_either():
    with pytest.raises(InputError, match=r"rule\.mu is given twice"):
        run("virtual", rule={"mu": 0.1}, **{"rule.mu": 0.5})


def test_a_table_that_is_set_in_parts_gets_them_all(capsys):
    parts = ["--set", "topology={n=5}", "--set", 'topology={kind="star"}', "--seed", "1"]
    parts += ["--set", "seed=1"]  # the same value twice is no clash
    assert main(["run", "--engine", "kernel", "--json", *parts]) == 0
    assert json.loads(capsys.readouterr().out)["edges"] == 4
