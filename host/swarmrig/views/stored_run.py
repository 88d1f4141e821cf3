"""A run and its analysis: all that a figure, a page or an export is made from."""

from dataclasses import dataclass, field
from pathlib import Path

from swarmrig.analysis.summary import Summary
from swarmrig.analysis.verdict.verdict import Verdict
from swarmrig.record.folder import RunFolder
from swarmrig.record.tally import Tally


@dataclass(frozen=True, eq=False)
class StoredRun:
    folder: Path
    summary: Summary = field(repr=False)
    stored: RunFolder = field(repr=False)
    tally: Tally = field(repr=False)
    verdict: Verdict = field(repr=False)
