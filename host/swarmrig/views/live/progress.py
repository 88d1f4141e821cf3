"""How far a run has got, judged by its record, since even a killed run can have a summary."""

import time
from collections.abc import Sequence

from swarmrig.analysis.reading import Reading
from swarmrig.record.ending import Ending
from swarmrig.record.folder import MANIFEST, SUMMARY, TALLY, TURNS, RunFolder


class Progress:
    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder
        # For each summary seen, by its file's time: when the record had last been written.
        self._summarised: dict[float, float] = {}

    def of_record(self, endings: Sequence[Ending]) -> dict[str, object]:
        turns = self._folder / TURNS
        size = turns.stat().st_size if turns.exists() else 0
        # A folder that was copied in part may have an ending without its rows.
        endings = [ending for ending in endings if not ending.seal or ending.seal[0] <= size]
        whole = sum(ending.is_whole for ending in endings)
        reason = next((ending.reason for ending in endings if not ending.is_whole), None)
        return self._news(whole, reason)

    def of_tally(self, reading: Reading | None) -> dict[str, object]:
        if reading is None or reading.tally.samples < len(self._folder.manifest.times):
            return self._news(0, None)
        return self._news(reading.tally.replicates, None)

    def _news(self, whole: int, reason: str | None) -> dict[str, object]:
        """`stopped` is why an unfinished run has ended, and None while it may be going on."""
        is_finished = whole == self._folder.manifest.replicates
        written = max(map(self._time_of, (MANIFEST, TURNS, TALLY)))
        if reason is None and not is_finished and self._is_summarised(written):
            reason = "unfinished"
        return {
            "finished": is_finished,
            "stopped": reason,
            "whole_replicates": whole,
            "quiet_seconds": time.time() - written,
        }

    def _is_summarised(self, written: float) -> bool:
        """Whether the record has not grown since its summary. A running run can have one too."""
        reported = self._time_of(SUMMARY)
        return bool(reported) and self._summarised.setdefault(reported, written) == written

    def _time_of(self, name: str) -> float:
        path = self._folder / name
        return path.stat().st_mtime if path.exists() else 0.0
