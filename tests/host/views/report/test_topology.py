import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support.running import run
from swarmrig.views.opinions import COLOURS, UNDECIDED
from swarmrig.views.report.sketch import MOST_ROBOTS
from swarmrig.views.report.topology import topology_picture


def picture_of(result):
    return topology_picture(result.stored, result.summary)


def test_robots_are_coloured_by_their_last_opinion():
    result = run("virtual", topology={"kind": "ring", "n": 50}, horizon=3)
    counts = Counter(dot.colour for dot in picture_of(result).dots)
    shares = [counts[colour] / 50 for colour in (UNDECIDED, *COLOURS[:2])]
    assert shares == pytest.approx(result.shares[-1])


def test_a_board_is_marked():
    result = run("virtual", topology={"edges": [["a", "b"]]})
    result.stored.write_json("boards.json", [{"id": "a4cf12000001", "robot": "b"}])
    assert [dot.is_board for dot in picture_of(result).dots] == [False, True]


def test_a_large_graph_is_drawn_in_part_and_says_so():
    picture = picture_of(run("kernel", topology={"kind": "torus", "n": 40_000}, horizon=0.1))
    assert len(picture.dots) == MOST_ROBOTS and "2,500 of 40,000 robots" in picture.caption


def test_a_browser_shows_names_as_text():
    chromium = shutil.which("chromium") or pytest.skip("needs Chromium: apt install chromium")
    edges = [["</title><script>a()</script>", "=1+1"], ["=1+1", '"><img src=x>']]
    page = run("virtual", topology={"edges": edges}, report=True).folder / "report.html"
    options = ["--headless", "--no-sandbox", f"--user-data-dir={Path.cwd()}/browser", "--dump-dom"]
    shown = subprocess.check_output([chromium, *options, page.resolve().as_uri()], timeout=60)
    drawing = shown.decode().partition("<svg")[2].partition("</svg>")[0]
    assert drawing.count("<circle") == 3 and ">=1+1</text>" in drawing
    assert "&lt;script&gt;a()" in drawing and b"<script" not in shown and "<img" not in drawing
