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

from charset_normalizer import from_bytes
from platformdirs import user_cache_path

from swarmrig.errors import OUT, InputError
from swarmrig.support import limits

CACHE_VARIABLE = "SWARMRIG_CACHE"

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def cache_folder() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or user_cache_path("swarmrig"))


def read_text(path: Path, most_bytes: int) -> str:
    return as_text(path, read_bytes(path, most_bytes))


def read_bytes(path: Path, most_bytes: int) -> bytes:
    """Gzip is unpacked, and the limit holds for what comes out."""
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
        if content.startswith(b"\x1f\x8b") and len(content) <= most_bytes:
            most = most_unpacked(len(content))
            with gzip.open(io.BytesIO(content)) as unpacking:
                content = unpacking.read(min(most_bytes, max(most, limits.SPARSE_BYTES)) + 1)
            if len(content) > most and not _is_small_sparse_matrix(content):
                raise InputError(
                    f"{path} unpacks to over {limits.PACKING_RATIO} times its size, which could "
                    "fill the memory. If you trust it, unpack it and give that file."
                )
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path} is a damaged or unfinished gzip file. Pack it again.") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None
    if len(content) > most_bytes:
        raise InputError(f"{path} is larger than the limit of {most_bytes >> 10:,} KiB.")
    return content


def most_unpacked(packed_bytes: int) -> int:
    """A text takes many times its size in memory, so a small file must not hide a vast one."""
    return max(limits.UNPACKED_BYTES, limits.PACKING_RATIO * packed_bytes)


def _is_small_sparse_matrix(content: bytes) -> bool:
    """Long rows of zeros (0, 0.0 or 0.00e+00) pack so well that the ratio would refuse them."""
    if len(content) > limits.SPARSE_BYTES:
        return False
    others = content.translate(None, b"0.e+ ,;\t")
    return len(others) < 0.01 * len(content) and content.count(b"0") > 0.3 * len(content)


def as_text(path: Path, content: bytes) -> str:
    """Every kind of line end becomes a line feed."""
    # With an empty sample, the library does not judge how much the text looks like a language,
    # which tables of names do not. The first encoding that fits every byte wins, UTF-8 before 1252.
    match = from_bytes(
        content, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is None or "\0" in str(match):
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return io.IncrementalNewlineDecoder(None, translate=True).decode(str(match), final=True)


def refuse_to_overwrite(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} already exists. Remove it, or choose another ", OUT, ".")


def refuse_unless_page(path: Path) -> None:
    """Checks that a new web page can be written under this name."""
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
        raise InputError(
            f"cannot write {path}: {error.strerror}. Choose another ", OUT, "."
        ) from None
    try:
        with file:
            yield file
        refuse_to_overwrite(path)
        draft.rename(path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    """The file is whole or as it was, whenever the process dies."""
    draft = path.with_name(f".{path.name}.part")
    draft.unlink(missing_ok=True)  # in a folder from elsewhere it might be a link
    draft.write_bytes(content)
    draft.replace(path)


def short_digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:10]
