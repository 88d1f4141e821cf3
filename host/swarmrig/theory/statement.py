"""One thing that the theory says, and what it is said of."""

from dataclasses import dataclass, field
from functools import cached_property

from scipy.sparse.csgraph import connected_components

from swarmrig.experiment.plan import Plan
from swarmrig.experiment.schema import Experiment
from swarmrig.experiment.start import start_shares
from swarmrig.model.graph import Graph
from swarmrig.model.rewards import Rewards
from swarmrig.support.arrays import Floats
from swarmrig.support.budget import STEPS, OverBudget
from swarmrig.theory.expansion import Expansion, adjacency, expansion

# A factorisation cannot be interrupted, so no part may take more than a few seconds.
THOROUGH = STEPS / 4
QUICK = STEPS / 100  # for a report, which every run waits for


@dataclass(frozen=True)
class Statement:
    name: str
    text: str
    values: dict[str, object] = field(default_factory=dict)
    unmet: list[str] = field(default_factory=list)  # assumptions; with any, there are no values


def unless(name: str, assumptions: dict[str, bool]) -> Statement | None:
    """The statement to give in place of a result whose assumptions fail, or None if they hold.

    Such a result is never worked out, so that it cannot be taken for a guarantee.
    """
    if unmet := [text for text, holds in assumptions.items() if not holds]:
        return Statement(name, f"Does not apply: it needs {', and '.join(unmet)}.", {}, unmet)
    return None


def left_out(name: str, reason: OverBudget, steps: float) -> Statement:
    advice = " `swarmrig theory` goes further." if steps < THOROUGH else ""
    return Statement(name, f"Left out: {reason}.{advice}")


def undisturbed(experiment: Experiment) -> dict[str, bool]:
    """What every statement about a swarm assumes: the ideal model has no network or faults."""
    # These two keys do no harm alone: they only shape the losses that other keys cause.
    flaws = [key for key in experiment.network.given() if key not in ("burst_ms", "timeout_ms")]
    keys, arms = " or ".join(f"network.{key}" for key in flaws), experiment.arms
    return {
        f"a perfect network (no {keys})": not flaws,
        "no faults": not experiment.faults,
        "arms that pay what arms.p says (no arms.actual_p)": arms.actual_p in (None, arms.p),
    }


@dataclass(frozen=True)
class Setting:
    """A resolved experiment. The theory never runs a rule's code."""

    experiment: Experiment
    graph: Graph
    times: Floats
    built_in: str | None  # the built-in rule that the experiment's is, or is a copy of
    steps: float = THOROUGH  # the budget of each costly part
    has_sensors: bool = False  # whether boards took their rewards from the real world

    @classmethod
    def of(cls, plan: Plan) -> "Setting":
        return cls(plan.experiment, plan.graph, plan.times, plan.rule.built_in)

    @cached_property
    def rewards(self) -> Rewards:
        return self.experiment.arms.rewards

    @property
    def options(self) -> int:
        return self.rewards.options

    @property
    def parameters(self) -> dict[str, float]:
        return self.experiment.rule.model_extra or {}

    @cached_property
    def shares(self) -> Floats:
        return start_shares(self.experiment.start, self.options)

    @property
    def is_drawn(self) -> bool:
        """Whether robots start independently of each other."""
        return self.experiment.start.shares is not None or bool(self.shares.max() == 1)

    @cached_property
    def is_strongly_connected(self) -> bool:
        """Whether an opinion can pass from any robot to any other."""
        if not self.graph.directed:
            return self.graph.components == 1
        return connected_components(adjacency(self.graph), connection="strong")[0] == 1

    @cached_property
    def expansion(self) -> Expansion:
        return expansion(self.graph, self.steps)

    # Assumptions that several statements share, each as `unless` takes them.

    @property
    def healthy_swarm(self) -> dict[str, bool]:
        roles = self.experiment.roles
        return undisturbed(self.experiment) | {
            "rewards drawn by arms.p, not from a sensor": not self.has_sensors,
            "no stubborn or lying robots": not roles.stubborn and not roles.liars,
        }

    @property
    def as_modelled(self) -> dict[str, bool]:
        return {"Poisson clocks": self.experiment.clock == "poisson"} | self.healthy_swarm

    @property
    def even_links(self) -> dict[str, bool]:
        is_even = not self.graph.directed and self.graph.weights is None
        return {"an undirected graph with no weights": is_even}

    @property
    def plain_graph(self) -> dict[str, bool]:
        is_connected = self.graph.components == 1 and self.graph.robots > 1
        return self.even_links | {"a connected graph": is_connected}

    @property
    def regular_graph(self) -> dict[str, bool]:
        degrees = self.graph.degrees
        return self.plain_graph | {"a regular graph": bool(degrees.min() == degrees.max())}
