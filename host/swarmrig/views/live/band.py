"""The band in which the ideal model's shares lie, which the page draws behind the run's own."""

from swarmrig.analysis.verdict.ideal_runs import IdealRuns
from swarmrig.analysis.verdict.verdict import Verdict
from swarmrig.engines.descriptor import ENGINES
from swarmrig.engines.planning import plan_run
from swarmrig.record.folder import RunFolder

Curves = dict[str, object]

_MOST_WAKES = 1e7  # This is for one replicate, and drawing a band takes hundreds of them.


def stored_band(folder: RunFolder) -> Curves | None:
    """The verdict's band, unless that is for a mean of replicates while the page shows one."""
    if folder.manifest.replicates > 1 and ENGINES[folder.manifest.engine].keeps_turns:
        return None
    verdict = Verdict.stored_in(folder)
    if verdict is None or not verdict.times:
        return None
    return verdict.model_dump(include={"times", "low", "high"})


def can_draw_band(folder: RunFolder) -> bool:
    """A user's rule gets no band, because drawing one would execute code from the folder."""
    manifest = folder.manifest
    is_small = manifest.graph.robots * manifest.rate * manifest.horizon <= _MOST_WAKES
    return manifest.built_in is not None and ENGINES[manifest.engine].keeps_turns and is_small


def drawn_band(folder: RunFolder) -> Curves:
    from swarmrig.analysis.verdict.band import draw_band  # numba is slow to import
    from swarmrig.engines.kernel.ideal import Ideal

    experiment = folder.trusted_experiment()
    assert experiment is not None
    plan = plan_run(experiment, folder.graph())
    # A band is drawn around a run, so one more ideal replicate stands in for it.
    [counts] = Ideal(plan, plan.times, "watch").replicates(1, 1, lambda series: series.counts[0])
    band = draw_band(IdealRuns(plan, plan.wakes), counts / plan.graph.robots)
    curves = {"times": plan.times[band.samples], "low": band.low, "high": band.high}
    return {name: values.tolist() for name, values in curves.items()}
