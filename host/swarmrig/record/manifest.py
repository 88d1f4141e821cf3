"""run.json: all that a reader of a run needs, so that reading needs neither rule nor experiment.

Its shape is the stored format. To change it, raise `FORMAT` and add a step to `upgrades`.
"""

from datetime import datetime
from importlib.metadata import version
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, FiniteFloat, PositiveInt, model_validator

from swarmrig.experiment.consensus import AtConsensus
from swarmrig.experiment.plan import Plan
from swarmrig.experiment.schema import Engine
from swarmrig.model.rewards import Rewards
from swarmrig.model.roles import Roles
from swarmrig.model.rules.rule import Number
from swarmrig.support.arrays import Floats

FORMAT = 3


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


class PlannedFault(BaseModel):
    at: FiniteFloat
    crash: list[int | str]  # robots, by name
    reboot: list[int | str]


class Manifest(BaseModel):
    format: int = FORMAT
    version: str
    started: datetime
    # Every key with its value, for `RunFolder.experiment`. Readers use the fields below instead.
    experiment: dict[str, Any]
    engine: Engine
    seed: int
    replicates: PositiveInt
    rate: Annotated[FiniteFloat, Field(gt=0)]
    is_periodic: bool
    has_fixed_pace: bool
    rule: str
    built_in: str | None  # the built-in rule that this one is, or is a copy of
    parameters: dict[str, Number]
    rewards: Rewards
    faults: list[PlannedFault]
    graph: GraphFacts
    times: list[float]
    ode: list[list[float]] | None
    why_no_ode: str | None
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
    def waking_robots(self) -> int:
        return self.graph.robots - len(self.roles.stubborn)

    @property
    def wake_rate(self) -> float:
        """Of an average robot, as declared: `rate`, times what its edges' weights add up to."""
        return self.rate * (self.total_speed / self.waking_robots if self.total_speed else 1)

    @property
    def options(self) -> int:
        return self.rewards.options

    @property
    def horizon(self) -> float:
        return self.times[-1]

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        shapes = [len(row) for row in [*vars(self.at_consensus).values(), *(self.ode or [])]]
        if set(shapes) != {self.options + 1} or (
            self.ode is not None and len(self.ode) != len(self.times)
        ):
            raise ValueError("its series differ in size")
        if self.rewards.chances == [] or len(self.rewards.means) not in (0, self.options):
            raise ValueError("its rewards do not fit its options")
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
    experiment = plan.experiment
    return Manifest(
        version=version("swarmrig"),
        started=datetime.now().astimezone(),
        experiment={},  # `create_folder` fills it in, once it has copied the experiment's files
        engine=experiment.engine,
        seed=plan.seed,
        replicates=experiment.replicates,
        rate=experiment.rate,
        is_periodic=experiment.clock == "periodic",
        has_fixed_pace=experiment.pace != "auto",
        rule=plan.rule.name,
        built_in=plan.rule.built_in,
        parameters=plan.rule.parameters,
        rewards=plan.rewards,
        faults=[PlannedFault(**fault.model_dump()) for fault in experiment.faults],
        graph=graph_facts(plan),
        times=plan.times.tolist(),
        ode=None if ode is None else ode.tolist(),
        why_no_ode=why_no_ode,
        roles=plan.roles,
        total_speed=None if plan.rule.traits.sets_waits else float(plan.speeds.sum()),
        is_weighted=plan.graph.weights is not None,
        asks_at_random=not plan.rule.traits.chooses_neighbours,
        at_consensus=plan.at_consensus,
    )
