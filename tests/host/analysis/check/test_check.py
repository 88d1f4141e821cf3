import pytest

from support.running import run, write
from swarmrig import SwarmrigError
from swarmrig.cli import main

START = "def start(me, p):\n    me.n = 1\n    me.wins = [0] * p.options\n"
TICK = "async def tick(me, p, world):\n"


def check(source, capsys):
    status = main(["check", write("rule.py", source)])
    printed = capsys.readouterr()
    return status, printed.out + printed.err


def test_the_starter_rule_passes_and_runs_on_every_engine(micropython, capsys):
    assert main(["init", "rule"]) == main(["check", "my_rule.py"]) == 0
    assert capsys.readouterr().out.count("\nok ") == 4
    settings = {"rule": {"file": "my_rule.py"}, "topology": {"n": 20}, "horizon": 8}
    for engine, more in ("kernel", {}), ("virtual", {}), ("mqtt", {"robots.micropython": 5}):
        summary = run(engine, **settings, **more).summary
        assert summary["ode"] and summary["turns"] > 50 and summary["shares"][-1][0] < 1


def test_of_a_repeated_setting_the_last_counts(capsys):
    source = f"PARAMETERS = {{'n': 0}}\nLIMITS = {{'n': (0, 1)}}\n{TICK}    pass\n"
    assert main(["check", write("rule.py", source), "--set", "n=1", "--set", "n=2"]) == 2
    assert "rule.n = 2: it should be 0 to 1" in capsys.readouterr().err


@pytest.mark.long
def test_a_rule_with_memory_helpers_and_math_passes(micropython, capsys):
    source = """
        import math

        def start(me, p):
            me.pulls = [0] * p.options
            me.sums = [0.0] * p.options

        def index(me, arm):
            return me.sums[arm] / me.pulls[arm] + math.sqrt(2 / me.pulls[arm])

        async def play(me, world, arm):
            me.sums[arm] += await world.pull(arm + 1)
            me.pulls[arm] += 1

        async def tick(me, p, world):
            best = 0
            for arm in range(p.options):
                if me.pulls[arm] == 0:
                    await play(me, world, arm)
                if index(me, arm) > index(me, best):
                    best = arm
            await play(me, world, best)
            me.opinion = best + 1
    """
    status, printed = check(source, capsys)
    assert status == 0 and "remembers more than its opinion" in printed


@pytest.mark.parametrize(
    "body, words",
    [
        ("    if world.pull(1):\n        me.opinion = 1", "needs `await`"),
        ("    me.wins[await world.ask()] += 1", "IndexError"),
        ("    me.n = world.random()", "stores a fraction in a whole number"),
        ("    me.n = me.n * 1000 % 10**18 * 1000 // 7", "more than the kernel's 64 bits"),
        ("    me.n = me.n.bit_length()", "on MicroPython, AttributeError"),
        ("    me.other = 1", "me.other is not declared"),
        ("    me.n = p.speed", "p.speed is not in PARAMETERS"),
        ("    import random", "Use world.random()"),
        ("    me.n = world.rand()", "Did you mean 'random'?"),
        ("    await world.pull(0)", "needs an arm from 1 to 3"),
        ("    me.n = (", "never closed"),
    ],
)
def test_a_fault_is_explained_by_line(body, words, micropython, capsys):
    status, printed = check(START + TICK + body, capsys)
    assert status != 0 and words in printed and "rule.py, line" in printed and " 5" in printed


def test_a_construct_that_numba_lacks_is_explained_by_line(capsys):
    status, printed = check(START + TICK + "    me.n = len('%d' % me.n)", capsys)
    assert status == 2 and "rule.py, line 5: the kernel cannot compile this" in printed


@pytest.mark.long
def test_a_rule_may_make_and_search_lists(micropython, capsys):
    body = """
    votes = [0] * (p.options + 1)
    for _ in range(3):
        votes[await world.ask()] += 1
    me.wins[world.below(p.options)] += max([2 * vote for vote in votes])
    me.opinion = 1 + me.wins.index(max(me.wins))
    if me.wins[0] > 50:
        me.wins = [0] * p.options
"""
    assert check(START + TICK + body, capsys)[0] == 0


@pytest.mark.parametrize("engine", ["kernel", "virtual"])
@pytest.mark.parametrize(
    "body, words",
    [
        ("    while await world.ask() == 0:\n        pass", "this turn never ends"),
        ("    me.opinion = int(me.n / me.wins[0] < 1)", "ZeroDivisionError"),
    ],
)
def test_every_engine_stops_at_a_rule_that_goes_wrong(engine, body, words):
    with pytest.raises(SwarmrigError, match=words):
        run(engine, rule={"file": write("rule.py", START + TICK + body)}, topology={"n": 5})


def test_a_rule_cannot_set_its_first_opinion(capsys):
    status, printed = check(START + "    me.opinion = 1\n" + TICK + "    pass", capsys)
    assert status == 2 and "line 4: the experiment's [start]" in printed
