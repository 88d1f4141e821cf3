"""Who held which opinion when, and the colour that stands for each opinion."""

import numpy as np

from swarmrig.engines.descriptor import ENGINES
from swarmrig.record.folder import RunFolder
from swarmrig.record.timeline import read_replicates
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
    if not ENGINES[folder.manifest.engine].keeps_turns:
        return None
    for timeline, pieces in read_replicates(folder, times, keeps="opinions"):
        for rows in pieces:
            timeline.add(rows)
        return timeline.opinions()
    return np.zeros((len(times), folder.manifest.graph.robots), np.uint8)
