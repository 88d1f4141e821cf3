"""Seeded fuzzing of our own parsers. Only an InputError may come out."""

import random
import struct
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import swarmrig
from support.running import on_micropython, plan_of, run, write
from swarmrig import InputError
from swarmrig.analysis.audit.audit import audit
from swarmrig.cli import main
from swarmrig.cli.init import examples
from swarmrig.engines.planning import plan_run
from swarmrig.engines.virtual.swarm import VirtualSwarm
from swarmrig.experiment import schema
from swarmrig.experiment.loading import load_experiment
from swarmrig.record.folder import open_folder
from swarmrig_protocol import messages as m

TABLES = {
    "rule": schema.RuleTable,
    "arms": schema.Arms,
    "topology": schema.Topology,
    "start": schema.Start,
    "roles": schema.RolesTable,
    "robots": schema.Robots,
    "network": schema.Network,
}
KEYS = [*schema.Experiment.model_fields, "rule.mu", "rule.m"]
KEYS += [f"{name}.{key}" for name, table in TABLES.items() for key in table.model_fields]
WORDS = [
    "",
    "ring",
    "grid",
    "voter",
    "polling",
    "weighted-voter",
    "virtual",
    "kernel",
    "all",
    "a\0",
]
SCALARS = (
    st.integers(-2, 12)
    | st.floats(-1, 3)
    | st.booleans()
    | st.sampled_from([*WORDS, 1e300, 2**70, float("nan")])
)
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3), max_leaves=6)


def mutated(content, rng):
    content = bytearray(content)
    for _ in range(rng.randint(1, 3)):
        place = rng.randrange(len(content))
        content[place : place + rng.choice([0, 1, 1, 5])] = rng.choice(
            [rng.randbytes(1), b"", b"9", b"-", b'"', b","]
        )
    return bytes(content)


@pytest.mark.long
@settings(max_examples=600, suppress_health_check=list(HealthCheck))
@given(st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=3))
def test_any_settings(overrides):
    with suppress(InputError):
        assert plan_run(load_experiment({"topology": {"n": 6}}, overrides)).graph.robots > 0


def test_any_experiment_file():
    rng, sound = random.Random(1), examples()["lossy"][0].read_bytes()
    for _ in range(300):
        Path("e.toml").write_bytes(mutated(sound, rng))
        with suppress(InputError):
            assert load_experiment("e.toml").horizon > 0


@pytest.mark.long
@pytest.mark.parametrize(
    "name, sound",
    [
        ("a.csv", b"source,target\na,b\nb,c\n1,2\n"),
        ("a.txt", b"0 1 1\n1 0 0\n1 0 0\n"),
        ("a.gml", b"graph [ node [ id 0 ] node [ id 1 ] edge [ source 0 target 1 ] ]"),
        ("a.net", b'*Vertices 3\n1 "a" 0 1\n*Arcs\n1 2 0.5\n*Edges\n2 3'),
        (
            "a.graphml",
            b'<graphml><graph><node id="a"/><edge source="a" target="b"/></graph></graphml>',
        ),
        ("a.gexf", b'<gexf><graph><edge source="a" target="b" weight="2"/></graph></gexf>'),
        ("a.json", b'{"nodes": [{"id": 0}, {"id": 1}], "links": [{"source": 0, "target": 1}]}'),
    ],
)
def test_any_topology_file(name, sound):
    rng = random.Random(name)
    for _ in range(200):
        Path(name).write_bytes(mutated(sound, rng))
        with suppress(InputError):
            assert plan_of(topology={"file": name}).graph.robots > 0


@pytest.mark.long
def test_any_run_folder():
    rng, sound = (
        random.Random(1),
        run("virtual", topology={"kind": "ring", "n": 6}, report=True).folder,
    )
    names = ["run.json"] * 4 + [
        "turns.arrows",
        "replicates.jsonl",
        "graph.npz",
        "verdict.json",
        "timing.json",
    ]
    for _ in range(400):
        path = sound / rng.choice(names)
        content = path.read_bytes()
        path.write_bytes(mutated(content, rng))
        with suppress(InputError):
            assert str(swarmrig.load(sound))
            audit(open_folder(sound))
        path.write_bytes(content)


def test_any_tally():
    rng, folder = random.Random(1), run("kernel", topology={"n": 6}, sample_every=10).folder
    sound = (folder / "tally.npz").read_bytes()
    for _ in range(400):
        (folder / "tally.npz").write_bytes(mutated(sound, rng))
        with suppress(InputError):
            assert str(swarmrig.load(folder))


@pytest.mark.parametrize("command", ["report", "export", "audit"])
def test_no_command_executes_a_folders_rule(command):
    folder = run(
        "virtual", rule={"file": write("rule.py", "async def tick(me, p, world): pass")}
    ).folder
    write(folder / "inputs/rule/rule.py", "open('touched', 'w')\nasync def tick(me, p, world): 0")
    assert main([command, str(folder)]) == 0 and not Path("touched").exists()


def test_any_bytes_to_the_host():
    class Record(list):
        write = list.append
        end = staticmethod(lambda ending: None)

    rng, record = random.Random(1), Record()
    swarm = VirtualSwarm(
        plan_of(engine="virtual", topology={"n": 20}, horizon=500, stop_at_consensus=False),
        0,
        record,
    )
    layouts = [m.PULL, m.REPORT, m.STATUS, m.ASK, m.BEAT]

    def send_junk():
        for layout in rng.choices(layouts, k=30):
            robot = rng.randrange(20)
            # The right life and number, so that the other fields are looked at
            number = swarm.ports[robot].robot.player.reports.count + (layout is m.PULL) * 10**6
            head = struct.pack("<BIHI", layout.tag, 1, 0, number)
            size = layout.size - len(head) + rng.choice([0, 0, 0, -1, 1])
            rest = bytes(rng.choice([0, 0, 0, 3, 255]) for _ in range(size))
            swarm.coordinator.on_message(robot, head + rest, swarm.now)

    swarm.run(send_junk)
    rows = np.concatenate(record)
    assert swarm.coordinator.failure is None and rows["asked"].max() < 20
    assert max(rows[name].max() for name in ("answer", "arm", "opinion")) == 2


def test_any_bytes_to_a_robot_on_micropython(micropython, bundle):
    code = """
        import random, struct
        from swarmrig_protocol import messages as m
        from swarmrig_robot.robot import Robot

        class Port:
            to_host = to_peer = follow = alarm = lambda *_: None

        random.seed(1)
        kinds = [kind for kind in m.__dict__.values() if isinstance(kind, m.Layout)]
        rule = b'{"rule": "best-option", "robots": 9, "parameters": {"mu": 0}}'
        changed = 0
        for _ in range(400):
            robot = Robot(5, Port())
            robot.connected(0)
            robot.on_host(m.SETUP.pack(7, 0, 5, 3, 2, 1, 0, 1, 9000, b"k") + rule, 0)
            robot.on_host(m.NEIGHBOURS.pack(7, 0, 0) + struct.pack(m.RANGE, 0, 3), 0)
            robot.on_host(m.BEAT.pack(7, 1, m.RUN, 1000, 0, 9000), 0)
            player = robot.player
            now = player.clock.due
            robot.wake(now)
            for _ in range(40):
                kind = random.choice(kinds)
                size = max(0, kind.size - 5 + random.choice([0, 0, 0, -1, 1, 8]))
                rest = bytes(random.choice([0, 255, random.getrandbits(8)]) for _ in range(size))
                deliver = random.choice([robot.on_host, robot.on_peer])
                deliver(kind.head(7) + rest, now)
            changed += player.turn.opinion != 1
        print(changed)
    """
    assert on_micropython(micropython, bundle, code) == "0"
