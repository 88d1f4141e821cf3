"""Brings a stored run.json to the present format, in memory. The folder is never rewritten.

A step uses none of the present code, which may change while the old format cannot.
"""

from typing import Any

Fields = dict[str, Any]


def upgraded(fields: Fields) -> Fields:
    for number, upgrade in enumerate((_from_format_1, _from_format_2), 1):
        if fields["format"] == number:
            fields = upgrade(fields) | {"format": number + 1}
    return fields


def _from_format_1(fields: Fields) -> Fields:
    """Such runs treated every consensus alike, and keep the values that they gave then."""
    experiment, regrets = fields["experiment"], fields["consensus_regret"]
    wakes = experiment["rate"] * (fields["total_speed"] or 0)
    is_option = [opinion > 0 for opinion in range(len(regrets))]
    at_consensus = {
        "lasts": is_option,
        "regret_rate": [wakes * regret for regret in regrets],
        "stops": is_option if experiment["stop_at_consensus"] else [False] * len(regrets),
        "replaces_earlier": is_option,
    }
    return fields | {"at_consensus": at_consensus}


def _from_format_2(fields: Fields) -> Fields:
    """Readers took these facts from the experiment's keys."""
    experiment = fields["experiment"]
    arms, parameters = experiment["arms"], dict(experiment["rule"])
    name, _ = parameters.pop("name"), parameters.pop("file")
    rewards = {
        "options": len(fields["gaps"]) - 1,
        "chances": arms["p"],
        "actual_chances": arms["actual_p"],
        "qualities": [sorted(q) if isinstance(q, list) else [q] for q in arms["quality"] or []],
        "has_equilibrium": arms["estimates"] == "equilibrium",
    }
    return fields | {
        **{key: experiment[key] for key in ("engine", "seed", "replicates", "rate", "faults")},
        "is_periodic": experiment["clock"] == "periodic",
        "has_fixed_pace": experiment["pace"] != "auto",
        "built_in": name,
        "parameters": parameters,
        "rewards": rewards,
        "roles": fields["cast"],
    }
