"""The plugin as a user's own project meets it."""

import pytest

from support.boards import flash
from swarmrig.lab.fake_boards.board import FakeBoard

pytestmark = pytest.mark.board


@pytest.mark.long
def test_the_conformance_suite_passes_on_fake_boards(pytester, micropython):
    pytester.makefile(".toml", bench="virtual = 2")
    result = pytester.runpytest_subprocess("--pyargs", "swarmrig.testing.conformance")
    result.assert_outcomes(passed=6)


def test_a_users_test_catches_a_body_that_never_rewards(pytester, micropython):
    pytester.makepyfile(numb="def reward(arm):\n    return 0")
    pytester.makefile(".toml", bench="virtual = 1\nbody = 'numb.py'")
    pytester.makepyfile(
        """
        def test_adopt(swarm):
            start = {"states": [1, 2]}
            result = swarm.run(topology={"n": 2}, arms={"p": [0, 1]}, start=start, pace=20)
            assert result.summary["consensus"][2]
        """
    )
    pytester.runpytest_subprocess().assert_outcomes(failed=1)


@pytest.mark.long
def test_boards_listed_by_port_have_their_logs_attached_to_a_failure(
    pytester, micropython, monkeypatch
):
    monkeypatch.setenv("SWARMRIG_WIFI_PASSWORD", "any")
    pytester.makepyfile(
        """
        def test_fails(swarm):
            swarm.run(topology={"n": 2}, pace=20, horizon=400, faults=[{"at": 1, "reboot": [0]}])
            assert not swarm.boards
        """
    )
    with FakeBoard() as board:
        assert flash([board]) == 0
        pytester.makefile(".toml", shelf=f"[[board]]\nid = '{board.id}'\nport = '{board.port}'")
        result = pytester.runpytest_subprocess("--bench=shelf.toml", "-m", "board")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(
        [f"*- board {board.id} -*", f"swarmrig: online as boards/{board.id}"]
    )


@pytest.mark.long
def test_every_during_function_is_called_or_the_test_fails(pytester, micropython):
    pytester.makefile(".toml", bench="virtual = 1")
    pytester.makepyfile(
        """
        AGREED = {"topology": {"n": 2}, "start": {"states": [1, 1]}, "pace": 50, "horizon": 60}

        def test_after_consensus_and_just_before_the_horizon(swarm):
            calls = []
            during = {time: lambda time=time: calls.append(time) for time in (54, 0, 20)}
            swarm.run(during=during, replicates=2, **AGREED)
            assert calls == [0, 20, 54]

        def test_past_the_horizon(swarm):
            swarm.run(during={70: print}, replicates=2, **AGREED)

        def test_explicit_stop(swarm):
            swarm.run(during={50: print}, stop_at_consensus=True, **AGREED)

        def test_raises(swarm):
            swarm.run(during={5: lambda: 1 / 0}, **AGREED)
        """
    )
    result = pytester.runpytest_subprocess("--tb=line")
    result.assert_outcomes(passed=1, failed=3)
    result.stdout.fnmatch_lines(
        ["*t = 70 never comes*", "*before the call at t = 50*stop_at_consensus*", "*ZeroDivision*"]
    )


def test_with_no_bench_a_test_is_skipped_with_the_reason(pytester):
    pytester.makepyfile("def test_it(swarm): pass")
    result = pytester.runpytest_subprocess("-rs")
    result.assert_outcomes(skipped=1)
    result.stdout.fnmatch_lines(["*no bench: list boards in bench.toml*"])


def test_a_bad_bench_file_is_named(pytester):
    pytester.makefile(".toml", bench="virtaul = 2")
    pytester.makepyfile("def test_it(swarm): pass")
    pytester.runpytest_subprocess().stdout.fnmatch_lines(["*bench.toml: virtaul: *"])
