"""The live view and the report, in Chromium."""

import json
import shutil
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import numpy as np
import pytest
from playwright.sync_api import expect

from support.running import ENDLESS, run, write

NAMES = ["<script>alert(1)</script>", '<img src=x onerror="alert(2)">', "=1+1"]
TRIANGLE = {"edges": [[name, NAMES[at - 1]] for at, name in enumerate(NAMES)]}
BLUE, ORANGE = [0x00, 0x72, 0xB2], [0xD5, 0x5E, 0x00]

# Where a canvas has this colour, in CSS pixels
PIXELS = """(canvas, colour) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const found = [];
  for (let at = 0; at < data.length / 4; at++)
    if ([...colour, 255].every((value, part) => data[4 * at + part] === value))
      found.push({ x: at % canvas.width, y: Math.floor(at / canvas.width) });
  return { count: found.length, first: found[0] };
}"""


def pixels(page, canvas, colour):
    return page.locator(canvas).evaluate(PIXELS, colour)


def open_finished(page, server):
    page.goto(server.url)
    expect(page.locator("#status")).to_have_text("Finished")


def slide_to(page, time):
    page.locator("#time").fill(f"{time:g}")
    expect(page.locator("#clock")).to_have_text(f"t = {time:.2f}")


def test_a_finished_run_plays_back_as_it_was_recorded(page, serve):
    result = run("virtual", topology={"kind": "torus", "n": 100}, report=True)
    open_finished(page, serve(result.folder))
    expect(page.locator("#chart-note")).to_contain_text("Dashed: the mean-field ODE. Shaded")
    expect(page.locator("#health")).to_contain_text(f"Turns{result.summary['turns']:,}")
    slide_to(page, 3)
    shares = result.summary["shares"][result.summary["times"].index(3)]
    expect(page.locator("#legend b")).to_have_text([f"{share:.1%}" for share in shares])
    blue, orange = (pixels(page, "#graph", colour)["count"] for colour in (BLUE, ORANGE))
    assert 0.7 < (blue / orange) / (shares[1] / shares[2]) < 1.7  # their shapes differ in area
    assert pixels(page, "#chart", BLUE)["count"] > 50
    slide_to(page, 0)
    assert not pixels(page, "#graph", BLUE)["count"]
    page.select_option("#speed", "16")
    page.click("#play")
    expect(page.locator("#legend b")).to_have_text(["0.0%", "100.0%", "0.0%"])


@pytest.mark.long
def test_a_click_shows_a_robot_whose_name_stays_text_and_its_board(page, serve):
    folder = run("virtual", **ENDLESS, topology=TRIANGLE, start={"states": [1, 2, 2]}).folder
    first = json.loads((folder / "names.json").read_text())[0]
    board = {"id": "a0b1c2d3e4f5", "robot": first, "boots": [{"firmware": "<b>new</b>"}]}
    (folder / "boards.json").write_text(json.dumps([board]))
    open_finished(page, serve(folder))
    expect(page.locator("#clock")).not_to_have_text("t = 0.00")
    slide_to(page, 0)
    assert pixels(page, "#graph", [0x1C] * 3)["count"] > 50  # the board's frame
    page.locator("#graph").click(position=pixels(page, "#graph", BLUE)["first"])
    expect(page.locator("#name")).to_have_text(first)
    expect(page.locator("#facts")).to_contain_text("Boarda0b1c2d3e4f5Firmware<b>new</b>")
    slide_to(page, 20)
    for name in NAMES:
        page.fill("#find", name)
        expect(page.locator("#name")).to_have_text(name)
        expect(page.locator("#recent tr")).to_have_count(8)
    assert not page.locator("body script, body img, #facts b").count()


@pytest.mark.long
def test_the_page_follows_a_run_of_2000_robots_from_before_it_begins(page, serve):
    result = run("virtual", **ENDLESS, topology={"kind": "small-world", "n": 2000}, horizon=20)
    record = (result.folder / "turns.arrows").read_bytes()
    page.route("**/band?*", lambda route: route.fulfill(json={"band": None, "may_come": False}))
    page.goto(serve("live").url)
    expect(page.locator("#status")).to_contain_text("Waiting")
    shutil.copytree(result.folder, "ready", ignore=shutil.ignore_patterns("summary.json"))
    Path("ready/turns.arrows").write_bytes(record[:-1000])
    Path("ready").rename("live")
    page.wait_for_function("() => document.getElementById('time').valueAsNumber > 5")
    expect(page.locator("#live")).to_have_attribute("aria-pressed", "true")
    assert float(page.get_attribute("#time", "max")) < 19
    with open("live/turns.arrows", "ab") as file:
        file.write(record[-1000:])
    shutil.copy(result.folder / "summary.json", "live")
    expect(page.locator("#status")).to_have_text("Finished")
    expect(page.locator("#clock")).to_have_text("t = 20.00")
    shown = [float(text[:-1]) / 100 for text in page.locator("#legend b").all_inner_texts()]
    assert np.allclose(shown, result.summary["shares"][-1], atol=6e-4)


def test_a_kernel_run_shows_its_mean_and_says_why_there_are_no_robots(page, serve):
    result = run("kernel", replicates=1000, clock="periodic", horizon=4)
    open_finished(page, serve(result.folder))
    expect(page.locator("#chart-note")).to_contain_text("There is no ODE")
    expect(page.locator("#chart-note")).to_contain_text("keeps no turns")
    expect(page.locator("#legend b").nth(1)).to_have_text(f"{result.summary['shares'][-1][1]:.1%}")
    expect(page.locator("#graph")).to_be_hidden()


def test_another_site_cannot_read_the_view_even_with_its_address(page, serve):
    url = serve(run("virtual", topology={"n": 4}).folder).url
    write("index.html", "<title>Another site</title>")
    with ThreadingHTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as site:
        Thread(target=site.serve_forever, args=[0.02]).start()
        try:
            page.goto(f"http://127.0.0.1:{site.server_port}/")
        finally:
            site.shutdown()
    read = "url => fetch(url + 'setting').then(answer => answer.json()).catch(() => 'refused')"
    assert page.evaluate(read, url) == "refused"
    page.goto(url)
    assert page.evaluate(read, url)["robots"] == 4


def test_the_report_opens_from_disk_with_its_pictures_and_names_as_text(page):
    result = run("virtual", topology=TRIANGLE, replicates=3, report=True)
    page.goto((result.folder / "report.html").absolute().as_uri())
    expect(page.locator("#verdict")).to_contain_text(result.summary["verdict_sentence"])
    widths = page.locator("img").evaluate_all("images => images.map(image => image.naturalWidth)")
    assert widths and min(widths) > 500 and not page.locator("script").count()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert NAMES[0] in page.text_content("body")
