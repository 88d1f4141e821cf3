"""The rule and topology files that a sweep reads, as they were when it began."""

from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

from swarmrig.record.folder import reading
from swarmrig.support import limits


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
    """Each file is whole or as it was, whenever the process dies."""
    for name, content in contents.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(".part")
        draft.unlink(missing_ok=True)  # in a folder from elsewhere it might be a link
        draft.write_bytes(content)
        draft.replace(path)
