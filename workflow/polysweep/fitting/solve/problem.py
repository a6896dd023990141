"""Rows and an objective: everything about a fit except M and λ."""

from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

import numpy as np

from polysweep.arrays import Array
from polysweep.digits import Decimals, precision
from polysweep.fitting.solve.basis import Basis, chebyshev_table
from polysweep.fitting.solve.kernels.solve import solve, to_powers
from polysweep.fitting.solve.objective import Objective
from polysweep.fitting.solve.rows import Rows, Survey
from polysweep.fitting.solve.sums import Sums


class Padded(NamedTuple):
    """What kernels/solve.py works in: every M up to the highest, and λ padded to whole lanes."""

    weights: Array
    coefficients: Array
    factors: Array
    checks: Array
    powers: Array


class Problem:
    """`survey` sets the scale of the tolerances and the penalty; a fold takes that of all rows."""

    def __init__(self, sums: Sums, objective: Objective, survey: Survey):
        self.sums, self.objective, self.survey = sums, objective, survey
        self.rows, self.basis = sums.rows, sums.basis
        self.top_x = max(-survey.x[0], survey.x[1]) or 1.0
        self.top_t = max(-survey.t[0], survey.t[1]) or 1.0
        self._scaled = objective.penalty == "scaled"
        count = self.rows.count
        # What multiplies λ, given that the sums weight each row by (unit/σ)².
        self.strength = sums.mass / count if self._scaled else self.basis.unit * self.basis.unit
        self.strength *= count if objective.loss == "mean" else 1
        self._matrices: dict[int, tuple[Decimals, Decimals]] = {}

    @property
    def known_sd(self) -> float | None:
        """That of a row whose weight in the sums is 1, if the rows' σ is more than relative."""
        return self.basis.unit if self.objective.weighted and not self.rows.law else None

    def without_rows(self) -> "Problem":
        """The same problem, to be solved later in any number of digits."""
        sums = self.sums.without_rows()
        return Problem(sums, self.objective, sums.rows.survey)

    def solve(self, lambdas: Array) -> Padded:
        """Every degree at every λ, in double-double."""
        size, origin, low, high = (
            self.basis.size,
            self.basis.origin,
            self.basis.low,
            self.basis.high,
        )
        powers = penalised = to_powers(size, low, high, origin, 1.0)
        if self._scaled and origin:
            penalised = to_powers(size, low, high, True, self.top_x)
        elif self._scaled:
            penalised = to_powers(size, -1.0, 1.0, False, 1.0)
        terms = (self.sums.system, powers, penalised, int(self._scaled), origin)
        return Padded(*solve(*terms, lambdas, self.strength, self.top_x, self.top_t), powers)

    def matrices(self, digits: int) -> tuple[Decimals, Decimals]:
        """C transposed and PᵀP, in so many digits."""
        if digits not in self._matrices:
            with precision(digits):
                size = self.basis.size
                powers = penalised = self.basis.to_powers()
                if self._scaled and self.basis.origin:
                    penalised = powers * Decimal(self.top_x) ** np.arange(size, dtype=object)
                elif self._scaled:
                    penalised = chebyshev_table(size)[:, 1:]
                self._matrices[digits] = powers, penalised.dot(penalised.T)
        return self._matrices[digits]

    @cached_property
    def highest_degree(self) -> int:
        """The highest degree that the rows alone determine, up to one past the basis."""
        shift = int(self.basis.origin)
        return self.rows.distinct(self.basis.size + 1, skip_zero=self.basis.origin) - 1 + shift


def pose(
    rows: Rows,
    highest_degree: int,
    *,
    through_origin: bool = False,
    penalty: str = "raw",
    loss: str = "sum",
) -> Problem:
    """Take the moments of `rows`, in one pass, for fits up to `highest_degree`."""
    survey, origin = rows.survey, bool(through_origin)
    objective = Objective(penalty, loss, origin, survey.sigma is not None)
    basis = Basis.spanning(survey.x, survey.sigma, highest_degree + 1, origin)
    return Problem(Sums(rows, basis), objective, survey)
