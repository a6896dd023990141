"""The fits of many groups: the weights at once, and a model or the table when it is asked for."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from polysweep.arrays import Indices
from polysweep.errors import InputError
from polysweep.fitting.choose.wishes import Wishes
from polysweep.fitting.groups import flags
from polysweep.fitting.groups.measures import Measures
from polysweep.fitting.groups.solving import NOT_FITTED, Plan, fitted_values, solve_groups
from polysweep.fitting.model.model import Model
from polysweep.fitting.preparation import Prepared
from polysweep.scales import Scale

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Method:
    """What the user asked for, and how one group is fitted alone."""

    wishes: Wishes
    alone: Callable[[int], tuple[Model, Prepared]]  # It sets aside by index among the fitted rows.
    t_scale: Scale


class GroupFits(Mapping[Any, Model]):
    """The model of each group that could be fitted, by its name.

    `names` has every group, in order of first appearance. `weights` is [group, power], with zeros
    above a group's entry in `degrees`. A group with no model has NaN there, and the degree -1.
    """

    def __init__(self, names: list[Any], sizes: Indices, method: Method, plan: Plan):
        self.names, self._sizes, self._method, self._plan = names, sizes, method, plan
        self._alone: dict[int, tuple[Model, Prepared]] = {}
        self._refusals: dict[int, str] = {}
        solved = solve_groups(plan, method.wishes.through_origin)
        self.degrees = plan.degrees.copy()
        for group in np.flatnonzero((self.degrees == NOT_FITTED) & (sizes > 0)).tolist():
            try:
                self._alone[group] = method.alone(group)
                self.degrees[group] = self._alone[group][0].degree
            except InputError as error:
                self._refusals[group] = str(error)
        flags.require_a_fit(names, self.degrees, self._refusals)
        self.weights = np.zeros((len(names), self.degrees.max() + 1))
        self.weights[:, : solved.shape[1]] = solved[:, : self.weights.shape[1]]
        for group, (model, _) in self._alone.items():
            self.weights[group, : model.degree + 1] = model.weights
        self.weights[self.degrees == NOT_FITTED] = np.nan

    def __len__(self) -> int:
        return int(np.count_nonzero(self.degrees != NOT_FITTED))

    def __iter__(self) -> Iterator[Any]:
        return (self.names[group] for group in np.flatnonzero(self.degrees != NOT_FITTED))

    def __repr__(self) -> str:
        return f"GroupFits({len(self.names):,} groups, {len(self):,} fitted)"

    def __getitem__(self, name: Any) -> Model:
        if name not in self._places:
            raise KeyError(f"There is no group {name!r}; the first are {self.names[:5]}.")
        group = self._places[name]
        if self.degrees[group] == NOT_FITTED:
            cause = self._refusals.get(group, "It has no data.")
            raise KeyError(f"The group {name!r} has no model. {cause}")
        model, prepared = self._fitted_alone(group)
        return replace(model, set_aside=prepared.raw_indices(model.set_aside))

    def to_frame(self) -> "pd.DataFrame":
        """A row for each group, as in tables/groups."""
        import pandas as pd

        return pd.DataFrame(self._table).astype({"degree": "Int64"})

    def summary(self) -> str:
        """How many groups pass, and which are flagged."""
        return flags.verdict(self._table)

    def _fitted_alone(self, group: int) -> tuple[Model, Prepared]:
        return self._alone.get(group) or self._method.alone(group)

    @cached_property
    def _places(self) -> dict[Any, int]:
        """A number is also found by its text, which is how a file has it."""
        by_text = {str(name): group for group, name in enumerate(self.names)}
        return by_text | {name: group for group, name in enumerate(self.names)}

    @cached_property
    def _table(self) -> flags.Table:
        method, wishes = self._method, self._method.wishes
        lot = Measures(self._sizes, wishes.through_origin)
        lot.degree[:], lot.refusals = self.degrees, self._refusals
        fitted, lot.residual_sd = fitted_values(self._plan, wishes.through_origin)
        if (done := ~np.isnan(lot.residual_sd)).any():
            lot.enter_all(self._plan.grouped, done, fitted, method.t_scale)
        for group in np.flatnonzero(~done & (self.degrees != NOT_FITTED)).tolist():
            model, prepared = self._fitted_alone(group)
            lot.enter(group, model, prepared.rows)
        return flags.table_of(self.names, self.weights, lot, wishes.max_error, wishes.degree)
