"""Exact values, from the ODE at tolerance 1e-12 and from linear algebra on the whole Markov chain.

Each comparison allows four standard errors, so a correct engine fails it once in 16,000 seeds.
"""

from math import sqrt
from typing import NamedTuple

LIMIT = 4


class Case(NamedTuple):
    settings: dict
    chance: float  # of consensus on option 1
    mean_time: float
    sd_time: float


FIGURE_1_TIMES = [2, 4, 6, 8, 10, 15]
FIGURE_1_ODE = [
    [0.66462916, 0.25125565, 0.08411518],
    [0.28199605, 0.60304684, 0.11495711],
    [0.08124111, 0.83805026, 0.08070864],
    [0.01953267, 0.93762429, 0.04284304],
    [0.00441339, 0.97505043, 0.02053618],
    [0.00010054, 0.99700112, 0.00289834],
]
FIGURE_1_MEAN = [
    [0.66534517, 0.25047731, 0.08417752],
    [0.28488879, 0.59874313, 0.11636807],
    [0.08323148, 0.83330334, 0.08346518],
    [0.02019674, 0.9346738, 0.04512947],
    [0.00458422, 0.97348781, 0.02192797],
    [0.0001048, 0.99672295, 0.00317226],
]
FIGURE_1_SD = [
    [0.05090169, 0.0516818, 0.02673218],
    [0.0529645, 0.07158815, 0.04065681],
    [0.02716851, 0.05343433, 0.03948789],
    [0.01142354, 0.0333382, 0.02926173],
    [0.00498706, 0.02080312, 0.01973732],
    [0.00072488, 0.00711948, 0.00707606],
]
FIGURE_1 = Case({}, 1.0, 13.74620593, 3.10873688)

BEST_OPTION = {
    "star, hub on the worse arm": Case(
        {
            "rule": {"name": "best-option", "mu": 0.2},
            "arms": {"p": [0.8, 0.4]},
            "topology": {"kind": "star", "n": 8},
            "start": {"states": [2, 1, 1, 1, 2, 2, 2, 2]},
        },
        0.45979216,
        4.35681138,
        2.80431329,
    ),
    "ring, one robot on the best arm": Case(
        {
            "rule": {"name": "best-option", "mu": 0.2},
            "arms": {"p": [0.8, 0.4]},
            "topology": {"kind": "ring", "n": 8},
            "start": {"states": [1, 2, 2, 2, 2, 2, 2, 2]},
        },
        0.50196078,
        7.53921569,
        7.70064808,
    ),
    "path, three arms": Case(
        {
            "rule": {"name": "best-option", "mu": 0.5},
            "arms": {"p": [0.6, 0.5, 0.2]},
            "topology": {"edges": [[0, 1], [1, 2], [2, 3], [3, 4]]},
            "start": {"states": [0, 0, 0, 0, 0]},
        },
        0.5920502,
        10.51109507,
        6.63072295,
    ),
    "five undecided robots": Case(
        {
            "rule": {"name": "best-option", "mu": 0.2},
            "arms": {"p": [0.8, 0.4]},
            "topology": {"n": 5},
            "start": {"counts": [5, 0, 0]},
        },
        0.82587464,
        6.74156557,
        3.44057001,
    ),
}


def errors(summary, case):
    """How many standard errors the consensus chance, and the mean time, lie from the truth."""
    count = summary["replicates"]
    chance_error = sqrt(case.chance * (1 - case.chance) / count) or 1 / count
    return (
        abs(summary["consensus"][1] - case.chance) / chance_error,
        abs(summary["mean_consensus_time"] - case.mean_time) / (case.sd_time / sqrt(count)),
    )


OTHER_RULES = {
    "voter, star": Case(
        {
            "rule": {"name": "voter"},
            "arms": {"count": 2},
            "topology": {"kind": "star", "n": 6},
            "start": {"states": [1, 1, 2, 2, 2, 2]},
        },
        0.6,
        2.08333333,
        1.46328524,
    ),
    "polling (2, 2)": Case(
        {
            "rule": {"name": "polling", "m": 2, "k": 2},
            "arms": {"count": 2},
            "topology": {"n": 100},
            "start": {"counts": [0, 40, 60]},
        },
        0.02193765,
        7.11662932,
        2.02290219,
    ),
    "polling (3, 2)": Case(
        {
            "rule": {"name": "polling", "m": 3, "k": 2},
            "arms": {"count": 2},
            "topology": {"n": 100},
            "start": {"counts": [0, 40, 60]},
        },
        0.07697882,
        7.26997393,
        2.38131564,
    ),
    "weighted voter, ring": Case(
        {
            "rule": {"name": "weighted-voter"},
            "arms": {"quality": [2.0, 1.0]},
            "topology": {"kind": "ring", "n": 8},
            "start": {"states": [1, 1, 2, 2, 2, 2, 2, 2]},
        },
        0.75294118,
        8.04705882,
        5.88865545,
    ),
    "weighted voter, star": Case(
        {
            "rule": {"name": "weighted-voter"},
            "arms": {"quality": [2.0, 1.0]},
            "topology": {"kind": "star", "n": 8},
            "start": {"states": [2, 1, 1, 2, 2, 2, 2, 2]},
        },
        0.33347563,
        3.09372011,
        2.25350444,
    ),
}
CASES = BEST_OPTION | OTHER_RULES
