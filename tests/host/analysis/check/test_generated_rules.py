"""Random rules give the same on CPython and on the kernel, or fail alike on the same line."""

import ast

import pytest

from support.snippets import differences, random_rule
from swarmrig.engines.kernel.faithful import expressions, numbers


@pytest.mark.long
def test_random_arithmetic_means_the_same_on_the_kernel():
    found, finished, failed = differences(random_rule(1, 12, has_lists=False), 12)
    assert found == [] and finished > 500 and failed > 50


@pytest.mark.long
def test_random_work_on_lists_means_the_same_on_the_kernel():
    found, finished, failed = differences(random_rule(1, 4, has_lists=True), 4)
    assert found == [] and finished > 100 and failed > 10


@pytest.mark.long
def test_the_search_finds_a_planted_fault(monkeypatch, tmp_path):
    """A `//` that does not round down. Its own cache keeps the faulty code from other runs."""
    monkeypatch.setenv("SWARMRIG_CACHE", str(tmp_path))
    monkeypatch.setitem(expressions.ARITHMETIC, ast.FloorDiv, numbers.divide)
    found, _, _ = differences(random_rule(8, 2, has_lists=False), 2)
    assert found
