from pathlib import Path

import pytest

from swarmrig import InputError
from swarmrig.experiment.tables.columns import as_table
from swarmrig.experiment.tables.files import load_rows


def table_of(text, sheet=None):
    Path("track.csv").write_text(text)
    return as_table(load_rows("track.csv", "space", sheet), None, {"time", "x"}.__contains__)


def test_a_table_that_is_no_graph_is_read_by_its_headings():
    table = table_of("Monday's walk\n\nRobot;Time;X\nant;0,5;1\n# a pause\nbee;2;3,25\n")
    robot, time = table.places(["robot", 2])
    assert table.column(robot).to_pylist() == ["ant", "bee"]
    assert table.numbers(time).tolist() == [0.5, 2]
    assert table.rows.lines.tolist() == [4, 6]


def test_errors_suggest_the_keys_of_the_table_that_names_the_file():
    with pytest.raises(InputError, match=r"Set space\.header"):
        table_of("who,where\nant,hall\n")
    with pytest.raises(InputError, match=r"space\.sheet"):
        table_of("time,x\n0,1\n", sheet=2)
    with pytest.raises(InputError, match=r"space\.columns: .* has no 'y'"):
        table_of("time,x\n0,1\n").places(["y"])
