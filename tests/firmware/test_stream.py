"""Each statistical check here is at the 0.1% level."""

import struct

import numpy as np
import pytest
from scipy import stats

from support.running import on_micropython
from swarmrig_robot.neighbours import Neighbours
from swarmrig_robot.stream import Stream


def test_draws_are_uniform_and_robots_are_independent():
    first, second = ([s.random() for _ in range(20_000)] for s in (Stream(b"a"), Stream(b"b")))
    assert stats.kstest(first, "uniform").pvalue > 0.001
    assert stats.pearsonr(first, second).pvalue > 0.001
    assert stats.pearsonr(first[1:], first[:-1]).pvalue > 0.001


@pytest.mark.parametrize("bound", [3, 3 << 22, 3 << 28])
def test_a_bound_that_does_not_divide_the_range_gives_no_bias(bound):
    """With 3 << 22, a plain remainder would put half of the draws in the first third."""
    stream = Stream(b"a")
    thirds = np.bincount([stream.below(bound) * 3 // bound for _ in range(6000)])
    assert stats.chisquare(thirds).pvalue > 0.001


def test_neighbours_are_chosen_evenly_across_ranges():
    neighbours, stream = Neighbours(3), Stream(b"a")
    assert neighbours.extend(0, struct.pack("<4I", 0, 2, 5, 1))
    assert not neighbours.extend(0, struct.pack("<2I", 9, 3))
    assert neighbours.extend(2, struct.pack("<2I", 9, 3))
    chosen, counts = np.unique([neighbours.choose(stream) for _ in range(6000)], return_counts=True)
    assert chosen.tolist() == [0, 1, 5, 9, 10, 11]
    assert stats.chisquare(counts).pvalue > 0.001


def test_micropython_draws_the_same_numbers(micropython, bundle):
    draws = "[(s.below(7), int(s.random() * 2**24), s.below(10**8)) for _ in range(30)]"
    code = f"from swarmrig_robot.stream import Stream; s = Stream(b'a'); print({draws})"
    assert on_micropython(micropython, bundle, code) == str(eval(draws, {"s": Stream(b"a")}))
