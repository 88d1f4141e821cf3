"""All that a reader of a run needs from its plan, so that reading never runs the rule's code."""

from datetime import datetime
from importlib.metadata import version
from typing import Self

from pydantic import BaseModel, model_validator

from swarmrig.experiment.consensus import AtConsensus
from swarmrig.experiment.plan import Plan
from swarmrig.experiment.schema import Experiment
from swarmrig.model.roles import Roles
from swarmrig.support.arrays import Floats

FORMAT = 2


class GraphFacts(BaseModel):
    robots: int
    edges: int
    components: int
    isolated: int
    directed: bool
    complete: bool
    min_degree: int
    max_degree: int
    repeated_edges: int
    self_loops: int
    notes: list[str] = []


class Manifest(BaseModel):
    format: int = FORMAT
    version: str
    started: datetime
    experiment: Experiment
    rule: str
    built_in: str | None = None
    graph: GraphFacts
    times: list[float]
    ode: list[list[float]] | None
    why_no_ode: str | None
    gaps: list[float]  # the pseudo-regret of one pull of each arm; index 0 is no pull
    at_consensus: AtConsensus
    roles: Roles
    total_speed: float | None  # the swarm's wakes per unit of `rate`; None if the rule sets waits
    is_weighted: bool
    asks_at_random: bool  # rather than choose among its neighbours

    @property
    def learners(self) -> int:
        """The robots whose regret counts."""
        return self.graph.robots - len(self.roles.stubborn) - len(self.roles.liars)

    @property
    def options(self) -> int:
        return len(self.gaps) - 1

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        shapes = [len(row) for row in [*vars(self.at_consensus).values(), *(self.ode or [])]]
        if set(shapes) != {len(self.gaps)} or len(self.ode or self.times) != len(self.times):
            raise ValueError("its series differ in size")
        if len(self.times) < 2 or self.options < 1 or self.graph.robots < 1:
            raise ValueError("it describes an empty run")
        if not all(
            0 <= robot < self.graph.robots for robot in self.roles.stubborn + self.roles.liars
        ):
            raise ValueError("it gives a role to a robot that is not there")
        return self


def graph_facts(plan: Plan) -> GraphFacts:
    graph = plan.graph
    degrees = {"min_degree": graph.degrees.min(), "max_degree": graph.degrees.max()}
    others = {key: getattr(graph, key) for key in GraphFacts.model_fields.keys() - degrees.keys()}
    return GraphFacts.model_validate(degrees | others)


def describe(plan: Plan, ode: Floats | None, why_no_ode: str | None) -> Manifest:
    return Manifest(
        version=version("swarmrig"),
        started=datetime.now().astimezone(),
        experiment=plan.experiment,
        rule=plan.rule.name,
        built_in=plan.rule.built_in,
        graph=graph_facts(plan),
        times=plan.times.tolist(),
        ode=None if ode is None else ode.tolist(),
        why_no_ode=why_no_ode,
        gaps=plan.rewards.gaps.tolist(),
        roles=plan.roles,
        total_speed=None if plan.rule.traits.sets_waits else float(plan.speeds.sum()),
        is_weighted=plan.graph.weights is not None,
        asks_at_random=not plan.rule.traits.chooses_neighbours,
        at_consensus=plan.at_consensus,
    )
