import json
import textwrap
from argparse import Namespace
from dataclasses import asdict

from swarmrig.api import worker_count
from swarmrig.cli.terminal import progress_bar
from swarmrig.errors import naming
from swarmrig.experiment.loading import parse_settings
from swarmrig.experiment.plan import Plan
from swarmrig.theory import ideal_plan, predict_plan, setting_of
from swarmrig.theory.statement import Statement, undisturbed, unless


def main(options: Namespace) -> int:
    with naming(options.file):
        plan = ideal_plan(options.file, **parse_settings(options.set))
    statements = predict_plan(plan)
    if options.sure is not None:
        statements["Sizing"] = _sizing(plan, options.sure)
    if options.json:
        print(json.dumps({name: asdict(statement) for name, statement in statements.items()}))
        return 0
    print(f"{plan.rule.name}, {plan.graph.robots:,} robots, seed {plan.seed}")
    for statement in statements.values():
        print(textwrap.fill(f"{statement.name}: {statement.text}", 100, subsequent_indent="    "))
    return 0


def _sizing(plan: Plan, sure: float) -> Statement:
    from swarmrig.analysis.sizing import size_swarm  # numba is slow to import

    if refusal := unless("Sizing", undisturbed(setting_of(plan).experiment)):
        return refusal
    with progress_bar() as supervisor:
        found = size_swarm(
            plan, sure, worker_count(None), lambda n: supervisor.show(f"trying {n:,} robots")
        )
    low, high = found.chance_interval
    text = f"{found.robots:,} robots agree on option {' or '.join(map(str, found.options))} "
    text += f"with chance {low:.4g} to {high:.4g}"
    if found.time is None or found.time_interval is None:
        text += f", which is not surely {sure:g}. No larger swarm was tried."
    else:
        early, late = found.time_interval
        text += f", and with chance {sure:g} by t = {found.time:.3g} ({early:.3g} to {late:.3g})."
    if found.robots_interval:
        fewest, most = found.robots_interval
        span = f"is {most:,}" if fewest == most else f"lies between {fewest:,} and {most:,}"
        text += f" The fewest that would do {span}."
    if found.graphs > 1:
        text += f" The chance is over random graphs of this kind ({found.graphs:,} were drawn)."
    if found.lucky_robots:
        text += f" The one that seed {plan.seed} draws for {found.lucky_robots:,} robots may do."
    return Statement("Sizing", text + " Intervals are 95%.", asdict(found))
