from types import SimpleNamespace

import pytest

from support.running import ROOT, plan_of
from swarmrig.coordinator.phases import PHASES, Phase
from swarmrig.engines.virtual.swarm import VirtualSwarm
from swarmrig.errors import Halted
from swarmrig_protocol import messages as m

NAMES = {layout: name for name, layout in vars(m).items() if isinstance(layout, m.Layout)}


@pytest.mark.parametrize("phase", Phase)
def test_the_documented_table_is_the_one_that_the_host_follows(phase):
    row = PHASES[phase]
    cells = [
        phase.name.lower(),
        {m.HOLD: "hold", m.RUN: "run", m.OVER: "over"}[row.beat],
        ", ".join(NAMES[kind] for kind in row.messages),
        ", ".join(row.duties),
        "; ".join(f"{event} → {after.name.lower()}" for event, after in row.next.items()),
    ]
    line = " ".join(f"| {' | '.join(cells)} |".split())
    assert line in (ROOT / "docs/protocol.md").read_text("utf-8").splitlines()


def phases_of(seed, halts=False):
    """Turns are slow here, so one that is under way often breaks a consensus."""
    plan = plan_of(
        engine="virtual",
        seed=seed,
        rule={"name": "voter"},
        topology={"n": 4},
        network={"latency_ms": 400},
        stop_at_consensus=True,
    )
    swarm = VirtualSwarm(plan, 0, SimpleNamespace(write=len, end=id))
    coordinator, seen = swarm.coordinator, []

    def on_message(robot, payload, now):
        if seen[-1:] != [coordinator.phase]:
            seen.append(coordinator.phase)
        if halts and coordinator.phase is Phase.CONFIRMING:
            coordinator.halt(now)
        coordinator.on_message(robot, payload, now)

    swarm.on_message = on_message
    swarm.run()
    return seen, coordinator.failure


def test_a_broken_consensus_resumes_the_run_unless_it_was_halted_meanwhile():
    resumes = [Phase.JOINING, Phase.RUNNING, Phase.CONFIRMING, Phase.RUNNING]
    seed = next(seed for seed in range(50) if phases_of(seed)[0][:4] == resumes)
    seen, failure = phases_of(seed, halts=True)
    assert seen[:4] == [*resumes[:3], Phase.DRAINING] and isinstance(failure, Halted)
