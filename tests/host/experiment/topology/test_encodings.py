"""Files as Windows and spreadsheets save them, and small ones that unpack to a great deal."""

import gzip
import io
import random
import zipfile
from pathlib import Path

import openpyxl
import pytest

from support.graphs import edges_of, graph_of, read, weights_of
from support.running import plan_of
from swarmrig import InputError
from swarmrig.experiment.loading import load_experiment
from swarmrig.support import limits

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, cells in sheets.items():
        sheet = book.create_sheet(title)
        for place, value in cells.items():
            sheet[place] = value
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def cells(*rows, top=1, columns="ABCD"):
    return {
        f"{column}{line}": value
        for line, row in enumerate(rows, top)
        for column, value in zip(columns, row, strict=False)
    }


def test_valid_utf8_is_never_misread_however_odd_it_looks():
    rng = random.Random(1)
    for _ in range(100):
        letters = rng.choice(["Ã©Â°â€žß", "±§¶→€", "日本語😀ж", "aü"])
        name = "".join(rng.choices(letters, k=rng.choice([1, 2, 8, 3000])))
        assert name in read(f"# coding: cp1252\nfrom,to\n{name},b\n").names


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(
    "text",
    [
        "from;to\r\nÉ°±;b\r\n",
        '*Vertices 2\r1 "É°±"\r2 b\r*Edges\r1 2',
        'graph [ node [ id 0 label "É°±" ] node [ id 1 label "b" ] edge [ source 0 target 1 ] ]',
        '{"nodes": ["É°±", "b"], "links": [["É°±", "b"]]}',
    ],
)
def test_a_name_is_the_same_in_each_encoding(text, encoding):
    assert edges_of(read(text.encode(encoding))) == {("b", "É°±")}


def test_one_accent_at_the_end_of_a_long_file_decides_its_encoding():
    for encoding in ENCODINGS:
        assert "é" in read(("from,to\n" + "a,b\n" * 200_000 + "b,é\n").encode(encoding)).names


@pytest.mark.parametrize("encoding", ["UTF-16", "windows-1250", "ISO-8859-2"])
def test_xml_declares_its_own_encoding(encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?>'
    text += '<gexf><graph><node id="Łódź ť"/></graph></gexf>'
    assert read(text.encode(encoding)).names == ["Łódź ť"]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_experiments_and_rules_are_read_in_each_encoding(encoding):
    Path("e.toml").write_bytes('[topology]\r\nedges = [["Küche", "b"]]\r\n'.encode(encoding))
    assert load_experiment("e.toml").topology.edges == [["Küche", "b"]]
    Path("r.py").write_bytes("# für\r\nasync def tick(me, p, world): pass\r\n".encode(encoding))
    assert plan_of(rule={"file": "r.py"}).rule.source.startswith("# für\nasync")


@pytest.mark.parametrize("content", [b"a,b\n\x81,c\n", "1 2\n2 3\n".encode("utf-16-le")])
def test_other_bytes_are_refused(content):
    with pytest.raises(InputError, match="is not text in UTF-8"):
        read(content)


def test_a_sheet_may_hold_edges_a_matrix_or_positions_anywhere():
    edges = cells(["from", "to", "weight"], ["a", "NA", 0.5], ["a", 2, 3], top=3, columns="CDE")
    assert weights_of(read(workbook(a=edges), weight=True)) == {("NA", "a"): 0.5, ("2", "a"): 3}
    matrix = cells([None, *"abc"], ["a", 0, 1, 0], ["b", 1, 0, 1], ["c", 0, 1, 0])
    assert edges_of(read(workbook(a=matrix))) == {("a", "b"), ("b", "c")}
    places = cells(["id", "x", "y"], ["a", 0, 0], ["b", 0.5, 0], ["c", 9, 9])
    assert edges_of(read(workbook(a=places), "positions", radius=1)) == {("a", "b")}


def test_several_sheets_need_a_choice():
    content = workbook(old=cells([1, 2]), new=cells([3, 4]))
    for settings in ({}, {"sheet": "newer"}):
        with pytest.raises(InputError, match=r"'old', 'new'. Set topology.sheet"):
            read(content, **settings)
    assert read(content, sheet="new").names == read(content, sheet=3).names == ["3", "4"]


def test_a_sheets_error_has_the_sheets_row_number():
    with pytest.raises(InputError, match="line 6: column 2 is empty"):
        read(workbook(a=cells(["from", "to"], [1, 2], [3], [3, 4], top=4)))


def test_a_damaged_workbook_is_refused():
    rng, sound = random.Random(1), workbook(a=cells([1, 2]))
    refused = 0
    for place in rng.sample(range(len(sound)), 100):
        try:
            assert read(sound[:place] + rng.randbytes(1) + sound[place + 1 :]).edges == 1
        except InputError:
            refused += 1
    assert refused > 10


@pytest.mark.parametrize(
    "start, unit",
    [
        (b"1 2", b"\n"),
        (b"", b"1 2\n"),
        (b"", b"1,"),
        (b"", b"0 0\n"),
        (b"<graphml><graph>", b"<a/>"),
        (b'{"nodes": [', b"1,"),
        (b"graph [", b"a[]"),
        (b"*Vertices 2\n*Edges\n", b"1 2\n"),
    ],
)
def test_a_small_gzip_file_may_not_hide_a_vast_text(start, unit):
    with pytest.raises(InputError, match="unpacks to over 50 times its size"):
        read(gzip.compress(start + unit * (17_000_000 // len(unit))))


def test_a_sparse_matrix_may_pack_far_better(monkeypatch):
    entries = [f"{0:.18e}"] * 900  # as numpy saves them
    entries[1] = entries[-1] = f"{1:.18e}"
    ring = "\n".join(" ".join(entries[-row:] + entries[:-row]) for row in range(900))
    packed = gzip.compress(ring.encode(), 6)
    assert len(ring) > max(limits.UNPACKED_BYTES, limits.PACKING_RATIO * len(packed))
    assert read(packed).degrees.tolist() == [2] * 900
    monkeypatch.setattr(limits, "SPARSE_BYTES", len(ring) - 1)
    with pytest.raises(InputError, match="unpacks to over"):
        read(packed)


def test_a_large_text_that_packs_as_usual_is_read(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    assert (
        read(gzip.compress("".join(f"{n} {n + 1}\n" for n in range(5000)).encode())).edges == 5000
    )


def test_a_small_workbook_may_not_hide_a_vast_sheet():
    with pytest.raises(InputError, match="row 1,048,576 and column 16,384"):
        read(workbook(a={"A1": 1, "B1": 2, "XFD1048576": "stray"}))
    Path("big.xlsx").write_bytes(workbook(a=cells([1, 2])))
    with zipfile.ZipFile("big.xlsx", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b"<si/>" * 4_000_000)
    with pytest.raises(InputError, match="unpacks to 19 MiB"):
        graph_of({"file": "big.xlsx"})


@pytest.mark.parametrize(
    "content, words",
    [
        ("*Vertices 2000000\n*Edges\n1 2", "past the limit of 1,000,000"),
        ("%%MatrixMarket matrix array real general\n9000 9000\n1", "too short"),
        ('<!DOCTYPE a [<!ENTITY a "b">]><gexf><graph><node id="&a;"/></graph></gexf>', "entities"),
        ("1," * 30_000, "30,000 values"),
    ],
    ids=["pajek", "matrix-market", "xml", "one-line"],
)
def test_a_small_file_is_not_taken_at_its_word_for_a_vast_graph(content, words):
    with pytest.raises(InputError, match=words):
        read(content)


def test_more_lines_than_there_may_be_edges_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "EDGES", 100)
    with pytest.raises(InputError, match="more lines than the limit"):
        read("1 2" + "\n" * 200)
