from pathlib import Path

import pytest

from swarmrig.cli import main
from swarmrig.reproduce import best_option, page


@pytest.mark.long
def test_every_claim_holds_and_is_in_the_report(capsys):
    assert main(["reproduce"]) == 0, capsys.readouterr().out
    html = Path("reproduction.html").read_text("utf-8")
    assert html.count("<h2") == len(page.CLAIMS) and html.count("<img") >= 10
    assert main(["reproduce"]) == 2


def test_a_name_that_is_not_a_web_pages_is_refused(capsys):
    assert main(["reproduce", "--out", "claims.pdf"]) == 2
    assert "Name it claims.html" in capsys.readouterr().err and not Path("claims.pdf").exists()


def test_a_claim_that_fails_exits_with_1(monkeypatch, capsys):
    monkeypatch.setattr(page, "CLAIMS", [best_option.success_with_size])
    monkeypatch.setattr(
        best_option, "walk_bound", lambda ratio, holders: 1 - (ratio / 2) ** holders
    )
    assert main(["reproduce"]) == 1
    assert "FAILS" in capsys.readouterr().out and "FAILS" in Path("reproduction.html").read_text(
        "utf-8"
    )
