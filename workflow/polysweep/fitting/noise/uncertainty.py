"""Standard errors and bands of one fit, and the book's Bayesian treatment of it.

The covariance of the weights is s² (A + λ PᵀP)⁻¹. At λ = 0 that is the classical result. For ridge
it is the posterior covariance of equation 1.72, which allows for the bias of the penalty.
"""

from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from polysweep.arrays import Array, as_numbers
from polysweep.digits import floats, mp, precision
from polysweep.fitting.model.model import Model, Uncertainty
from polysweep.fitting.model.nested import Nested, from_basis, leja
from polysweep.fitting.solve.precise import Solution, solve_precisely
from polysweep.fitting.solve.problem import Problem

_NAN = Decimal("NaN")


def solve_for_statistics(problem: Problem, lam: float, degree: int) -> Solution:
    """A solution whose inverse matrix and residual sum of squares are right to 14 digits."""

    def content(solution: Solution) -> bool:
        noise, total = solution.reach[degree] ** 2, solution.squares(degree, problem.sums)
        return bool(solution.condition[degree] * 10**14 < 1 and noise * 10**14 <= total)

    with precision(80):
        return solve_precisely(problem, lam, degree, content)


def estimate(
    solution: Solution, correlation: float = 0.0, noise_sd: float | None = None
) -> Uncertainty:
    """`correlation` is that of neighbouring residuals; `noise_sd` is given if it is known."""
    problem, degree = solution.problem, len(solution.pivots) - 1
    basis, sums, rows, shift = (
        problem.basis,
        problem.sums,
        problem.rows.count,
        int(problem.basis.origin),
    )
    with precision(solution.digits):
        system = sums.matrix(solution.exact, solution.digits)
        q, unit, mass = solution.orthonormal(), Decimal(basis.unit), Decimal(sums.mass)
        q[:shift] = 0
        fitted = Decimal(degree + 1 - shift)
        if solution.lam:  # the trace of the hat matrix
            fitted = (q.dot(system[: degree + 1, : degree + 1]) * q).sum()
        squares, dof = solution.squares(degree, sums), rows - fitted
        variance = squares / dof if dof > 1e-9 else _NAN
        total = system[-1, -1] - (0 if shift else system[-1, 0] ** 2 / system[0, 0])
        if problem.survey.t[0] == problem.survey.t[1] and not shift:
            total = 0

        # Correlated rows are worth fewer independent ones, and understate the noise.
        rho = Decimal(correlation)
        worth = min(Decimal(rows), max(rows * (1 - rho) / (1 + rho), fitted + 4))
        noise, noise_dof = variance * dof / rows * worth / (worth - fitted), worth - fitted
        if noise_sd is not None:
            noise, noise_dof = Decimal(noise_sd) ** 2, Decimal("Infinity")
        elif problem.objective.weighted:
            noise, noise_dof = unit * unit, Decimal("Infinity")
        spread = (noise * rows / worth).sqrt()

        in_powers = solution.orthogonal_powers * (spread / np.sqrt(solution.pivots))[:, None]
        covariance = in_powers.T.dot(in_powers)
        centres = leja(problem.survey.some_x, degree, basis.origin)
        band = floats(from_basis(basis, q * spread, centres)).tolist()
        return Uncertainty(
            standard_errors=floats(np.sqrt(covariance.diagonal())),
            covariance=floats(covariance),
            residual_sd=float((variance * rows / mass).sqrt()),
            r_squared=float(1 - squares / total if total > 0 else _NAN),
            chi2_per_dof=float(variance / (unit * unit) if problem.objective.weighted else _NAN),
            correlation=correlation,
            noise_sd=float((noise * rows / mass).sqrt()),
            dof=max(0.0, float(noise_dof)),
            band=tuple(Nested(tuple(centres[:k]), tuple(c[: k + 1])) for k, c in enumerate(band)),
        )


class Posterior(NamedTuple):
    """The Bayesian fit of section 1.2.6, with prior precision α and noise precision β."""

    model: Model
    log_evidence: float

    def predictive(self, x: ArrayLike) -> tuple[Array, Array]:
        """The mean m(x) and the standard deviation s(x) of equations 1.69 to 1.72."""
        return self.model.predict(x), self.model.new_reading_sd(as_numbers("x", x))


def posterior_of(problem: Problem, model: Model, beta: float) -> Posterior:
    """`model` is the ridge fit at λ = α/β, whose weights are the posterior mean."""
    solution = solve_for_statistics(problem, model.lam, model.degree)
    uncertainty = partial(estimate, solution, noise_sd=float(1 / mp().sqrt(beta)))
    with precision(solution.digits):
        # Equation 3.86. Its A is β K in powers of x, and its E(m) is β/2 times the least objective.
        leading = solution.orthogonal_powers.diagonal()
        log_determinant = (solution.pivots / (leading * leading) / solution.lam).prod().ln()
        targets = problem.sums.matrix(solution.exact, solution.digits)[-1, -1]
        least = targets - (solution.y * solution.y).dot(solution.pivots)
        log_noise = (Decimal(beta) / Decimal(str(2 * mp().pi))).ln()
        evidence = (problem.rows.count * log_noise - Decimal(beta) * least - log_determinant) / 2
    return Posterior(replace(model, _uncertainty=uncertainty), float(evidence))
