"""Brings a stored run.json to the present format, in memory. The folder is never rewritten."""

from typing import Any

Fields = dict[str, Any]


def upgraded(fields: Fields) -> Fields:
    return _from_format_1(fields) if fields["format"] == 1 else fields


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
    return fields | {"format": 2, "at_consensus": at_consensus}
