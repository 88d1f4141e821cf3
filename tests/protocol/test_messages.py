import re

import pytest

from support.running import ROOT, on_micropython
from swarmrig_protocol import messages, topics

PAGE = (ROOT / "docs" / "protocol.md").read_text("utf-8")
LAYOUTS = {k: v for k, v in vars(messages).items() if isinstance(v, messages.Layout)}
EXAMPLES = {
    name: (values, head, tail)
    for name, values, head, tail in re.findall(
        r"^([A-Z_]+)(.*)\n    ([\da-f ]+)(?:\| (\w+))?$", PAGE, re.MULTILINE
    )
}
RUN = 0x0A0B0C0D
TYPES = {
    "u8": "B",
    "u16": "H",
    "u32": "I",
    "i16": "h",
    "i32": "i",
    "f32": "f",
    "u64": "Q",
    "f64": "d",
    "16": "16s",
}


def values_of(name):
    pairs = re.findall(r"(\w+)=(\S+)", EXAMPLES[name][0])
    return [v.encode() if k == "key" else float(v) if "." in v else int(v) for k, v in pairs]


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_documented_bytes_are_what_goes_on_the_wire(name):
    layout, (_, head, tail) = LAYOUTS[name], EXAMPLES[name]
    assert layout.pack(RUN, *values_of(name)) == bytes.fromhex(head)
    assert layout.unpack(bytes.fromhex(head + tail)) == (layout.tag, RUN, *values_of(name))


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_documented_table_gives_each_kind_and_field(name):
    kind, fields = re.search(rf"^\| (\d+) \| {name} \|(.*?)\|", PAGE, re.MULTILINE).groups()
    documented = [f"{field}:{TYPES[code]}" for field, code in re.findall(r"(\w+):(\w+)", fields)]
    assert documented == LAYOUTS[name].fields.split()
    assert LAYOUTS[name].tag == 0x10 | (int(kind) if int(kind) < 16 else int(kind) << 8)


def test_a_hello_tells_the_version():
    assert messages.HELLO.tag >> 4 == messages.VERSION
    assert PAGE.startswith(f"# Wire protocol, version {messages.VERSION}\n")


def test_a_kind_above_15_takes_a_second_byte():
    first, second = messages.Layout(18, "life:H"), messages.Layout(17, "life:H")
    payload = second.pack(RUN, 5)
    assert payload == bytes.fromhex("10 11 0d0c0b0a 0500")
    assert second.matches(payload) and second.unpack(payload) == (second.tag, RUN, 5)
    assert not any(other.begins(payload) for other in [first, *LAYOUTS.values()])


def test_micropython_writes_the_same_bytes(micropython, bundle):
    lines = [f"print(m.{name}.pack({RUN}, *{values_of(name)}).hex())" for name in LAYOUTS]
    code = "\n".join(["from swarmrig_protocol import messages as m", *lines])
    expected = [EXAMPLES[name][1].replace(" ", "") for name in LAYOUTS]
    assert on_micropython(micropython, bundle, code).split() == expected


def test_the_topics_are_as_documented():
    made = [topics.up("ID"), topics.down("ID"), topics.beat(RUN), topics.peers(RUN) + "INDEX"]
    assert all(f"`{topic.replace('0a0b0c0d', 'RUN')}`" in PAGE for topic in made)
