"""The figures by which groups are listed, and compared with each other."""

import numpy as np

from polysweep.arrays import Array, Indices, Mask
from polysweep.fitting.groups.grouped import Grouped
from polysweep.fitting.groups.solving import NOT_FITTED
from polysweep.fitting.model.model import Model
from polysweep.fitting.solve.kernels.lanes import kernel
from polysweep.fitting.solve.rows import Piece, Rows
from polysweep.limits import MAX_DEGREE
from polysweep.scales import Scale

MOST_LEVELS = MAX_DEGREE + 1  # Distinct x are counted no further.
MOST_LINES = 5
_SUMS = 2  # A tally holds so many sums, and then maxima.


class Measures:
    """An entry for each group. But for `max_error`, they are in the units of the fitted t."""

    def __init__(self, rows: Indices, origin: bool):
        count, self.origin = rows.size, origin
        self.rows = rows.astype(np.int64)  # that are fitted
        self.degree = np.full(count, NOT_FITTED)
        self.levels = np.zeros(count, np.int64)  # distinct x
        self.set_aside = np.zeros(count, np.int64)
        self.farthest = np.zeros(count)  # of the rows set aside, in sd of a new reading
        self.residual_sd = np.full(count, np.nan)
        self.max_error = np.full(count, np.nan)
        # As residual_sd, but blind to the noise that was modelled, which differs among groups.
        self.scatter = np.full(count, np.nan)
        self.swing = np.full(count, np.nan)  # the range of the curve over the rows
        self.t_range = np.full((count, 2), np.nan)
        self.refusals: dict[int, str] = {}
        self.lines: dict[int, list[int]] = {}  # the first few that were set aside, of a file

    @property
    def dof(self) -> Indices:
        return np.asarray(self.rows - (self.degree + 1 - self.origin))

    def enter(self, group: int, model: Model, rows: Rows) -> None:
        """`rows` include those that the model set aside."""
        tallies, aside = [], model.set_aside
        for piece, start in rows.stretches(doing=""):
            if (here := aside[(aside >= start) & (aside < start + piece.x.size)] - start).size:
                x, t, _ = piece.take(here)
                with np.errstate(divide="ignore"):
                    far = np.abs(t - model.curve(x)) / model.new_reading_sd(x)
                self.farthest[group] = max(self.farthest[group], far.max())
                piece = piece.take(np.delete(np.arange(piece.x.size), here))
            if piece.x.size:
                tallies.append(_tally(piece, model.curve(piece.x), np.zeros(1, int), rows.t_scale))
        parts = np.concatenate(tallies, axis=1)
        tally = np.append(parts[:_SUMS].sum(axis=1), parts[_SUMS:].max(axis=1))
        self.rows[group], self.set_aside[group] = rows.count - aside.size, aside.size
        self.degree[group], self.residual_sd[group] = model.degree, model.residual_sd
        self.levels[group] = rows.distinct(MOST_LEVELS, skip_zero=False)
        self._enter_tally(group, tally)
        if model.set_aside_lines.size:
            self.lines[group] = model.set_aside_lines[:MOST_LINES].tolist()

    def enter_all(self, grouped: Grouped, done: Mask, fitted: Array, t_scale: Scale) -> None:
        """The `done` groups at once, from the curve at each row. Their degrees must be in place."""
        sizes = np.diff(grouped.starts)
        tally = _tally(grouped.rows, fitted, grouped.starts[:-1][sizes > 0], t_scale)
        self.rows[done] = sizes[done]
        self.levels[done] = _levels(grouped.rows.x, grouped.starts)[done]
        self._enter_tally(done, tally[:, done[sizes > 0]])

    def _enter_tally(self, groups: int | Mask, tally: Array) -> None:
        mass, squares, self.max_error[groups], top, below, curve_top, curve_below = tally
        rows = self.rows[groups]
        dof = rows - (self.degree[groups] + 1 - self.origin)
        self.scatter[groups] = np.sqrt(squares / mass * rows / np.where(dof > 0, dof, np.nan))
        self.swing[groups] = curve_top + curve_below
        self.t_range[groups, 0], self.t_range[groups, 1] = -below, top


def _tally(rows: Piece, fitted: Array, starts: Indices, t_scale: Scale) -> Array:
    """[figure, stretch of rows]"""
    with np.errstate(all="ignore"):
        errors = np.abs(t_scale.number(rows.t) - t_scale.number(fitted))
        summed = map(rows.standardised, (np.ones(fitted.size), rows.t - fitted))
        sums = [np.add.reduceat(np.square(column), starts) for column in summed]
    maxima = [np.maximum.reduceat(c, starts) for c in (errors, rows.t, -rows.t, fitted, -fitted)]
    return np.array(sums + maxima)


@kernel
def _levels(x: Array, starts: Indices) -> Indices:
    counts, seen = np.zeros(starts.size - 1, np.int64), np.empty(MOST_LEVELS)
    for group in range(counts.size):
        for row in range(starts[group], starts[group + 1]):
            new = counts[group] < MOST_LEVELS
            for level in range(counts[group] if new else 0):
                new &= seen[level] != x[row]
            if new:
                seen[counts[group]] = x[row]
                counts[group] += 1
    return counts
