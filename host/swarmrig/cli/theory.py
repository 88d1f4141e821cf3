"""The subcommands that say what the theory predicts, and check it."""

import json
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from swarmrig.cli.options import ExperimentFile, Json, Settings, Workers, overrides_of
from swarmrig.cli.terminal import print_table, progress_bar
from swarmrig.errors import InputError, naming

if TYPE_CHECKING:
    from swarmrig.experiment.plan import Plan
    from swarmrig.theory.statement import Statement

_SURE = "also search for how many robots, and how long, give the best option this surely"


def theory(
    file: ExperimentFile = None,
    settings: Settings = (),
    sure: Annotated[float | None, Option(metavar="CHANCE", help=_SURE)] = None,
    as_json: Json = False,
) -> None:
    """Say what the theory predicts for an experiment."""
    from swarmrig.theory import ideal_plan, predict_plan

    with naming(file):
        plan = ideal_plan(file, **overrides_of(settings))
    statements = predict_plan(plan)
    if sure is not None:
        statements["Sizing"] = _sizing(plan, sure)
    if as_json:
        print(json.dumps({name: asdict(statement) for name, statement in statements.items()}))
        return
    print(f"{plan.rule.name}, {plan.graph.robots:,} robots, seed {plan.seed}")
    for statement in statements.values():
        print(textwrap.fill(f"{statement.name}: {statement.text}", 100, subsequent_indent="    "))


def _sizing(plan: "Plan", sure: float) -> "Statement":
    from swarmrig.analysis.sizing import size_swarm
    from swarmrig.api import worker_count
    from swarmrig.theory import setting_of
    from swarmrig.theory.statement import Statement, undisturbed, unless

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


def reproduce(
    out: Annotated[Path, Option(metavar="FILE")] = Path("reproduction.html"),
    workers: Workers = None,
) -> int:
    """Check the sources' results, claim by claim, in one report."""
    from swarmrig.api import worker_count
    from swarmrig.reproduce.page import check_claims, render
    from swarmrig.support.files import refuse_unless_page

    refuse_unless_page(out)
    if not out.parent.is_dir():
        raise InputError(f"--out {out}: name a new file in a folder that exists.")
    claims = []
    for claim in check_claims(worker_count(workers)):
        claims.append(claim)
        print(f"{'holds' if claim.holds else 'FAILS'}  {claim.title}", flush=True)
        for row in claim.rows:
            if not row.holds:
                print(f"       {row.what}: predicted {row.predicted}, measured {row.measured}")
    out.write_text(render(claims), encoding="utf-8")
    print(f"Report: {out}")
    return int(not all(claim.holds for claim in claims))


def cascade(
    accuracy: Annotated[float, Option(metavar="Q")] = 0.7,
    agents: Annotated[int, Option(metavar="N")] = 50,
    view: Annotated[int | None, Option(metavar="V", help="see only the last V, not all")] = None,
    seed: Annotated[int, Option(metavar="S")] = 1,
    as_json: Json = False,
) -> None:
    """Simulate agents who act in turn on a signal and on what they see."""
    from swarmrig.theory.cascade import cascade

    result = cascade(accuracy, agents, view, seed=seed)
    if as_json:
        print(json.dumps(asdict(result)))
        return
    shown = sorted({n for n in (1, 2, 3, 5, 10, 30, 100, 300) if n < agents} | {agents})
    rows = [[n, f"{result.exact[n - 1]:.4f}", f"{result.simulated[n - 1]:.4f}"] for n in shown]
    print_table(["Agent", "Acts rightly", f"In {result.replicates:,} runs"], rows)
    if result.right_cascade is not None:
        chance = result.right_cascade
        print(f"A cascade always starts, and is the right one with chance {chance:.4f}.")
