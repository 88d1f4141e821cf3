"""The `swarm` fixture. pytest loads this for every project, so it imports little until used."""

from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from swarmrig.errors import SwarmrigError

if TYPE_CHECKING:
    from swarmrig.testing.bench import Bench
    from swarmrig.testing.swarm import Swarm

_BENCH_FILE = "bench.toml"


def pytest_addoption(parser: pytest.Parser) -> None:
    text = f"the boards for the swarm fixture (default: {_BENCH_FILE}, here or in the root folder)"
    parser.getgroup("swarmrig").addoption("--bench", metavar="FILE", type=Path, help=text)


def pytest_configure(config: pytest.Config) -> None:
    pytest.register_assert_rewrite("swarmrig.testing.conformance")
    config.addinivalue_line("markers", "board: needs real or fake boards")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        if "swarmrig_bench" in getattr(item, "fixturenames", ()):
            item.add_marker("board")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, Any]:
    report = yield
    swarm = getattr(item, "funcargs", {}).get("swarm")
    if report.failed and "swarmrig_bench" in getattr(item, "fixturenames", ()) and swarm:
        report.sections += [(f"board {board}", log) for board, log in swarm.logs().items()]
    return report


@pytest.fixture(scope="session")
def swarmrig_bench(pytestconfig: pytest.Config) -> "Iterator[Bench]":
    here, given = pytestconfig.invocation_params.dir, pytestconfig.getoption("--bench")
    usual = [folder / _BENCH_FILE for folder in (here, pytestconfig.rootpath)]
    path = here / given if given else next(filter(Path.exists, usual), None)
    if path is None:
        pytest.skip(f"no bench: list boards in {_BENCH_FILE}, or write `virtual = 2` there")
    from swarmrig.lab.fake_boards.board import NoPseudoTerminals
    from swarmrig.testing.bench import Bench

    try:
        bench = Bench(path)
    except NoPseudoTerminals as error:
        pytest.skip(str(error))
    except SwarmrigError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    with bench:
        yield bench


@pytest.fixture
def swarm(swarmrig_bench: "Bench", tmp_path: Path) -> "Swarm":
    """The bench's boards, on a running broker."""
    from swarmrig.testing.swarm import Swarm

    return Swarm(swarmrig_bench, tmp_path)
