"""All that defines a sweep: the experiment that its cells share, and what varies."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from swarmrig.experiment.loading import combine, flatten, load_experiment, load_settings
from swarmrig.experiment.schema import Experiment
from swarmrig.sweep.axes import Axis, make_axes


@dataclass(frozen=True)
class Grid:
    settings: dict[str, Any]
    # Keys of `settings` that came from overrides. They hold in every cell, whereas a cell with
    # another rule or kind of topology drops the keys that the file gave for its own.
    fixed: list[str] = field(default_factory=list)
    axes: list[Axis] = field(default_factory=list)

    def changed(self, overrides: Mapping[str, Any], vary: Mapping[str, Iterable[Any]]) -> "Grid":
        overrides = combine(overrides.items())
        axes = make_axes(vary, overrides, self.axes)
        settings = load_settings(self.settings, overrides)
        varied = {key for axis in axes for key in axis.changed_keys}
        # A cell drops keys only from a table that varies, so only overrides of such a table need
        # to be fixed. The others become ordinary settings, which a later sweep of this folder may
        # drop, as when it varies rule.name.
        tables = {key.partition(".")[0] for key in varied}
        fixed = {*self.fixed, *flatten(overrides)} - varied
        return Grid(settings, sorted(key for key in fixed if key.partition(".")[0] in tables), axes)

    def experiment(self, steps: Iterable[Mapping[str, Any]]) -> Experiment:
        """Of the cell that has these changes, one from each axis."""
        changes = [pair for step in steps for pair in step.items()]
        return load_experiment(self.settings, combine([*self._fixed_values, *changes]))

    @cached_property
    def _fixed_values(self) -> list[tuple[str, Any]]:
        return [(key, value) for key, value in flatten(self.settings).items() if key in self.fixed]
