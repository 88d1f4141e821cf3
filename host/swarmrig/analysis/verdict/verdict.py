"""Is this run what the ideal model would do on the same graph? docs/verdict.md has the method."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, model_validator

from swarmrig.analysis.health import Health
from swarmrig.analysis.reading import Reading, read_run
from swarmrig.analysis.verdict import findings
from swarmrig.analysis.verdict.band import draw_band
from swarmrig.analysis.verdict.distortion import distortion
from swarmrig.analysis.verdict.evidence import RATE_TOLERANCE, DueTurns
from swarmrig.analysis.verdict.ideal_runs import IdealRuns
from swarmrig.analysis.verdict.own_waits import due_turns
from swarmrig.errors import InputError
from swarmrig.experiment.plan import Plan
from swarmrig.experiment.times import sample_times
from swarmrig.record import folder as folders
from swarmrig.record.folder import VERDICT, RunFolder
from swarmrig.record.manifest import Manifest, describe
from swarmrig.support.budget import STEPS, Budget, OverBudget
from swarmrig.theory.mean_field import mean_field

Word = Literal["consistent", "inconsistent", "distorted"]

THRESHOLD = 0.01
# A kernel run needs no verdict. It gets a band for its figure only where that costs little.
_CHEAP_TURNS, _CHEAP_STEPS = 100_000, STEPS / 10
_STEPS_A_RECORDED_TURN = 1000  # a little less than a turn costs on the virtual engine
_NO_BAND = "The band is left out, because it would take too long to work out."


class Verdict(BaseModel):
    word: Word | None = None
    sentence: str
    p_value: float | None = None
    # Each is a largest difference in shares: of an ideal run from the ideal mean, of that mean from
    # the ODE, and of this run from that mean. The names are keys of verdict.json.
    chance: float | None = None
    topology_gap: float | None = None
    run_gap: float | None = None
    ideal_replicates: int = 0
    times: list[float] = []
    mean: list[list[float]] = []
    low: list[list[float]] = []
    high: list[list[float]] = []

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        curves = self.mean, self.low, self.high
        widths = {len(row) for curve in curves for row in curve}
        if {*map(len, curves)} != {len(self.times)} or len(widths) > 1:
            raise ValueError("its series differ in size")
        return self

    @classmethod
    def stored_in(cls, folder: RunFolder) -> "Verdict | None":
        stored = folder.read_json(VERDICT)
        with folders.reading(folder / VERDICT):
            verdict = None if stored is None else cls.model_validate(stored)
            if verdict and any(len(row) != folder.manifest.options + 1 for row in verdict.mean):
                raise ValueError("it does not fit the run")
        return verdict

    @classmethod
    def of_the_ideal(cls) -> "Verdict":
        return cls(sentence="This run is itself the ideal model.")


def judge(
    plan: Plan,
    folder: RunFolder,
    reading: Reading,
    workers: int = 1,
    on_wait: Callable[[], None] = lambda: None,
) -> Verdict:
    manifest, health = folder.manifest, reading.health
    if health is None:
        return _judge_the_ideal(plan, manifest, reading, workers, on_wait)
    experiment = plan.experiment
    own_times = sample_times(experiment.horizon, max(experiment.rate, health.wake_rate))
    if plan.times[1] > 2 * own_times[1]:  # the run's samples could hide a defect between them
        plan = replace(plan, times=own_times)
        manifest = describe(plan, *mean_field(plan))
        reading = read_run(replace(folder, manifest=manifest))
    due = None
    if manifest.total_speed is not None:
        due = DueTurns(manifest.total_speed * experiment.rate * health.model_time)
    # Besides its budget, a long run's verdict may take about as long as the run did.
    budget = Budget("the band", STEPS + _STEPS_A_RECORDED_TURN * health.wakes)
    turns = (due.mean if due else health.wakes) / health.replicates
    asks = health.asks.sent / max(health.wakes, 1)
    ideal = IdealRuns(plan, turns, asks, budget, workers, on_wait)
    verdict = Verdict(sentence="The run stopped too early to compare its shares.")
    try:
        if due is None:
            due = due_turns(ideal, health)
        if reading.tally.samples > 1:
            verdict = _banded(ideal, manifest, reading)
    except InputError as error:
        verdict = Verdict(sentence=f"The ideal model cannot be run: {str(error).rstrip('.')}.")
    except OverBudget:
        verdict = Verdict(sentence=_NO_BAND)
    return _unless_distorted(_with_word(verdict, health, due), health)


def without_ideal(reading: Reading, reason: str) -> Verdict:
    verdict = Verdict(sentence=reason.rstrip(".") + ".")
    return _unless_distorted(verdict, reading.health) if reading.health else verdict


def _judge_the_ideal(
    plan: Plan, manifest: Manifest, reading: Reading, workers: int, on_wait: Callable[[], None]
) -> Verdict:
    verdict, tally = Verdict.of_the_ideal(), reading.tally
    if tally.samples < 2:
        return verdict
    too_large = Verdict(sentence=f"{verdict.sentence} {_NO_BAND}")
    if tally.turns > _CHEAP_TURNS:
        return too_large
    turns, asks = tally.turns / tally.replicates, tally.asks / max(tally.turns, 1)
    ideal = IdealRuns(plan, turns, asks, Budget("the band", _CHEAP_STEPS), workers, on_wait)
    try:
        banded = _banded(ideal, manifest, reading)
    except OverBudget:
        return too_large
    return banded.model_copy(update={"sentence": verdict.sentence, "p_value": None})


def _banded(ideal: IdealRuns, manifest: Manifest, reading: Reading) -> Verdict:
    """A verdict that holds only the band and the p-value of the shares, with no word yet."""
    plan, tally, health = ideal.plan, reading.tally, reading.health
    if health:
        longest, mean_wait = health.longest_replicate, 1 / health.wake_rate
        slack = min(health.turn_share, RATE_TOLERANCE)
    else:
        longest = np.where(plan.stops_on[tally.winners], tally.consensus_times, np.inf).max()
        mean_wait, slack = 1 / manifest.wake_rate, 0
    # Ideal runs that miss consensus could otherwise cost far more than this one did.
    window = max(4 * longest, 30 * mean_wait)
    shares = tally.mean_shares()[: max(2, int(np.searchsorted(plan.times, window, "right")))]
    band = draw_band(ideal, shares, tally.replicates, slack, mean_wait)
    # An explicit stop freezes shares that would have moved on, while the ODE knows of no stop.
    are_frozen = (plan.stops_on & np.logical_not(plan.at_consensus.lasts)).any()
    ode = None if manifest.ode is None or are_frozen else np.array(manifest.ode)[band.samples]
    return Verdict(
        sentence="",
        p_value=band.p_value,
        chance=band.chance,
        topology_gap=None if ode is None else float(abs(band.mean - ode).max()),
        run_gap=float(abs(shares[band.samples] - band.mean).max()),
        ideal_replicates=band.replicates,
        times=plan.times[band.samples].tolist(),
        mean=band.mean.round(7).tolist(),
        low=band.low.round(7).tolist(),
        high=band.high.round(7).tolist(),
    )


def _with_word(verdict: Verdict, health: Health, due: DueTurns | None) -> Verdict:
    """`verdict` has a band, or a sentence on why it has none. The other tests speak either way."""
    found = findings.in_totals(health, due)
    if verdict.p_value is not None:
        text = f"its shares leave the band, {verdict.run_gap:.3f} from the mean"
        found.insert(0, findings.Evidence(verdict.p_value / findings.SHARES_PART, text))
    causes = "; ".join(finding.text for finding in found if finding.p_value <= THRESHOLD)
    word: Word | None = None
    if causes:
        word = "inconsistent"
        sentence = f"This run is not what the ideal model does: {causes}. {verdict.sentence}"
    elif verdict.p_value is None or due is None:
        return verdict
    elif defect := findings.what_could_pass(health, due):
        sentence = f"This run is too small to tell: {defect} could pass. Add replicates."
    else:
        word, sentence = "consistent", "This run is what the ideal model does on the same graph."
    p_value = min(1, *(finding.p_value for finding in found))
    update = {"word": word, "sentence": sentence.strip(), "p_value": p_value}
    return verdict.model_copy(update=update)


def _unless_distorted(verdict: Verdict, health: Health) -> Verdict:
    if sentence := distortion(health):
        return verdict.model_copy(update={"word": "distorted", "sentence": sentence})
    return verdict
