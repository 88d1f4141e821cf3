import json
import os
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import pytest

import swarmrig
from support.platforms import needs_posix
from support.running import SWARMRIG
from swarmrig.cli import COMMANDS, main
from swarmrig.cli.init import examples
from swarmrig.engines.planning import plan_run
from swarmrig.experiment.loading import load_experiment
from swarmrig.lab.settings import Lab


def test_json_is_alone_on_standard_output_and_report_repeats_it():
    command = [
        *SWARMRIG,
        "run",
        "--engine=virtual",
        "--set",
        "topology.n=50",
        "--out=run",
        "--json",
    ]
    summary = json.loads(subprocess.check_output(command))
    assert summary["robots"] == 50 and isinstance(summary["seed"], int)
    Path("run/report.html").unlink()
    assert json.loads(subprocess.check_output([*SWARMRIG, "report", "run", "--json"])) == summary
    assert Path("run/report.html").exists()


@pytest.mark.long
@needs_posix
def test_a_terminal_gets_a_progress_bar():
    ours, theirs = os.openpty()
    command = [*SWARMRIG, "run", "--engine=virtual"]
    with subprocess.Popen(command, stderr=theirs, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert process.returncode == 0 and b"running the ideal model" in shown


def test_help_loads_no_heavy_library():
    code = """if True:
        import sys
        from swarmrig.cli import COMMANDS, main
        assert main(["--help"]) == 0 and not any(main([c.__name__, "-h"]) for c in COMMANDS)
        assert not {"numpy", "pydantic", "rich", "swarmrig.lab"} & sys.modules.keys()
    """
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    for name in (command.__name__ for command in COMMANDS):
        assert f"\n  {name} " in printed and f"swarmrig {name} [" in printed
    assert "completion" not in printed


def test_the_version_is_that_of_the_package(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"swarmrig {version('swarmrig')}\n"
    assert swarmrig.__version__ == version("swarmrig")


@pytest.mark.parametrize("arguments", [["--wifi-password", "hush"], ["--wifi-password=hush"]])
def test_a_password_given_as_an_option_is_not_repeated(arguments, capsys):
    assert main(["flash", "no-such-port", *arguments]) == 2
    assert "hush" not in "".join(capsys.readouterr())


@pytest.mark.parametrize("name", examples())
def test_every_example_is_valid_and_is_never_overwritten(name):
    assert main(["init", name]) == 0
    Lab(boards={"a4cf12000001": ""}).save()
    for path in Path().glob("*.toml"):
        assert plan_run(load_experiment(path)).graph.robots > 0
    assert main(["init", name]) == 2


def test_the_commented_experiment_holds_the_defaults():
    main(["init"])
    plans = [plan_run(load_experiment(source, {"seed": 1})) for source in ("experiment.toml", None)]
    assert plans[0].experiment == plans[1].experiment


def test_doctor_says_how_to_install_what_is_missing(monkeypatch, capsys):
    monkeypatch.setenv("PATH", "")
    assert main(["doctor"]) == 0
    printed = capsys.readouterr().out
    assert "ok       embedded broker" in printed
    assert "apt install mosquitto" in printed and "conda-forge micropython" in printed


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("run absent.toml", "cannot read absent.toml"),
        ("run --engine kernal", "Did you mean 'kernel'?"),
        ("run --engine kernel --broker embedded", "--broker"),
        ("run --broker http://somewhere", "not supported"),
        ("run --set horizon", "KEY=VALUE"),
        ("run --workers 0", "--workers"),
        ("report .", "not a run's folder"),
        ("", "Missing command"),
        ("rnu", "Did you mean 'run'?"),
        ("run --sed 1", "--seed"),
        ("run --seed one", "--seed"),
        ("report", "RUN"),
        ("export . --format xml", "parquet"),
        ("flash no-such-port --wifi --dry-run", "'--wifi' requires an argument"),
        ("flash no-such-port --watchdog 0 --no-watchdog", "--watchdog or --no-watchdog"),
        ("flash no-such-port --watchdog 2", "10 to 3,600"),
        ("boards --forget 02aabbccddee --json", "--forget or --json"),
        ("init losy", "Did you mean 'lossy'?"),
    ],
)
def test_bad_arguments_exit_with_2(arguments, words, capsys):
    assert main(arguments.split()) == 2
    assert words in capsys.readouterr().err
