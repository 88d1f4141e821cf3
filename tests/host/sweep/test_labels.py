"""A row's label is true, and no two labels mean one experiment."""

from itertools import permutations
from pathlib import Path

import pytest

from support.running import run
from swarmrig.cli import main
from swarmrig.sweep import run_sweep

SMALL = {"engine": "virtual", "seed": 1, "replicates": 2, "topology": {"n": 6}, "workers": 1}


@pytest.mark.parametrize(
    "options, words",
    [
        (["--vary rule.mu=0.1,0.5", "--vary rule={mu=0.2},{mu=0.3}"], "rule.mu is varied"),
        (["--vary Rule.MU=0.1,0.5", "--vary RULE={},{Mu=0.3}"], "rule.mu is varied"),
        (["--vary rule.mu=0.1,0.5", "--set rule={mu=0.2}"], "rule.mu is varied"),
        (["--vary rule={mu=0.1},{mu=0.5}", "--set rule.mu=0.2"], "rule.mu is varied"),
        (["--vary rule,rate=[{mu=0.1},1]", "--vary rule.mu=0.2,0.3"], "rule.mu is varied"),
        (["--vary rule,rule.mu=[{mu=0.1},0.2]"], "rule.mu is given twice"),
        (["--vary rate=1,2", "--set rate.x=3"], "rate is given twice"),
        (["--vary rate=1,1.0"], "rate=1 and rate=1.0 are the same experiment"),
        (["--vary topology.kind=ring,Ring"], "the same experiment"),
        (["--vary network={},{loss=0}"], "the same experiment"),
    ],
)
def test_a_grid_that_would_mislead_is_refused_in_any_order(options, words, capsys):
    for order in permutations(options):
        assert main(["sweep", "--engine", "virtual", *" ".join(order).split()]) == 2
        assert words in capsys.readouterr().err and not Path("runs").exists()


@pytest.mark.long
def test_different_keys_of_one_table_all_apply():
    vary = {"topology": [{"kind": "ring"}, {"kind": "star"}], "rule.mu": [0.1, 0.9]}
    table = run_sweep(None, vary, **SMALL).table
    assert table["edges"].tolist() == [6, 6, 5, 5]
    alone = run(**SMALL | {"topology": {"kind": "star", "n": 6}}, rule={"mu": 0.9})
    assert table["turns"][3] == alone.summary["turns"] != table["turns"][2]
