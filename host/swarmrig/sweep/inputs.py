"""The rule and topology files that a sweep reads, as they were when it began."""

from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

from swarmrig.record.folder import reading
from swarmrig.support import limits
from swarmrig.support.files import write_whole


class Inputs:
    def __init__(self) -> None:
        self.contents: dict[str, bytes] = {}
        self._names: dict[Path, str] = {}

    def take(self, file: str) -> str:
        """Reads the file once. Returns its name in `contents`, which holds its digest."""
        path = Path(file)
        if path not in self._names:
            with reading(path), path.open("rb") as stream:
                # One byte past the limit is enough for the file to be refused as too large later.
                content = stream.read(limits.TOPOLOGY_BYTES + 1)
            name = self._names[path] = f"{sha256(content).hexdigest()[:16]}/{path.name}"
            self.contents[name] = content
        return self._names[path]


def write_files(folder: Path, contents: Mapping[str, bytes]) -> None:
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_whole(folder / name, content)
