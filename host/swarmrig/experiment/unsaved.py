"""An object from Python that stands where an experiment would name a file."""

from collections.abc import Callable
from functools import cache, cached_property, partial
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from swarmrig.errors import InputError
from swarmrig.support import limits


class UnsavedFile:
    """A file whose content is made only when it is needed, as for the copy in a run's folder.

    `parsed` is what a reader would find in the content. A plan uses that in place of the text.
    """

    def __init__(self, name: str, write: Callable[[], bytes], parsed: object = None) -> None:
        self.path, self._write, self.parsed = Path(name), write, parsed

    @cached_property
    def content(self) -> bytes:
        content, most = self._write(), limits.TOPOLOGY_BYTES
        if len(content) > most:  # the saved file could not be read, so the run could not repeat
            raise InputError(f"{self.path} is larger than the limit of {most >> 10:,} KiB.")
        return content

    @cached_property
    def scratch_copy(self) -> str:
        """The path of a real file with this content, which lasts until Python ends."""
        path = Path(_scratch().name, sha256(self.content).hexdigest()[:10], self.path)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(self.content)
        return str(path)

    def __reduce__(self) -> tuple[object, ...]:
        """A pickle or a copy takes only the content, which is far quicker than all the edges."""
        return UnsavedFile, (self.path.name, partial(bytes, self.content))


@cache
def _scratch() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="swarmrig-inputs-")
