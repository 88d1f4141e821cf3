"""How many turns a rule that sets its own waits should have taken, learnt from ideal runs.

Such a rule's pace can depend on the opinions that robots hold, and on when the run stops. So the
ideal runs' turns are regressed on the time spent in each opinion, and that fit judges the run.
"""

import numpy as np
from scipy.optimize import nnls

from swarmrig.analysis.health import Health
from swarmrig.analysis.verdict.evidence import DueTurns
from swarmrig.analysis.verdict.ideal_runs import QUICK_STEPS, IdealRuns
from swarmrig.record.tally import Series
from swarmrig.support.arrays import Flags, Floats

_FEWEST_RUNS, _MOST_RUNS = 100, 800
_USUAL_EXTREME = 3  # standard deviations, among a few hundred runs


def due_turns(ideal: IdealRuns, health: Health) -> DueTurns:
    if not health.longest_replicate:
        return DueTurns(0)
    steps = np.concatenate([np.geomspace(1e-6, 1, 60), np.linspace(0, 1, 101)])
    times = np.unique(steps) * health.longest_replicate
    count = int(np.clip(QUICK_STEPS / ideal.steps(times), _FEWEST_RUNS, _MOST_RUNS))
    rows = []

    def take(series: Series) -> None:
        assert series.turns_taken is not None
        held = _time_held(series, times, ideal.plan.stops_on)
        rows.append(np.column_stack([series.turns_taken, np.ones(len(held)), held / times[-1]]))

    ideal.play(count, times, "waits", take)
    # Half of the runs give the fit, and the other half show how far a sound run strays from it.
    fitted, tried = np.array_split(np.concatenate(rows), 2)
    rates, _ = nnls(fitted[:, 1:], fitted[:, 0])
    predicted = tried[:, 1:] @ rates
    squares = (tried[:, 0] - predicted) ** 2 / np.maximum(predicted, 1)
    dispersion = max(1, squares.mean(), squares.max() / _USUAL_EXTREME**2)
    return DueTurns(
        mean=float(rates @ [health.replicates, *(health.time_held / times[-1])]),
        # The error of the fit is the same in every replicate, so it does not average out.
        dispersion=float(dispersion) * (1 + health.replicates / len(fitted)),
        at_once=health.replicates * ideal.plan.graph.robots,
    )


def _time_held(series: Series, times: Floats, stops_on: Flags) -> Floats:
    """[replicate, opinion]: model seconds, added over robots, until the replicate stopped."""
    ends = np.where(stops_on[series.winners], series.consensus_times, times[-1])
    lengths = np.diff(np.minimum(times, ends[:, None]))
    counts = (series.counts[:, :-1] + series.counts[:, 1:]) / 2
    return np.asarray(np.einsum("rt,rto->ro", lengths, counts))
