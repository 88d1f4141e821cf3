"""Small experiments, drawn across rules, roles, weights, direction, clocks and faults."""

from itertools import combinations, permutations
from random import Random

from support.running import write
from swarmrig.model.rules.rule import BUILT_IN

OWN_RULES = {
    "doubting": """
        async def tick(me, p, world):
            arm = await world.ask() or 1 + world.below(p.options)
            if await world.pull(arm):
                me.opinion = arm
            elif world.random() < 0.2:
                me.opinion = 0
    """,
    "every-other": """
        CONSENSUS_LASTS = True
        def start(me, p):
            me.turns = 0
        async def tick(me, p, world):
            me.turns += 1
            arm = await world.ask() if me.turns % 2 else 0
            if arm and await world.pull(arm):
                me.opinion = arm
    """,
    "at-once": """
        def start(me, p):
            me.wait = 0.0
        async def tick(me, p, world):
            heard = await world.ask() if me.wait > 0 else 1 + world.below(p.options)
            me.opinion = heard or me.opinion
            me.wait = 0.5 * me.opinion + 0.1
    """,
}
SETTING_WAITS = ("weighted-voter", "at-once")
PULLING_NO_ARM = ("voter", "polling", "at-once")


def draw_experiment(seed):
    """One that the kernel takes too. It may write a rule's file into the current folder."""
    random = Random(seed)
    robots, rate = random.randint(2, 6), random.choice([1, 1, 0.25, 3])
    rule = random.choice([*BUILT_IN, *OWN_RULES, *["best-option"] * 4])
    experiment = {
        "seed": seed,
        "rate": rate,
        "horizon": random.choice([3.5, 8]) / rate,
        "sample_every": 1 / rate,
        "rule": _draw_rule(random, rule),
        "topology": _draw_topology(random, robots),
        "roles": _draw_roles(random, robots),
    }
    if rule not in SETTING_WAITS and random.random() < 0.3:
        experiment["clock"] = "periodic"
    if rule == "weighted-voter":
        experiment["arms"] = {
            "quality": random.choice([[1.5, 1], [[0.5, 2], [0.2, 1.5]]]),
            "estimates": random.choice(["fresh", "equilibrium"]),
        }
    elif rule not in PULLING_NO_ARM:
        experiment["arms"] = {"p": random.choice([[0.8, 0.4], [0.5, 0.9], [1, 0.7], [0.6, 0.6]])}
    if random.random() < 0.8:
        held = random.choice([[0, 1, 2], [1, 2], [1, 2, 2, 2], [2]])
        experiment["start"] = {"states": [random.choice(held) for _ in range(robots)]}
    return experiment


def draw_trouble(experiment):
    """The keys that only `virtual` takes."""
    random, wake_ms = Random(f"trouble {experiment['seed']}"), 1000 / experiment["rate"]
    networks = [
        {},
        {"loss": 0.3},
        {"latency_ms": 0.2 * wake_ms, "jitter_ms": 0.3 * wake_ms},
        {"loss": 0.1, "latency_ms": 0.05 * wake_ms, "reorder": 0.3, "duplicate": 0.2},
        {"clock_speed": 0.7, "clock_drift": 0.3},
    ]
    kinds = [{"crash": [0]}, {"reboot": [0]}, {"reboot": [1]}, {"partition": [0]}, {"heal": True}]
    faults = [
        {"at": random.uniform(0, 6) / experiment["rate"], **random.choice(kinds)}
        for _ in range(random.choice([0, 0, 1, 2]))
    ]
    horizon = 30 / experiment["rate"]
    return {"network": random.choice(networks), "faults": faults, "horizon": horizon}


def _draw_rule(random, name):
    if name in OWN_RULES:
        return {"file": write(f"{name}.py", OWN_RULES[name])}
    if name == "polling":
        m = random.randint(1, 3)
        return {"name": name, "m": m, "k": random.randint(1, m), "replace": random.random() < 0.5}
    return {"name": name}


def _draw_topology(random, robots):
    if random.random() < 0.25:
        return {"n": robots}
    is_directed, is_weighted = random.random() < 0.4, random.random() < 0.4
    pairs = [*(permutations if is_directed else combinations)(range(robots), 2)]
    edges = [[*pair] for pair in random.sample(pairs, min(len(pairs), robots + 1))]
    if is_weighted:
        edges = [[*edge, random.choice([0.2, 0.5, 1.5])] for edge in edges]
    return {"n": robots, "edges": edges, "directed": is_directed}


def _draw_roles(random, robots):
    choices = [
        {},
        {"stubborn": [0]},
        {"stubborn": [0], "stubborn_on": 2},
        {"liars": [1]},
        {"liars": [1], "lie": 1},
        {"stubborn": [0], "liars": [1]} if robots > 2 else {},
    ]
    return random.choice(choices) if random.random() < 0.6 else {}
