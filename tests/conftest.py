import gc
import shutil
import signal

import pytest
from hypothesis import settings

from support.platforms import skip_unless_posix
from swarmrig.lab.broker.local import INSTALL_MOSQUITTO
from swarmrig.lab.bundle import build_bundle
from swarmrig.lab.interpreter import INSTALL_MICROPYTHON

# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

gc.set_threshold(100_000)  # as the command does

pytest_plugins = ["pytester"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as failed")
    parser.addoption("--fault-seeds", type=int, default=300, help="how many the fault search tries")
    parser.addoption("--draws", type=int, default=30, help="how many experiments are drawn")


def pytest_collection_finish():
    gc.freeze()  # every library is imported by now, and need not be searched for cycles again


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"must not be skipped: {report.longrepr[-1]}"
    return report


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SWARMRIG_LAB", str(tmp_path / "lab-secrets"))


@pytest.fixture(scope="session")
def mosquitto():
    return shutil.which("mosquitto") or pytest.skip(f"needs Mosquitto: {INSTALL_MOSQUITTO}")


@pytest.fixture(scope="session")
def micropython():
    skip_unless_posix()
    return shutil.which("micropython") or pytest.skip(f"needs MicroPython: {INSTALL_MICROPYTHON}")


@pytest.fixture(scope="module")
def browser():
    """For one module only: while Playwright runs, its thread has an event loop."""
    from playwright.sync_api import expect, sync_playwright

    programs = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    program = next(programs, None) or pytest.skip("needs Chromium: apt install chromium")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def page(browser):
    """A tab. A script's error, a dialog or a request that leaves this machine fails the test."""
    tab, trouble = browser.new_page(viewport={"width": 1280, "height": 860}), []
    local = ("http://127.0.0.1:", "file:", "data:")
    tab.set_default_timeout(60_000)
    tab.on("pageerror", lambda error: trouble.append(error))
    tab.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    tab.on("request", lambda request: request.url.startswith(local) or trouble.append(request.url))
    yield tab
    tab.close()
    assert not trouble


@pytest.fixture(scope="session")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle")
    build_bundle(folder)
    return folder


@pytest.fixture(params=["embedded", "mosquitto"])
def broker_name(request):
    if request.param == "mosquitto":
        request.getfixturevalue("mosquitto")
    return request.param
