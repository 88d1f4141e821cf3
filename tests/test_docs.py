"""Every `sh` and `python` block in the docs is run, page by page, in order."""

import re
import shlex
import tomllib

import pytest

from support.running import ROOT
from swarmrig.cli import main
from swarmrig.experiment import schema

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    if page.name == "tutorial.md":  # It needs fake boards, so test_tutorial.py runs it.
        return []
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.long
@pytest.mark.parametrize("page", [*filter(blocks, PAGES)], ids=lambda page: page.name)
def test_the_pages_commands_and_snippets_run(page):
    for language, code in blocks(page):
        if language == "python":
            exec(code, {})
            continue
        for program, *arguments in (shlex.split(line, comments=True) for line in code.splitlines()):
            assert program == "swarmrig" and main(arguments) == 0, arguments


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists()


def test_every_key_of_an_experiment_is_documented():
    page = "".join(page.read_text("utf-8") for page in PAGES)
    keys = {key for table in vars(schema).values() for key in getattr(table, "model_fields", ())}
    assert not {key for key in keys if not re.search(rf"[`.\[]{key}\b", page)}


def test_the_citation_gives_the_projects_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    citation = (ROOT / "CITATION.cff").read_text("utf-8")
    assert re.findall(r"^version: (.+)$", citation, re.M) == [project["version"]]
