"""The trial on the kernel, in the very code that a run of the plan would call."""

import io
from contextlib import redirect_stdout
from typing import Any

import numpy as np

from swarmrig.analysis.check import trial
from swarmrig.analysis.check.runtimes import Trial, TrialResult
from swarmrig.engines.kernel.compiling import blaming_compiled, memory_records, scripted_turns
from swarmrig.engines.kernel.faithful.memory import unpack
from swarmrig.engines.kernel.preparing import make_model, sample_work
from swarmrig.engines.kernel.records import STATE, Model, Work
from swarmrig.errors import InputError
from swarmrig.experiment.plan import Plan
from swarmrig.model.contacts import Contacts
from swarmrig.model.graph import Graph
from swarmrig.model.rewards import Rewards
from swarmrig.support.arrays import Rows


def on_kernel(plan: Plan, setting: Trial) -> TrialResult:
    """Raises if the kernel cannot compile the rule."""
    rule, model = plan.rule, make_model(plan, plan.times)
    model, work = _trial_model(model), _trial_work(sample_work(plan, model), setting.opinion)
    heard = trial.neighbourhoods(rule.module, setting.opinion, rule.options, setting.turns)
    script = np.array(list(heard))
    opinions, states = np.zeros(setting.turns, int), np.zeros(setting.turns, STATE)
    memories = np.zeros((setting.turns, work.memory.shape[1]))
    with blaming_compiled(rule):
        play = scripted_turns(rule, model, work, trial.ROBOT, script, (opinions, memories, states))
    error = None
    try:
        with blaming_compiled(rule), redirect_stdout(io.StringIO()):
            play()
    except InputError as failure:
        error = str(failure)
    records = memories.view(memory_records(rule).dtype)[: work.progress[0], 0]
    records["opinion"] = opinions[: len(records)]
    calls = states[["counter", "asks", "regret"]].tolist()
    turns = zip(calls, _as_python(records), strict=False)
    return TrialResult([{"calls": list(asked), "me": me} for asked, me in turns], error)


def _as_python(records: Rows) -> list[dict[str, Any]]:
    columns = {}
    for name in records.dtype.names or ():
        column = records[name]
        if np.isnan(column).any():  # a whole number in a float field is packed into a NaN
            column = np.frompyfunc(unpack, 1, 1)(column.astype(object))
        columns[name] = column.tolist()
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _trial_model(model: Model) -> Model:
    options = range(1, model.options + 1)
    chances = [trial.chance_of(arm, model.options) for arm in options]
    qualities = [[option * quality for quality in trial.QUALITIES] for option in options]
    payouts = Rewards(model.options, chances, None, qualities, False).payouts()
    return model._replace(
        robots=trial.ROBOTS,
        rate=trial.RATE,
        contacts=Contacts.on(Graph(trial.ROBOTS, complete=True)),
        # With these gaps the regret is the sum of the arms pulled, which the trial compares.
        payouts=payouts._replace(gaps=np.arange(model.options + 1.0)),
        liars=model.liars._replace(lie_count=0),
    )


def _trial_work(work: Work, opinion: int) -> Work:
    work.states["counter"] = opinion
    first = work.first_memory[min(opinion, len(work.first_memory) - 1)]
    return work._replace(
        opinions=np.full(trial.ROBOTS + 1, opinion, work.opinions.dtype),
        memory=np.tile(first, (trial.ROBOTS, 1)),
    )
