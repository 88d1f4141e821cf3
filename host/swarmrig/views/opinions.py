"""Who held which opinion when, and the colour that stands for each opinion."""

import numpy as np

from swarmrig.engines.descriptor import ENGINES
from swarmrig.record.checking import checked_rows
from swarmrig.record.folder import RunFolder
from swarmrig.record.rows import first_samples
from swarmrig.support.arrays import Floats, Opinions

# Okabe and Ito's colours, which colour-blind readers can tell apart
UNDECIDED = "#7f7f7f"
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
OTHER = "#222222"


def opinion_colours(shares: Floats) -> dict[int, str]:
    """For the options that were most held, and for the undecided if there were any."""
    largest = np.argsort(-shares[:, 1:].max(axis=0), kind="stable")[: len(COLOURS)] + 1
    colours = dict(zip(sorted(largest.tolist()), COLOURS, strict=False))
    return colours | ({0: UNDECIDED} if shares[:, 0].any() else {})


def opinion_label(opinion: int, chances: list[float] | None) -> str:
    if not opinion:
        return "undecided"
    return f"arm {opinion} (p = {chances[opinion - 1]:g})" if chances else f"option {opinion}"


def opinions_at(folder: RunFolder, times: Floats) -> Opinions | None:
    """[time, robot] in the first replicate. The kernel records no single robots."""
    if not ENGINES[folder.manifest.experiment.engine].keeps_turns:
        return None
    held = np.full((len(times), folder.manifest.graph.robots), -1, np.int16)
    held[0], first = 0, None
    for rows in checked_rows(folder):
        first = rows["replicate"][0] if first is None else first
        changes = rows[(rows["before"] != rows["opinion"]) & (rows["replicate"] == first)]
        changes = changes[first_samples(times, changes) < len(times)]
        held[first_samples(times, changes), changes["robot"]] = changes["opinion"]
        if rows["replicate"][-1] != first:
            break
    for now in range(1, len(times)):
        np.copyto(held[now], held[now - 1], where=held[now] < 0)
    return held.astype(np.uint8)
