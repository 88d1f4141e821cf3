"""Reading and writing the user's files, with errors that name them."""

import gzip
import io
import os
import secrets
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO

from platformdirs import user_cache_path

from swarmrig.errors import InputError

CACHE_VARIABLE = "SWARMRIG_CACHE"


def cache_folder() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or user_cache_path("swarmrig"))


def read_text(path: Path, most_bytes: int) -> str:
    """Gzip is unpacked, and the limit holds for what comes out."""
    try:
        with path.open("rb") as file:
            is_packed = file.peek(2).startswith(b"\x1f\x8b")
            content = (gzip.open(file) if is_packed else file).read(most_bytes + 1)  # noqa: SIM115
        if len(content) > most_bytes:
            raise InputError(f"{path} is larger than the limit of {most_bytes >> 10:,} KiB.")
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path} is a damaged or unfinished gzip file. Pack it again.") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def refuse_to_overwrite(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} already exists. Remove it, or choose another --out.")


def refuse_unless_page(path: Path) -> None:
    """For a web page that is about to be written."""
    if path.suffix.lower() not in ("", ".html", ".htm"):
        raise InputError(
            f"{path}: this writes a web page. Name it {path.with_suffix('.html').name}; "
            "a browser can print that as a PDF."
        )
    refuse_to_overwrite(path)


@contextmanager
def new_file(path: Path) -> Iterator[BinaryIO]:
    """The file appears only when it is whole, and never in place of another."""
    refuse_to_overwrite(path)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = draft.open("xb")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}. Choose another --out.") from None
    try:
        with file:
            yield file
        refuse_to_overwrite(path)
        draft.rename(path)
    finally:
        draft.unlink(missing_ok=True)


def short_digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:10]
