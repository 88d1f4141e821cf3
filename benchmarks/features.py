"""The commands that work on a run, predict one or prepare for one."""

import os
from contextlib import ExitStack, chdir
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from unittest.mock import patch

import swarmrig
from benchmarks.commands import measure
from benchmarks.measure import NEARLY_TIED, heading, row
from benchmarks.scaling import SCALES, scaling_heading, time_job, time_run
from support.boards import WIFI_PASSWORD, make_image
from swarmrig.lab.broker.local import free_port
from swarmrig.lab.fake_boards.board import FakeBoard
from swarmrig.sweep import run_sweep
from swarmrig.theory import predict

_ENDLESS = {"engine": "virtual", "arms": {"p": NEARLY_TIED}, "stop_at_consensus": False}


def main() -> None:
    with TemporaryDirectory() as folder, chdir(folder):
        scaling_heading("Feature")
        _stored_runs(Path(folder))
        _experiments()
        print()
        _flash(Path(folder))


def _stored_runs(folder: Path) -> None:
    runs = {
        scale: swarmrig.run(**_ENDLESS, topology={"n": 2000}, horizon=500 * scale, report=False)
        for scale in SCALES
    }
    paths = {scale: result.folder.resolve() for scale, result in runs.items()}
    fresh = (folder / f"out-{number}" for number in count())
    time_job("`report` with a verdict, 10^6 turns", lambda x: f"report {paths[x]}")
    time_job("`audit`, 10^6 turns", lambda x: f"audit {paths[x]}")
    for kind in ("csv", "parquet", "gif"):
        time_job(
            f"`export --format {kind}`, 10^6 turns",
            lambda x, kind=kind: f"export {paths[x]} --format {kind} --out {next(fresh)}",
            lambda x, kind=kind: runs[x].export(kind, next(fresh)),
        )
    time_job(
        "`compare`, two runs of 10^6 turns",
        lambda x: f"compare {paths[x]} {paths[x]}",
        lambda x: swarmrig.compare(paths[x], paths[x], out=next(fresh)),
    )
    time_job("`load`, 10^6 turns", None, lambda x: swarmrig.load(paths[x]))


def _experiments() -> None:
    time_run(
        "A virtual run and its verdict, 10^5 turns",
        lambda x: _ENDLESS | {"topology": {"n": 500 * x}, "horizon": 200},
        report=True,
    )
    time_job(
        "`theory`, torus of 10^5",
        lambda x: f"theory --set topology.kind=torus --set topology.n={x * 10**5}",
        lambda x: predict(topology={"kind": "torus", "n": x * 10**5}),
    )
    time_job(
        "`sweep`, 20 cells of 1,000 replicates",
        lambda x: f"sweep --engine kernel --replicates 1000 --vary topology.n=101:{100 + 20 * x}:1",
        lambda x: run_sweep(
            None,
            {"topology.n": range(101, 101 + 20 * x)},
            engine="kernel",
            replicates=1000,
            out=mkdtemp(dir="."),
            progress=lambda *_: None,
        ),
    )


def _flash(folder: Path) -> None:
    heading("`flash`, fake boards", "Blank", "Up to date")
    image = make_image("esp32", folder / "esp32.bin")
    for scale in SCALES:
        secrets = {"SWARMRIG_LAB": f"{folder}/lab{scale}", "SWARMRIG_WIFI_PASSWORD": WIFI_PASSWORD}
        with patch.dict(os.environ, secrets), ExitStack() as stack:
            boards = [FakeBoard(wifi_password=WIFI_PASSWORD, is_blank=True) for _ in range(scale)]
            ports = " ".join(stack.enter_context(board).port for board in boards)
            command = (
                f"flash --wifi=lab --host=127.0.0.1:{free_port()} --image={image} --yes {ports}"
            )
            row(scale, *(f"{measure(command)[0]:.1f} s" for _ in range(2)))
