"""Every key of an experiment file. The defaults are Figure 1 of the paper."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator
from pydantic_core import PydanticKnownError

from swarmrig.experiment.unsaved import UnsavedFile
from swarmrig.model.channel import Channel
from swarmrig.model.rewards import Rewards
from swarmrig.support import limits

_LEAST_HOLDBACK_MS = 10.0  # so that messages are reordered even with no latency


def _as_keyword(value: object) -> object:
    return "-".join(value.lower().replace("_", " ").split()) if isinstance(value, str) else value


def _as_whole(value: object) -> object:
    """Lets 1e6 stand for a million."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _as_board_id(value: object) -> object:
    """A board's id is its MAC address, which other tools write with colons."""
    return value.strip().lower().replace(":", "") if isinstance(value, str) else value


def _as_file(value: object) -> object:
    """Only swarmrig itself makes an UnsavedFile, so the error asks the user just for a path."""
    if not isinstance(value, str | UnsavedFile):
        raise PydanticKnownError("string_type")
    return value


File = Annotated[str | UnsavedFile, PlainValidator(_as_file)]
Keyword = BeforeValidator(_as_keyword)
Whole = Annotated[int, Field(ge=0, lt=2**63), BeforeValidator(_as_whole)]
Count = Annotated[int, Field(ge=1, lt=2**63), BeforeValidator(_as_whole)]
Chance = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(ge=1e-9, le=1e12)]
Duration = Annotated[float, Field(ge=0, le=1e12)]
Name = int | str
BoardId = Annotated[str, BeforeValidator(_as_board_id), Field(pattern="^[0-9a-f]{8,32}$")]
Chances = Annotated[list[Chance], Field(min_length=1, max_length=limits.OPTIONS)]
Quality = Annotated[float, Field(ge=1e-6, le=1e6)]
Qualities = Annotated[list[Quality], Field(min_length=1, max_length=10_000)]

Engine = Literal["mqtt", "virtual", "kernel"]
Kind = Literal[
    "complete",
    "ring",
    "path",
    "star",
    "grid",
    "torus",
    "random-regular",
    "erdos-renyi",
    "small-world",
    "scale-free",
    "geometric",
    "cliques",
]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, frozen=True)

    def given(self) -> dict[str, Any]:
        """The keys that differ from their defaults."""
        return self.model_dump(exclude_defaults=True)


class RuleTable(Table):
    """Any other key is a parameter of the rule."""

    model_config = ConfigDict(extra="allow")
    name: Annotated[str | None, Keyword] = None
    file: str | None = None


class Arms(Table):
    p: Chances | None = None
    count: Annotated[Count, Field(le=limits.OPTIONS)] | None = None
    actual_p: Chances | None = None
    quality: (
        Annotated[list[Quality | Qualities], Field(min_length=1, max_length=limits.OPTIONS)] | None
    ) = None
    estimates: Annotated[Literal["fresh", "equilibrium"], Keyword] = "fresh"

    @property
    def rewards(self) -> Rewards:
        qualities = [sorted(q) if isinstance(q, list) else [q] for q in self.quality or []]
        options = len(self.p or qualities) or self.count or 2
        return Rewards(options, self.p, self.actual_p, qualities, self.estimates == "equilibrium")


class Topology(Table):
    kind: Annotated[Kind | None, Keyword] = None
    edges: list[Annotated[list[Name | float], Field(min_length=2, max_length=3)]] | None = None
    file: File | None = None
    positions: File | None = None
    n: Count | None = None
    degree: Count | None = None
    p: Chance | None = None
    rewire: Chance | None = None
    radius: Positive | None = None
    width: Count | None = None
    size: Count | None = None
    directed: bool | None = None
    columns: list[Count | str] | None = None
    header: bool | None = None
    exact_names: bool = False
    weight: Count | str | bool | None = None
    format: Annotated[str | None, Keyword] = None
    sheet: Count | str | None = None
    ignore_times: bool = False
    ignore_counts: bool = False


class Start(Table):
    counts: list[Whole] | None = None
    shares: list[Chance] | None = None
    states: list[Whole] | None = None


class RolesTable(Table):
    """A number of robots is drawn at random."""

    stubborn: list[Name] | Whole = 0
    stubborn_on: Count | None = None
    liars: list[Name] | Whole = 0
    lie: Count | None = None


class Robots(Table):
    micropython: Annotated[Whole, Field(le=limits.MICROPYTHON_PROCESSES)] = 0
    boards: Annotated[list[BoardId] | Literal["all"], Keyword] = []
    places: list[Name] = []
    remote: Whole = 0
    mixed_bodies: bool = False


class Network(Table):
    latency_ms: Duration = 0.0
    jitter_ms: Duration = 0.0
    loss: Annotated[float, Field(ge=0, le=0.9)] = 0.0
    burst_loss: Annotated[float, Field(ge=0, le=0.9)] = 0.0
    burst_ms: Positive = 500.0
    duplicate: Chance = 0.0
    reorder: Chance = 0.0
    timeout_ms: Positive | None = None
    clock_speed: Annotated[float, Field(ge=0.1, le=10)] = 1.0
    clock_drift: Annotated[float, Field(ge=0, le=0.9)] = 0.0

    def channel(self, ticks_a_ms: float) -> Channel:
        """With its times in an engine's ticks."""
        latency, jitter = round(self.latency_ms * ticks_a_ms), self.jitter_ms * ticks_a_ms
        holdback = max(2 * (latency + jitter), _LEAST_HOLDBACK_MS * ticks_a_ms)
        chances = self.loss, self.burst_loss, self.duplicate, self.reorder
        return Channel(latency, jitter, holdback, self.burst_ms * ticks_a_ms, *chances)


class Fault(Table):
    at: Duration
    crash: list[Name] = []
    reboot: list[Name] = []
    partition: list[Name] | list[list[Name]] = []
    heal: bool = False


class Experiment(Table):
    engine: Annotated[Engine, Keyword] = "mqtt"
    seed: Whole | None = None
    replicates: Annotated[Count, Field(le=limits.REPLICATES)] = 1
    rate: Positive = 1.0
    clock: Annotated[Literal["poisson", "periodic"], Keyword] = "poisson"
    horizon: Positive = 30.0
    sample_every: Positive | None = None
    stop_at_consensus: bool | None = None
    pace: Annotated[Positive | Literal["auto"], Keyword] = "auto"
    rule: RuleTable = RuleTable()
    arms: Arms = Arms()
    topology: Topology = Topology()
    start: Start = Start()
    roles: RolesTable = RolesTable()
    robots: Robots = Robots()
    network: Network = Network()
    faults: list[Fault] = []

    def resolved(self) -> dict[str, Any]:
        """The keys that every engine uses, and any others that differ from their defaults."""
        always = {"engine", "seed", "replicates", "rate", "clock", "horizon"}
        return self.model_dump(include=always) | self.given()
