"""An experiment as a file that runs again, and that takes overrides as the original did."""

from copy import deepcopy
from typing import Any

import tomli_w

from swarmrig.experiment.schema import Experiment

# Defaults that no other key bears on
_CONSTANT = ("rule.name", "topology.kind", "topology.n")


def experiment_text(settings: dict[str, Any], given: Experiment) -> str:
    """Derived defaults become comments. As keys, they would outlive what they were derived from."""
    settings, comments = deepcopy(settings), ""
    for table, key in _derived_keys(settings, given):
        value = " ".join(tomli_w.dumps({key: settings[table].pop(key)}).split())
        comments += f"# {table}.{value.replace('[ ', '[').replace(', ]', ']')}\n"
    text = tomli_w.dumps({key: value for key, value in settings.items() if value != {}})
    if comments:
        text += "\n# These defaults were used. Another run works them out again.\n" + comments
    return text


def _derived_keys(settings: dict[str, Any], given: Experiment) -> list[tuple[str, str]]:
    """The defaults that follow from other keys, such as `start.counts` from `topology.n`."""
    own = given.given()
    return [
        (table, key)
        for table, values in settings.items()
        if isinstance(values, dict)
        for key in values
        if key.lower() not in own.get(table, {}) and f"{table}.{key}" not in _CONSTANT
    ]
