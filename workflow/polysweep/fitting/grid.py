"""The fits of every (M, λ), and their scores. A score is computed when it is first asked for."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from polysweep import digits
from polysweep.arrays import Array
from polysweep.errors import InputError
from polysweep.fitting.choose import selection, validation
from polysweep.fitting.model.model import Labels, Model
from polysweep.fitting.model.nested import Nested, stable_form
from polysweep.fitting.noise.uncertainty import estimate, solve_for_statistics
from polysweep.fitting.solve.precise import Solution, solve_precisely
from polysweep.fitting.solve.problem import Problem
from polysweep.fitting.solve.sums import Sums
from polysweep.limits import MAX_DIGITS, SMALL_ROWS

if TYPE_CHECKING:
    import pandas as pd


class Grid:
    """Arrays are indexed [degree, lambda], in the order given. A cell with a `cause` holds NaN."""

    def __init__(
        self, problem: Problem, degrees: NDArray[np.intp], lambdas: Array, test: Sums | None = None
    ):
        self.problem, self.degrees, self.lambdas, self._test = problem, degrees, lambdas, test
        weights, self.coefficients, self.factors, risk = problem.solve(lambdas)
        self.weights = weights[degrees, :, : lambdas.size].transpose(0, 2, 1)
        self.solved = risk[degrees, : lambdas.size] < 0.5
        self._causes: dict[tuple[int, int], str] = {}
        self._precise: dict[tuple[int, int], Solution] = {}
        if not self.solved.all():
            for column in np.flatnonzero(~self.solved.all(axis=0)).tolist():
                self._solve_again(column)

    def _solve_again(self, column: int) -> None:
        """Give each cell of one λ that failed its error bound the right weights, or a cause."""
        lam, rows = float(self.lambdas[column]), np.flatnonzero(~self.solved[:, column])
        highest = self.problem.basis.size if lam else self.problem.highest_degree
        if wanted := [degree for degree in self.degrees[rows].tolist() if degree <= highest]:
            solution = solve_precisely(self.problem, lam, max(wanted))
            self._keep_factors(solution, column)
        for row, degree in zip(rows.tolist(), self.degrees[rows].tolist(), strict=True):
            self.weights[row, column] = np.nan
            if degree > highest:
                count = highest + 1 - self.problem.basis.origin
                self._causes[row, column] = (
                    f"{count} distinct {'nonzero ' * self.problem.basis.origin}x determine at most "
                    f"degree {highest}; lower the degree or give a λ above 0"
                )
            elif not solution.is_right(degree):
                limit = f"{MAX_DIGITS:,} digits" if solution.exact else f"{SMALL_ROWS:,} rows"
                self._causes[row, column] = (
                    f"9 digits of these weights need exact arithmetic, whose limit is {limit}; "
                    "lower the degree, or remove far outliers in x"
                )
            else:
                self._keep_weights(solution, row, column)

    def _keep_weights(self, solution: Solution, row: int, column: int) -> None:
        size = int(self.degrees[row]) + 1
        precise = solution.weights[size - 1, :size]
        weights = digits.floats(precise)
        with digits.precision(30):
            lost = abs(digits.decimals(weights) - precise)
            if (2 * lost > solution.allowed[size - 1, :size]).any():
                self._causes[row, column] = (
                    "a weight is too large or too small for float64; "
                    "give x in other units, or lower the degree"
                )
                return
        self.weights[row, column] = np.pad(weights, (0, self.problem.basis.size - size))
        self.solved[row, column] = True
        self._precise[row, column] = solution

    def _keep_factors(self, solution: Solution, column: int) -> None:
        size = len(solution.pivots)
        with digits.precision(40):
            for array, values in (
                (self.coefficients, solution.coefficients),
                (self.factors, solution.orthonormal()),
            ):
                high = digits.floats(values)
                array[:, :size, :size, column] = high, digits.floats(values - digits.decimals(high))
            self.factors[0, :size, -1, column] = digits.floats(
                solution.y * np.sqrt(solution.pivots)
            )

    def cells(self, padded: Array) -> Array:
        """From a kernel's [..., M, λ] to this grid's cells."""
        return np.where(self.solved, padded[..., self.degrees, : self.lambdas.size], np.nan)

    @property
    def causes(self) -> NDArray[np.object_]:
        """Why a cell has no weights, and what to do about it; empty for the others."""
        causes = np.full(self.solved.shape, "", dtype=object)
        for cell, cause in self._causes.items():
            causes[cell] = cause
        return causes

    def _mean_square(self, sums: Sums) -> Array:
        total, noise = self.cells(sums.squares(self.coefficients))
        doubtful = ~(noise <= 1e-9 * total) & self.solved
        if doubtful.any():
            if sums is self.problem.sums:
                fitted = self.degrees[:, None] + 1 - self.problem.basis.origin
                interpolates = (fitted == sums.rows.count) & (self.lambdas == 0) & self.solved
                total[interpolates], doubtful = 0.0, doubtful & ~interpolates
            if not (sums.rows.small and self.problem.rows.small):
                total[doubtful & ~(noise <= 1e-18 * sums.target_squares)] = np.nan
                return np.asarray(np.maximum(total, 0.0) / sums.mass)
            for column in np.flatnonzero(doubtful.any(axis=0)):
                degrees, lam = self.degrees[doubtful[:, column]].tolist(), self.lambdas[column]
                exact = solve_precisely(self.problem, lam, max(degrees), lambda _: False)
                total[doubtful[:, column], column] = [exact.squares(m, sums) for m in degrees]
        return np.asarray(total / sums.mass)

    @cached_property
    def train_rms(self) -> Array:
        """Equation 1.3. With `sigma`, the mean is weighted by 1/σ²."""
        return np.sqrt(self._mean_square(self.problem.sums))

    @cached_property
    def test_rms(self) -> Array:
        """Equation 1.3 on the test rows; NaN if there are none."""
        return np.sqrt(self._mean_square(self._test)) if self._test else self.train_rms * np.nan

    @cached_property
    def parameters(self) -> Array:
        """The effective number of parameters: the trace of the hat matrix."""
        shares, noise = self.problem.sums.squares(self.factors, targets=False)
        with np.errstate(invalid="ignore", over="ignore"):
            ridge = self.cells(np.cumsum(np.where(noise < 1e-9, shares, np.nan), axis=0))
        plain = self.degrees[:, None] + 1 - self.problem.basis.origin
        return np.where(self.solved & (self.lambdas == 0), plain, ridge)

    @cached_property
    def loo(self) -> Array:
        """The leave-one-out mean squared error; NaN where a leverage is within 1e-8 of 1."""
        return validation.leave_one_out_scores(self)

    @cached_property
    def gcv(self) -> Array:
        """Generalised cross-validation: leave-one-out with every leverage at its mean."""
        free = 1 - self.parameters / self.problem.rows.count
        return np.square(self.train_rms / np.where(free > 1e-8, free, np.nan))

    @cached_property
    def _deviance(self) -> Array:
        return 2 * self.problem.rows.count * digits.ln(self.train_rms)

    @property
    def aic(self) -> Array:
        """N ln(mean squared error) + 2 `parameters`."""
        return self._deviance + 2 * self.parameters

    @property
    def bic(self) -> Array:
        """N ln(mean squared error) + ln(N) `parameters`."""
        return self._deviance + digits.ln(self.problem.rows.count) * self.parameters

    def locate(self, degree: int, lam: float) -> tuple[int, int]:
        """The cell of a degree and a λ. The λ may be off by rounding."""
        rows, column = np.flatnonzero(self.degrees == degree), np.abs(self.lambdas - lam).argmin()
        if not rows.size:
            raise InputError(
                f"degree {degree} is not in this grid, which has {self.degrees.tolist()}."
            )
        if not abs(self.lambdas[column] - lam) <= 1e-12 * lam:
            raise InputError(f"lam = {lam} is not in this grid; add it to lambdas, or call fit.")
        return int(rows[0]), int(column)

    def model(self, degree: int, lam: float = 0.0) -> Model:
        """The fit of one cell."""
        return self.model_at(*self.locate(degree, lam))

    def model_at(self, row: int, column: int, correlation: float = 0.0) -> Model:
        """`correlation` between neighbouring residuals widens the intervals."""
        problem, degree, lam = self.problem, int(self.degrees[row]), float(self.lambdas[column])
        if not self.solved[row, column]:
            raise InputError(
                f"Degree {degree} at λ = {lam:g} has no answer: {self._causes[row, column]}."
            )
        weights, precise = (
            self.weights[row, column, : degree + 1].copy(),
            self._precise.get((row, column)),
        )
        parts = self.coefficients[:, : degree + 1, : degree + 1, column].copy()

        def curve() -> Nested:
            # Where the last weights are true zeros, the fit is that of a lower degree.
            last = int(np.flatnonzero(weights).max(initial=0))
            with digits.precision(precise.digits if precise else 60):
                a = (
                    precise.coefficients[last]
                    if precise
                    else digits.decimals(parts[:, last]).sum(axis=0)
                )
                return stable_form(
                    problem.basis, a[: degree + 1], weights, problem.top_t, problem.survey.some_x
                )

        return Model(
            weights.copy(),
            lam,
            problem.objective,
            problem.survey.x,
            problem.rows.count,
            Labels(x_origin=problem.rows.x_origin),
            curve,
            lambda: estimate(solve_for_statistics(problem, lam, degree), correlation),
        )

    def choose(
        self, degree: int | None = None, lam: float | None = None, validation: str = "auto"
    ) -> selection.Choice:
        """The model that `select` returns, with the scores and reasons behind it."""
        return selection.choose(self, degree, lam, validation)

    def select(
        self, degree: int | None = None, lam: float | None = None, validation: str = "auto"
    ) -> Model:
        """The simplest model that predicts as well as any. Give `degree` or `lam` to pin it."""
        return self.choose(degree, lam, validation).model

    def columns(self) -> dict[str, np.ndarray]:
        """A flat array for each column of `to_frame`."""
        degree, lam = np.meshgrid(self.degrees, self.lambdas, indexing="ij")
        table: dict[str, np.ndarray] = {
            "degree": degree,
            "lambda": lam,
            "ln_lambda": digits.ln(self.lambdas) + 0 * degree,
        }
        scores = ("train_rms", "test_rms", "parameters", "loo", "gcv", "aic", "bic")
        table |= {name: getattr(self, name) for name in scores} | {"cause": self.causes}
        flat = {name: values.ravel() for name, values in table.items()}
        return flat | {"weights": self.weights.reshape(degree.size, -1)}

    def to_frame(self) -> "pd.DataFrame":
        """A row for each fit, with its scores and its weights, w0 first."""
        import pandas as pd

        columns = self.columns()
        return pd.DataFrame(columns | {"weights": list(columns["weights"])})
