"""Reading the user's files, with errors that name them."""

import gzip
import io
import os
import zlib
from hashlib import sha256
from pathlib import Path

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


def short_digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:10]
