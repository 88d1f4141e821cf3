"""Robots' names. Robots are numbered in their order, so the order of a file changes nothing."""

from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from swarmrig.arrays import Ints
from swarmrig.errors import InputError
from swarmrig.topology.rows import Texts, matches

_WHOLE = r"0|[1-9]\d{0,17}"


def canonical(spellings: Texts) -> list[str]:
    """Spreadsheets may save the robot 7 as 7.0, and an accent may be one character or two."""
    names = pc.replace_substring_regex(spellings, rf"^(-?(?:{_WHOLE}))[.,]0+$", r"\1")
    return [normalize("NFC", name) for name in names.to_pylist()]


def in_order(names: list[str]) -> Ints:
    """The places of the names when sorted, with r2 before r10."""
    texts = pa.array(names, pa.string())
    if matches(texts, _WHOLE).all():
        return np.argsort(texts.cast(pa.int64()).to_numpy())
    padded = pc.replace_substring_regex(texts, r"\d+", "\x01" + "0" * 17 + r"\0")
    keys = pc.replace_substring_regex(padded, r"\x010*(\d{18})", "\x01\\1")
    by = [("key", "ascending"), ("name", "ascending")]
    order: Ints = pc.sort_indices(pa.table({"key": keys, "name": texts}), by).to_numpy()
    return order.astype(np.int64)


def distinct(spellings: Texts, exact: bool) -> tuple[list[str], Ints]:
    """The names that occur, and which of them each spelling stands for."""
    seen = spellings.dictionary_encode()
    places = seen.indices.to_numpy()
    if matches(seen.dictionary, _WHOLE).all():  # the usual large file needs none of the rest
        return seen.dictionary.to_pylist(), places
    names = canonical(seen.dictionary)
    if len(set(names)) < len(names):
        merged = pa.array(names).dictionary_encode()
        names, places = merged.dictionary.to_pylist(), merged.indices.to_numpy()[places]
    if not exact:
        _refuse_lookalikes(names)
    return names, places


def _refuse_lookalikes(names: list[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        other = seen.setdefault(normalize("NFKC", name).casefold().rstrip(".\0"), name)
        if other != name:
            raise InputError(
                f"topology: {min(other, name)!r} and {max(other, name)!r} look like one robot. "
                "Spell them alike, or set topology.exact_names = true if they are two."
            )
