"""Is this run what the ideal model would do on the same graph? docs/verdict.md has the method."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, model_validator

from swarmrig.analysis.evidence import RATE_TOLERANCE, reward_ps, turn_rate_p
from swarmrig.analysis.health import Health
from swarmrig.analysis.reading import Reading, read_run
from swarmrig.errors import InputError, some_of
from swarmrig.experiment.plan import Plan
from swarmrig.experiment.times import sample_times
from swarmrig.record import folder as folders
from swarmrig.record.folder import VERDICT, RunFolder
from swarmrig.record.manifest import Manifest, describe
from swarmrig.theory.mean_field import mean_field

Word = Literal["consistent", "inconsistent", "distorted"]

THRESHOLD = 0.01
_MOST_TIMEOUTS = 0.01
_WAITING_MARGIN = 1.1  # the wakes that fall in a wait are random in number
_CHEAP_TURNS = 100_000  # a kernel run this small gets a band, though it needs no verdict


class Verdict(BaseModel):
    word: Word | None = None
    sentence: str
    p_value: float | None = None
    # The three answers, each a largest difference in shares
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
        verdict = Verdict.of_the_ideal()
        if reading.tally.turns > _CHEAP_TURNS or reading.tally.samples < 2:
            return verdict
        return _with_band(verdict, plan, manifest, reading, workers, on_wait).model_copy(
            update={"p_value": None}
        )
    own_times = sample_times(plan.experiment.horizon, plan.experiment.rate)
    if plan.times[1] > 2 * own_times[1]:  # the user's samples could hide a fault between them
        plan = replace(plan, times=own_times)
        manifest = describe(plan, *mean_field(plan))
        reading = read_run(replace(folder, manifest=manifest))
    if reading.tally.samples < 2:
        return without_ideal(manifest, reading, "The run stopped too early to tell")
    try:
        verdict = _with_band(Verdict(sentence=""), plan, manifest, reading, workers, on_wait)
    except InputError as error:
        return without_ideal(manifest, reading, f"The ideal model cannot be run: {error}")
    expected = _expected_turns(manifest, health)
    findings = _findings(manifest, health, verdict, expected)
    p_value = min(1, *(p for p, _ in findings))
    causes = "; ".join(text for p, text in findings if p <= THRESHOLD)
    word: Word | None
    if causes:
        word, sentence = "inconsistent", f"This run is not what the ideal model does: {causes}."
    elif 4 * turn_rate_p(expected / 2, expected) > THRESHOLD:
        word = None
        sentence = "This run is too small to tell: robots at half speed could pass. Add replicates."
    else:
        word, sentence = "consistent", "This run is what the ideal model does on the same graph."
    judged = verdict.model_copy(update={"word": word, "sentence": sentence, "p_value": p_value})
    return _unless_distorted(judged, manifest, health)


def without_ideal(manifest: Manifest, reading: Reading, reason: str) -> Verdict:
    verdict = Verdict(sentence=reason.rstrip(".") + ".")
    return _unless_distorted(verdict, manifest, reading.health) if reading.health else verdict


def _with_band(
    verdict: Verdict,
    plan: Plan,
    manifest: Manifest,
    reading: Reading,
    workers: int,
    on_wait: Callable[[], None],
) -> Verdict:
    from swarmrig.analysis.band import draw_band  # numba is slow to import, and seldom needed

    tally, health = reading.tally, reading.health
    # Ideal runs that miss consensus could otherwise cost far more than this one did.
    last = np.nan_to_num(tally.consensus_times, nan=np.inf).max()
    window = max(4 * last, 30 / plan.experiment.rate) if plan.stops_on.any() else np.inf
    shares = tally.mean_shares()[: max(2, int(np.searchsorted(plan.times, window, "right")))]
    turns = _expected_turns(manifest, health) if health else tally.turns
    slack = min(_turn_share(manifest, health), RATE_TOLERANCE) if health else 0
    band = draw_band(plan, shares, tally.replicates, turns, slack, workers, on_wait)
    ode = None if manifest.ode is None else np.array(manifest.ode)[band.samples]
    answers = {
        "p_value": band.p_value,
        "chance": band.chance,
        "topology_gap": None if ode is None else float(abs(band.mean - ode).max()),
        "run_gap": float(abs(shares[band.samples] - band.mean).max()),
        "ideal_replicates": band.replicates,
        "times": plan.times[band.samples].tolist(),
    }
    curves = {name: getattr(band, name).round(7).tolist() for name in ("mean", "low", "high")}
    return verdict.model_copy(update=answers | curves)


def _findings(
    manifest: Manifest, health: Health, banded: Verdict, expected: float
) -> list[tuple[float, str]]:
    """Each test's p-value over its part of the error rate (1/2, 1/4, 1/4), and what it saw."""
    assert banded.p_value is not None
    turns = health.turns - health.late_turns
    findings = [
        (2 * banded.p_value, f"its shares leave the band, {banded.run_gap:.3f} from the mean"),
        (
            4 * turn_rate_p(turns, expected),
            f"robots completed {turns / max(expected, 1):.0%} of the turns that their rate implies",
        ),
    ]
    if chances := manifest.experiment.arms.p:
        rewards, pulls = health.rewards[1:], health.pulls[1:]
        p_values = reward_ps(rewards, pulls, np.array(chances))
        arm = int(p_values.argmin())
        paid = rewards[arm] / max(pulls[arm], 1)
        text = f"arm {arm + 1} paid {paid:.2f} where {chances[arm]:g} was declared"
        findings.append((4 * len(chances) * float(p_values[arm]), text))
    return findings


def _unless_distorted(verdict: Verdict, manifest: Manifest, health: Health) -> Verdict:
    """Only a real transport can distort. On the virtual one, trouble is what the user asked for."""
    if manifest.experiment.engine != "mqtt":
        return verdict
    wakes = max(health.turns + health.missed + health.timeouts, 1)
    share = _turn_share(manifest, health)
    # Waiting in vain for a robot that the experiment has crashed is no fault of the transport.
    timeouts = health.timeouts - health.planned_timeouts
    missed = health.missed - _WAITING_MARGIN * health.planned_waiting * manifest.experiment.rate
    # The few lost wakes of a very short run are chance.
    lost_many = missed > RATE_TOLERANCE * wakes + 3 * (RATE_TOLERANCE * wakes) ** 0.5
    stalled = health.stalled_turns
    troubles = {
        f"a turn took {share:.0%} of the time between wakes": share > RATE_TOLERANCE,
        f"{stalled:,} turns stalled": stalled > 2 * _MOST_TIMEOUTS * wakes,
        f"{missed / wakes:.0%} of wakes were missed": lost_many,
        f"{timeouts:,} turns timed out": timeouts > _MOST_TIMEOUTS * wakes,
        f"{health.log_gaps:,} reports were lost": health.log_gaps > 0,
        f"no last report came from robot {some_of(health.vanished)}": bool(health.vanished),
    }
    causes = "; ".join(text for text, is_true in troubles.items() if is_true)
    if not causes:
        return verdict
    advice = "" if manifest.experiment.pace == "auto" else ' Lower the pace, or use "auto".'
    sentence = f"The transport could not keep time: {causes}.{advice}"
    return verdict.model_copy(update={"word": "distorted", "sentence": sentence})


def _expected_turns(manifest: Manifest, health: Health) -> float:
    if manifest.total_speed is None:  # the rule sets its own waits, so only the shares can tell
        return health.turns - health.late_turns
    return manifest.total_speed * manifest.experiment.rate * health.model_time


def _turn_share(manifest: Manifest, health: Health) -> float:
    return health.mean_turn * manifest.experiment.rate
