import numpy as np
import pytest

from swarmrig import InputError
from swarmrig.sweep.axes import make_axes, parse_vary


@pytest.mark.parametrize(
    "text, values",
    [
        ("0.1,0.2, 1", [0.1, 0.2, 1]),
        ("ring,small-world", ["ring", "small-world"]),
        ("auto,2", ["auto", 2]),
        ('"a,b.csv","c.csv"', ["a,b.csv", "c.csv"]),
        ("[0.8,0.4],[0.8,0.6]", [[0.8, 0.4], [0.8, 0.6]]),
        ('{kind="ring",n=5},{n=9}', [{"kind": "ring", "n": 5}, {"n": 9}]),
        ("0.1:0.4:0.1", [0.1, 0.2, 0.3, 0.4]),
        ("5,10:35:10", [5, 10, 20, 30]),
        ("10:20:10", [10, 20]),  # which TOML would take for a time of day
        ("3:1:-1", [3, 2, 1]),
    ],
)
def test_values_are_read_as_typed(text, values):
    assert repr(parse_vary([f"key={text}"])) == repr({"key": values})


@pytest.mark.parametrize(
    "texts, remedy",
    [
        (["rule.mu"], "write KEY=A,B,C"),
        (["rule.mu="], "no values"),
        (["rule.mu=1,,2"], "one comma"),
        (["arms.p=[1,2"], "close each bracket"),
        (["rule.mu=1:2:0"], "must reach STOP"),
        (["rule.mu=1,1"], "value twice"),
        (["rule.mu=1", "rule.mu=2"], "given twice"),
        (["rule.mu=1", "Rule.mu=2"], "only once"),
        (["seed=1,2"], "only once"),
        (["rate,horizon=1,2"], "lists of 2 values"),
        (["rate=1:1000:1", "horizon=1:1000:1"], "past the limit"),
    ],
)
def test_a_bad_grid_is_refused_with_a_remedy(texts, remedy):
    with pytest.raises(InputError, match=remedy):
        make_axes(parse_vary(texts), {"seed": 1})


def test_python_may_give_arrays_ranges_and_names():
    vary = {"rate": np.array([0.5, 1]), "seed": range(2), "arms.p": {"easy": (0.9, 0.1)}}
    assert [axis.labels for axis in make_axes(vary, {})] == [["0.5", "1.0"], ["0", "1"], ["easy"]]
    with pytest.raises(InputError, match="give a list"):
        make_axes({"engine": "kernel"}, {})
