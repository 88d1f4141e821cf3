"""Robots' names. Robots are numbered in their order, so the order of a file changes nothing."""

from collections import Counter
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from swarmrig.errors import InputError
from swarmrig.experiment.tables.rows import SPREADSHEET_ERROR, Texts, is_among, is_number, matches
from swarmrig.support.arrays import Ints

_WHOLE = r"0|[1-9]\d{0,17}"
_WITH_EXPONENT = r"-?\d([.,]\d+)?[eE]\+(0?\d|1[0-4])"
_WITH_THOUSANDS = r"[1-9]\d{0,2}[.,]000"
_MISSING = r"(?i:nan|n/?a|null|none|-?inf|-|\?)"


def canonical(cells: Texts | list[str]) -> list[str]:
    """One spelling for each name: 7 may be saved as 7.0 or 7e+00, and an accent in two ways."""
    spellings = pa.array(cells, pa.string())
    trimmed = pc.replace_substring_regex(spellings, rf"^(-?(?:{_WHOLE}))[.,]0+$", r"\1")
    if matches(spellings, _WHOLE).any():  # beside 999, 1,000 is a thousand and not 1
        trimmed = pc.if_else(matches(spellings, _WITH_THOUSANDS), spellings, trimmed)
    names = [normalize("NFC", name) for name in trimmed.to_pylist()]
    for place in np.flatnonzero(matches(spellings, _WITH_EXPONENT)):
        if (number := float(names[place].replace(",", "."))).is_integer():
            names[place] = str(int(number))
    return names


def in_order(names: list[str]) -> Ints:
    """The places of the names when sorted, with r2 before r10."""
    texts = pa.array(names, pa.string())
    if matches(texts, _WHOLE).all():
        return np.argsort(texts.cast(pa.int64()).to_numpy())
    # Numbers are padded with zeros, so that they sort as text. A pattern would take seconds to pad
    # a million names, so it sees only their distinct stems, and the last number is padded apart.
    stems = pc.ascii_rtrim(texts, "0123456789").dictionary_encode()
    padded = pc.replace_substring_regex(stems.dictionary, r"\d+", "\x01" + "0" * 17 + r"\0")
    padded = pc.replace_substring_regex(padded, r"\x010*(\d{18})", "\x01\\1")
    lengths = pc.utf8_length(stems.dictionary).take(stems.indices).to_numpy().tolist()
    ends = pa.array([name[length:] for name, length in zip(names, lengths, strict=True)])
    ends = pc.ascii_lpad(ends, 18, "0")
    keys = pc.binary_join_element_wise(padded.take(stems.indices), ends, "\x01")
    by = [("key", "ascending"), ("name", "ascending")]
    return np.array(pc.sort_indices(pa.table({"key": keys, "name": texts}), by), np.int64)


def distinct(spellings: Texts, exact: bool) -> tuple[list[str], Ints]:
    """The names that occur, and which of them each spelling stands for."""
    seen = spellings.dictionary_encode()
    places = seen.indices.to_numpy()
    if matches(seen.dictionary, _WHOLE).all():  # the usual large file needs none of the rest
        return seen.dictionary.to_pylist(), places
    if not exact:
        _refuse_placeholders(seen.dictionary)
        if several := first_list(seen.dictionary):
            raise InputError(
                f"topology: {several!r:.60} looks like a list of robots. Give each a cell of its "
                'own, and set topology.format = "adjacency-list". If it is a name, set '
                "topology.exact_names = true."
            )
    if matches(seen.dictionary, r"[ -~]*[a-df-zA-DF-Z][ -~]*|[eE]\d*").all():
        folded = pc.ascii_ltrim(pc.ascii_rtrim(pc.ascii_lower(seen.dictionary), ".,:;"), "#%")
        if len(folded.unique()) == len(folded):  # plain words that differ clearly need no more
            return seen.dictionary.to_pylist(), places
    names = canonical(seen.dictionary)
    if len(set(names)) < len(names):
        merged = pa.array(names).dictionary_encode()
        names, places = merged.dictionary.to_pylist(), merged.indices.to_numpy()[places]
    if not exact:
        _refuse_lookalikes(names)
    return names, places


def refuse_repeats(path: Path, names: list[str]) -> None:
    if len(set(names)) < len(names):
        twice = Counter(names).most_common(1)[0][0]
        raise InputError(f"{path} names {twice!r} twice. Give each robot its own name.")


def first_list(names: Texts) -> str | None:
    """Finds a name such as `bee, cow` or `[1, 2]`, which is made of the others."""
    odd = names.filter(pc.match_substring_regex(names, r"[\s,;\[\]]"))
    odd = odd.filter(~matches(odd, r"\d{1,3}(,\d{3})+|\d+,0+|[\s,;\[\]]*|[^\s,;\[\]]+[,;]"))
    if not len(odd):
        return None
    lists = pc.split_pattern_regex(pc.ascii_trim(odd, " ,;[]'"), r"[\s,;']+")
    parts, starts = lists.flatten(), lists.offsets.to_numpy()[:-1]
    is_known = is_among(parts, names) & ~is_among(parts, odd)
    if not is_known.any():
        return None
    are_numbers = np.logical_and.reduceat(matches(parts, _WHOLE), starts)
    is_list = np.logical_and.reduceat(is_known, starts)
    is_list |= are_numbers & np.logical_or.reduceat(is_known, starts)
    return str(odd[int(is_list.argmax())]) if is_list.any() else None


def _refuse_placeholders(names: Texts) -> None:
    """NaN among numbers is a missing value. Among words it may well be a name."""
    odd = names.filter(matches(names, SPREADSHEET_ERROR))
    if not len(odd) and (missing := matches(names, _MISSING)).any():
        is_numbered = all(map(is_number, names.filter(~missing).to_pylist()))
        odd = names.filter(missing & is_numbered)
    if len(odd):
        raise InputError(
            f"topology: {odd[0].as_py()!r} looks like a missing value, not a robot. Correct it, "
            "or set topology.exact_names = true if it is a name."
        )


def _refuse_lookalikes(names: list[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        other = seen.setdefault(
            normalize("NFKC", name).casefold().rstrip(".,:;").lstrip("#%"), name
        )
        if other != name:
            first, second = sorted((other, name))
            hint = " To comment out a row, put a space after the mark." if first[0] in "#%" else ""
            raise InputError(
                f"topology: {first!r} and {second!r} look like one robot. Spell them alike, "
                f"or set topology.exact_names = true if they are two.{hint}"
            )
