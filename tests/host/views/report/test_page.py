import re

import pytest
from matplotlib.image import imread

from support.running import run, write
from swarmrig.views.words import percent


def test_the_report_stands_alone_and_gives_the_three_answers():
    result = run("virtual", report=True)
    page = (result.folder / "report.html").read_text("utf-8")
    assert not re.search(r"(src|href)=\"(?!data:)|<script", page)
    assert "Verdict: consistent" in page
    assert all(f"<td>{gap:.3f}</td>" in page for gap in result.summary["gaps"].values())
    assert imread(result.folder / "figure.png").shape[:2] == (1170, 1800)


def test_the_users_text_stays_text():
    topology = {"edges": [["<script>alert(1)</script>", "b"]]}
    rule = write("$a^$ & b.py", "async def tick(me, p, world):\n me.opinion = 1")
    result = run("virtual", topology=topology, rule={"file": rule}, report=True)
    page = (result.folder / "report.html").read_text("utf-8")
    assert "<script>" not in page and "&lt;script&gt;" in page and "$a^$ &amp; b" in page


def test_many_options_and_replicates_can_be_drawn():
    result = run("kernel", arms={"p": [k / 40 for k in range(40)]}, replicates=100, report=True)
    assert "Of 100 replicates" in str(result) or "No consensus" in str(result)
    assert (result.folder / "figure.png").stat().st_size > 20_000


@pytest.mark.parametrize(
    "share, text", [(1, "100%"), (0, "0%"), (0.5, "50.0%"), (0.99996, "99.9960%"), (0.001, "0.10%")]
)
def test_only_all_reads_as_100_percent(share, text):
    assert percent(share) == text
