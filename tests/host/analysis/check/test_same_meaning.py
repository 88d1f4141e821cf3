"""A rule gives the same on every engine, or is refused with its line, by `run` and `sweep` too."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from support.running import run, write
from swarmrig import InputError, SwarmrigError
from swarmrig.cli import main
from swarmrig.sweep import run_sweep

ENGINES = ("kernel", "virtual")
IN_STEP = {"clock": "periodic", "sample_every": 1, "stop_at_consensus": False}


def run_rule(engine, source, **settings):
    rule = {"file": write("rule.py", source), **settings.pop("rule", {})}
    return run(engine, rule=rule, **{"topology": {"n": 10}, **settings})


def turn(body, start="pass", top=""):
    """The body begins on line 5."""
    head = f"{top}\ndef start(me, p):\n    {start}\nasync def tick(me, p, world):\n"
    return ("" if top else "pass") + head + textwrap.indent(body, "    ") + "\n"


def refusal(engine, source, **settings):
    with pytest.raises(InputError) as caught:
        run_rule(engine, source, out="run", **settings)
    assert not Path("run").exists()
    return str(caught.value)


def test_a_negative_power_is_a_fraction():
    """One robot follows another that holds option 2, with chance 1/4 in its one turn."""
    source = """
        async def tick(me, p, world):
            heard = await world.ask()
            if heard and world.random() < 2**-heard:
                me.opinion = heard
    """
    pair = {"topology": {"edges": [[0, 1]], "directed": True}, "start": {"states": [0, 2]}}
    summary = run_rule("kernel", source, horizon=1, replicates=4000, **pair, **IN_STEP).summary
    # Four standard errors: once in 16,000 seeds a false alarm
    assert 2 * summary["shares"][-1][2] - 1 == pytest.approx(1 / 4, abs=0.028)


@pytest.mark.long
@pytest.mark.parametrize("engine", ENGINES)
def test_lists_are_copied_swapped_and_joined_as_in_python(engine):
    source = """
        ZEROS = [0, 0]

        def start(me, p):
            me.a, me.b, me.seen = [1, 1], [2, 2], ZEROS

        async def tick(me, p, world):
            before = me.seen[:]
            me.seen[0] += 1
            me.a, me.b = me.b, me.a
            if me.seen[0] > before[0] and len(me.a + me.b) == 4 and me.seen[0] <= 4:
                me.opinion = me.a[0]
            else:
                me.opinion = 0
    """
    shares = run_rule(engine, source, horizon=5, **IN_STEP).summary["shares"]
    assert [row.index(1) for row in shares] == [0, 2, 1, 2, 1, 0]


def test_ordinary_python_runs_on_the_kernel(capsys):
    source = """
        import math
        from math import sqrt as root

        from swarmrig_robot.bandits import best_by_ucb, learn_alone, start_counting

        PARAMETERS = {"pull": 2, "measure": 0.5}
        TABLE = [[1, 2], [3, 4.5]]
        double = lambda x: 2 * x

        def start(me, p):
            start_counting(me, p.options)
            me.level = 0.0
            me.window, me.votes = [0, 0], [1, 2]

        def own_wins(robot):
            return robot.wins

        def scaled(x, by=3, *, plus=0):
            return x * by + plus

        async def tick(me, p, world):
            def score(arm):
                return -abs(arm - wanted)

            robot, outside, wanted = me, world, p.pull
            assert max(range(5), key=score) == 2 and TABLE[1][-1] == 4.5
            assert scaled(2) + scaled(1, plus=1, by=double(1)) == root(81) < float("inf")
            big = 2**53 + 1 if me.t >= 0 else p.measure
            assert big % 2 == 1 and True + True == 2 and (0 or 7) == 7 and max(1, 0.5) << 1 == 2
            assert -7 // 2 == -4 and round(2.5) == 2 and round(2.675, 2) == 2.67
            me.level = max(me.level - 1, 1)
            assert TABLE[me.level][0] == 3 and math.floor(-0.5) == -1
            me.window = me.window[1:] + [me.t]
            for vote in me.votes:
                me.votes = [vote + 1, vote + 2]
            assert me.window[1] == me.t and me.votes[1] == 2 * me.t + 4
            own_wins(me)[0] += 1
            assert me.wins[0] == me.t + 1
            arm = best_by_ucb(robot, 1.0)
            learn_alone(robot, arm, await outside.pull(arm))
            if me.t == 2 and world.number() == 0:
                print("turn", me.t, me.t / 4)
    """
    summary = run_rule("kernel", source, horizon=5, **IN_STEP).summary
    assert summary["turns"] == 50 and capsys.readouterr().out == "turn 2 0.5\n"


@pytest.mark.long
def test_lists_of_me_are_sorted_and_shifted_in_place():
    source = """
        def start(me, p):
            me.window, me.counts = [3, 1.5, 2], [0, 0]

        def note(counts):
            counts[0] += 1

        async def tick(me, p, world):
            me.window.sort()
            me.window.reverse()
            me.window[:-1] = me.window[1:]
            assert me.window == [2, 1.5, 1.5]
            drawn = []
            for place in range(37):
                drawn.append((world.below(5), place))
            ordered = sorted(drawn, key=lambda pair: pair[0])
            assert all(ordered[place] < ordered[place + 1] for place in range(36))
            note(me.counts)
            me.window[:] = [3, 1.5, 2][: 2 if me.counts[0] == 1000 else 3]
    """
    with pytest.raises(InputError, match="line 18: ValueError: a list in `me` must end"):
        run_rule("kernel", source, horizon=1000, topology={"n": 2}, **IN_STEP)


@pytest.mark.long
def test_less_common_python_runs_on_the_kernel():
    source = """
        import math

        MODE, WEIGHTS = "majority", (0, 0.5, 0.25)

        def start(me, p):
            me.n = 0

        def halve(x):
            return x / 2

        def apply(function, x):
            return function(x)

        async def tick(me, p, world):
            clip = lambda x: min(x, p.options)
            assert apply(halve, clip(7)) == 1 and math.ldexp(3, -1) == 1.5 < float("Infinity")
            votes = [2, 1, 2.0, 0]
            assert len(set(votes)) == 3 and len(set(vote % 2 for vote in votes)) == 2
            assert votes.index(2, 1) == 2 == votes.index(2, -3, 3)
            assert 2 in {0, p.options} and 1 not in {0, p.options}
            assert sum(WEIGHTS[1:]) == 0.75 and (votes, 3)[-1] == 3
            if MODE == "voter":
                raise ValueError("the wrong mode")
            best = []
            top = 0
            for place, vote in enumerate(votes):
                if vote > top:
                    best = []
                    top = vote
                if vote == top:
                    best.append(place)
            assert best == [0, 2] and MODE != "voter"
            for size in range(1, 3):
                rows = []
                row = [0] * size
                rows.append(row)
                me.n += len(rows[0])
            rows = []
            rows.append(row)
            me.opinion = len(rows[0])
    """
    assert run_rule("kernel", source, horizon=1, **IN_STEP).summary["shares"][-1] == [0, 0, 1]


@pytest.mark.long
@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    "source, words",
    [
        (turn("me.n *= 2", "me.n = 1"), "OverflowError: .* 64 bits"),
        (turn("me.n += math.log(me.n) > 1", "me.n = 0", "import math"), "math domain error"),
        (turn("me.a = me.b", "me.a, me.b = [1], [2]"), "two fields of `me` would be one list"),
        (turn("votes = ZEROS; votes[0] += 1", top="ZEROS = [0]"), "only its own lists"),
        (turn("q = p; q.options = 1"), "can change only `me`"),
        (turn("votes = {0: 1}"), "`{0: 1}` is not in the Python that a rule may use"),
        (turn("me.opinion = int(me.opinion is True)"), "`is` can only test for None"),
        (turn("await tick(me, p, world)", "me.n = 0"), "`tick` calls itself"),
    ],
)
def test_what_the_kernel_cannot_keep_is_refused_on_every_engine(engine, source, words):
    with pytest.raises(InputError, match=rf"rule\.py, line 5: .*{words}"):
        run_rule(engine, source, out="run")
    assert not Path("run").exists()


@pytest.mark.long
@pytest.mark.parametrize(
    "agrees",
    [
        "world.random() * (heard != me.opinion) == 0",
        "not world.random() * (heard != me.opinion)",
        "world.random() - (math.inf if heard == me.opinion else 0) == -math.inf",
        "divmod(world.random() + (heard == me.opinion), 1)[0]",
    ],
)
def test_arithmetic_on_a_draw_does_not_hide_that_a_consensus_breaks(agrees):
    body = f"heard = await world.ask()\nif {agrees}:\n    me.opinion = 2"
    source = turn(body, top="import math")
    summary = run_rule("virtual", source, start={"counts": [0, 10, 0]}, horizon=5).summary
    assert summary["shares"][-1][2] > 0


def test_a_mistake_that_has_moved_is_refused_with_its_new_line():
    for line in 5, 6:
        source = turn("\n" * (line - 5) + "votes = ZEROS; votes[0] = 1", top="ZEROS = [0]")
        assert f"rule.py, line {line}: " in refusal("kernel", source)


def test_a_mutable_default_is_refused():
    top = "def count(seen=[0]): seen[0] += 1"
    assert "rule.py, line 1: " in refusal("virtual", turn("count()", top=top))


@pytest.mark.parametrize(
    "top, start, words",
    [
        ('PARAMETERS = {"a": 1}; LIMITS = {"a": 5}', "pass", "line 1: LIMITS needs (low, high)"),
        ('PARAMETERS = {"mu": 1}; LIMITS = {"nu": (0, 1), "muu": (0, 1)}', "pass", "mean 'mu'?"),
        ('PARAMETERS = {"a": 2**70}', "pass", "line 1: PARAMETERS must map names to numbers"),
        ("", "me.h = 2**70", "line 3: me.h must be a number"),
        ("", "me.h = [0] * (1 + me.opinion)", "line 3: me.h must have the same length"),
        ("", "if me.opinion: me.h = 1", "line 3: me.h must be given a value whatever"),
        ("", "me.a = me.b = [0]", "line 3: me.a is the same list as another field"),
        ('RATE = float(open("rate.txt").read())', "pass", "line 1: a rule cannot use `open`"),
        ("", 'me.n = __import__("helper").N', "line 3: a rule cannot use `__import__`"),
        ("IDS = [0]", "ids = IDS; ids[0] += 1", "line 2: `start` changes"),
    ],
)
def test_a_wrong_declaration_is_refused_with_its_line(top, start, words):
    assert words in refusal("kernel", turn("pass", start, top))


def test_a_limit_may_be_open():
    source = turn("pass", top='PARAMETERS = {"a": 1}; LIMITS = {"a": (0, None)}')
    assert run_rule("virtual", source, rule={"a": 10**9}).summary["turns"] > 0
    assert "rule.a = -1" in refusal("virtual", source, rule={"a": -1})


LATE = """
    PARAMETERS = {"fault": 0}

    def start(me, p):
        me.n = 0
        me.last = [0, 0]

    def grow(n):
        return n * 2**53

    async def tick(me, p, world):
        me.n += 1
        if me.n < 1024:
            return
        if p.fault == 1:
            me.opinion = int(grow(me.n) > 0)
        if p.fault == 2:
            me.opinion = 3
        if p.fault == 3:
            me.opinion = me.n / 1024
        if p.fault == 4:
            me.last = me.last + [1]
        if p.fault == 5:
            me.opinion = world.below(0)
        if p.fault != 6:
            unset = 1
        me.last[0] = unset
"""


@pytest.mark.long
@pytest.mark.parametrize(
    "fault, words",
    [
        (1, "line 8: OverflowError"),
        (2, "line 17: ValueError: me.opinion must be"),
        (3, "line 19: TypeError: this stores a fraction"),
        (4, "line 21: ValueError: a list in `me` must end each turn as long"),
        (5, "line 23: ValueError: world.below needs"),
        (6, "line 26: UnboundLocalError"),
    ],
)
def test_a_fault_late_in_a_kernel_run_names_its_line(fault, words):
    with pytest.raises(InputError, match=words):
        run_rule("kernel", LATE, rule={"fault": fault}, horizon=2000, replicates=4, workers=2)


@pytest.mark.long
def test_robots_outlive_a_late_fault_of_the_kernel_and_the_verdict_says_so():
    settings = {"rule": {"fault": 1}, "horizon": 1200, "topology": {"n": 2}, "report": True}
    result = run_rule("virtual", LATE, **settings)
    assert result.summary["shares"][-1][1] == 1 and "line 8: OverflowError" in str(result)


@pytest.mark.long
def test_a_failure_that_the_swarm_never_meets_does_not_stop_it():
    """The trial has undecided neighbours, and this swarm has none."""
    source = turn("await world.pull(await world.ask())", top="UNDECIDED = False")
    assert run_rule("kernel", source.replace("pass", "me.n = 0")).summary["turns"] > 0


@pytest.mark.long
def test_a_rule_that_micropython_lacks_is_refused_only_with_such_robots(micropython):
    source = turn("me.opinion = math.gcd(me.opinion, 2)", top="import math")
    assert run_rule("virtual", source).summary["turns"] > 0
    assert "line 5: on MicroPython" in refusal("mqtt", source, robots={"micropython": 2})


@pytest.mark.long
@pytest.mark.parametrize(
    "order",
    [
        "sorted(range(4), key=lambda arm: arm // 3)",
        "sorted(range(4), key=lambda arm: arm // 3, reverse=True)",
        "sorted(range(4), key=lambda arm: world.random())",
    ],
)
def test_micropython_sorts_as_cpython_does(order, micropython, capsys):
    source = turn(f"me.order = {order}", "me.order = [0] * 4")
    assert main(["check", str(write("rule.py", source))]) == 0
    assert "MicroPython: the same memory" in capsys.readouterr().out


@pytest.mark.long
def test_a_sort_that_could_reorder_ties_late_is_refused_with_such_robots(micropython):
    source = turn("me.n += 1\ntied = [1, -(me.n // 9999)]\ntied.sort(key=abs)", "me.n = 0")
    assert "line 7: on MicroPython" in refusal("mqtt", source, robots={"micropython": 2})


@pytest.mark.long
def test_a_sweep_refuses_the_cells_in_which_the_rule_differs():
    source = turn("me.n *= p.factor", "me.n = 1", 'PARAMETERS = {"factor": 1}')
    settings = {"engine": "virtual", "rule": {"file": write("rule.py", source)}, "horizon": 3}
    (failure,) = run_sweep(vary={"rule.factor": [1, 2]}, workers=1, **settings).failures
    assert "line 5: OverflowError" in failure


@pytest.mark.long
def test_each_version_of_a_rule_is_checked_once():
    """A process that need not check has no use for numba."""
    code = (
        "import sys, swarmrig\n"
        "swarmrig.run(engine='virtual', rule={'file': 'rule.py'}, horizon=1, report=False)\n"
        "print('numba' in sys.modules)"
    )
    source = turn("me.n *= p.factor", "me.n = 1", 'PARAMETERS = {"factor": 1}')
    run_rule("virtual", source)
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
    with pytest.raises(SwarmrigError, match="64 bits"):
        run_rule("virtual", source.replace(": 1}", ": 2}"))


def test_a_cache_that_cannot_be_written_does_not_stop_the_check(monkeypatch):
    monkeypatch.setenv("SWARMRIG_CACHE", os.path.join(write("file", ""), "cache"))
    source = turn("me.n *= p.factor", "me.n = 1", 'PARAMETERS = {"factor": 1}')
    assert run_rule("virtual", source).summary["turns"] > 0
    assert "64 bits" in refusal("virtual", source, rule={"factor": 2})


SPIN = "while True: pass"


@pytest.mark.long
@pytest.mark.parametrize(
    "source, line",
    [
        (turn(SPIN), 5),
        (turn("if world.below(2):\n    " + SPIN), 6),
        (turn("votes = [1]\nfor vote in votes: votes.append(vote)"), 6),
        (turn("pass", start=SPIN), 3),
        (turn("pass", top=SPIN), 1),
        (turn(f"{SPIN}\nvotes = {{}}", "me.n = 0"), 5),  # which the kernel cannot compile
    ],
)
def test_an_endless_loop_is_refused_with_its_line(source, line, capsys):
    assert main(["check", write("rule.py", source)]) == 2
    assert f"rule.py, line {line}: ValueError: this turn never ends" in capsys.readouterr().err


@pytest.mark.long
def test_an_endless_loop_late_in_a_virtual_run_ends_it():
    source = turn("me.n += 1\nwhile me.n > 700: pass", "me.n = 0")
    with pytest.raises(SwarmrigError, match="this turn never ends"):
        run_rule("virtual", source, topology={"n": 2}, horizon=1000)
