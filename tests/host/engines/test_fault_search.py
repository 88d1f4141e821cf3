"""Random rules, graphs and faults on the virtual network. --fault-seeds 10000 tries more."""

import random

import numpy as np
import pytest

from support.running import plan_of
from swarmrig.coordinator.payer import Payer
from swarmrig.engines.virtual.swarm import VirtualSwarm
from swarmrig.model.rules.rule import BUILT_IN
from swarmrig.record.rows import END, LOST
from swarmrig_protocol import messages as m

PARTS = 6
HEALED, HORIZON = 20, 150


def random_experiment(seed):
    rng = random.Random(seed)
    n, rule = rng.randint(3, 12), rng.choice(["best-option"] * 5 + list(BUILT_IN))

    def sometimes(most):
        return rng.random() * most * (rng.random() < 0.6)

    def some():
        return rng.sample(range(n), rng.randint(1, n - 1))

    network = {key: sometimes(150) for key in ("latency_ms", "jitter_ms")}
    network |= {
        key: sometimes(0.3) for key in ("loss", "burst_loss", "duplicate", "reorder", "clock_drift")
    }
    kinds = [rng.choice(["crash", "reboot", "partition"]) for _ in range(rng.randint(0, 5))]
    faults = [{"at": rng.random() * HEALED, kind: some()} for kind in kinds]
    crashed = sorted({robot for fault in faults for robot in fault.get("crash", [])})
    return {
        "engine": "virtual",
        "seed": seed,
        "horizon": HORIZON,
        "stop_at_consensus": False,
        "clock": "poisson" if rule == "weighted-voter" else rng.choice(["poisson", "periodic"]),
        "rule": {"name": rule},
        "topology": {
            "kind": rng.choice(["complete", "ring", "star", "path", "erdos-renyi"]),
            "n": n,
        },
        "network": network,
        "faults": [*faults, {"at": HEALED, "heal": True, "reboot": crashed}],
    }


class Rows(list):
    write = list.append

    def end(self, ending):
        self.ending = ending


def check_seed(seed):
    plan, record, paid, true_opinions = plan_of(**random_experiment(seed)), Rows(), [], {}
    first_count = m.MAX_COUNT - 8 if seed % 3 == 0 else 0
    with pytest.MonkeyPatch.context() as patch:
        send = VirtualSwarm.to_robot

        def noting_rewards(swarm, robot, payload):
            if m.REWARD.matches(payload):
                _, _, life, request, reward = m.REWARD.unpack(payload)
                paid.append((robot, life, request, reward))
            send(swarm, robot, payload)

        patch.setattr(VirtualSwarm, "to_robot", noting_rewards)
        swarm = VirtualSwarm(plan, 0, record, first_count)

        def between():
            for robot, port in enumerate(swarm.ports):
                if port.robot.player:
                    true_opinions[robot] = port.robot.player

        swarm.run(between)
    rows = np.concatenate(record)
    assert swarm.coordinator.failure is None and not record.ending.silent
    assert rows["opinion"].max() <= plan.options
    assert len({entry[:3] for entry in paid}) == len(paid), "a pull was paid twice"
    for robot, player in true_opinions.items():
        own = rows[rows["robot"] == robot]
        assert own["event"][-1] == END and own["opinion"][-1] == player.turn.opinion
        assert LOST in own["event"] or own["before"][-1] == player.turn.opinion
        assert (own["time"][own["event"] <= m.TIMEOUT] > HEALED + 10).any(), "a robot is stuck"
        won = sum(reward for who, _, _, reward in paid if who == robot)
        assert np.nansum(own["reward"], dtype=float) <= won + 1e-6, "a reward was counted twice"
        if plan.rule.name == "best-option":
            is_judged = (own["event"] <= m.TIMEOUT) & (np.roll(own["event"], 1) != LOST)
            changes = own[is_judged & (own["before"] != own["opinion"])]
            assert (changes["reward"] == 1).all() and (changes["arm"] == changes["opinion"]).all()


@pytest.mark.long
@pytest.mark.parametrize("part", range(PARTS))
def test_no_schedule_of_faults_breaks_an_invariant(part, pytestconfig):
    for seed in range(part, pytestconfig.getoption("--fault-seeds"), PARTS):
        try:
            check_seed(seed)
        except Exception as error:
            error.add_note(f"seed {seed}: {random_experiment(seed)}")
            raise


@pytest.mark.long
def test_the_search_finds_a_planted_bug(monkeypatch):
    """Here the host forgets which pulls it has paid."""
    on_pull = Payer.on_pull

    def forgetful(bandit, robot, payload, now):
        bandit.on_reboot(robot)
        on_pull(bandit, robot, payload, now)

    monkeypatch.setattr(Payer, "on_pull", forgetful)
    with pytest.raises(AssertionError, match="paid twice"):
        for seed in range(1, 100, 3):  # those whose counters start at 0
            check_seed(seed)
