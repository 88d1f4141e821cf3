"""Reading the user's files, with errors that name them."""

import os
from hashlib import sha256
from pathlib import Path

from platformdirs import user_cache_path

from swarmrig.errors import InputError

CACHE_VARIABLE = "SWARMRIG_CACHE"


def cache_folder() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or user_cache_path("swarmrig"))


def read_text(path: Path, most_bytes: int) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = "" if path.stat().st_size > most_bytes else file.read(most_bytes + 1)
        if max(path.stat().st_size, len(text)) > most_bytes:
            raise InputError(f"{path} is larger than the limit of {most_bytes >> 10:,} KiB.")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    return text


def short_digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:10]
