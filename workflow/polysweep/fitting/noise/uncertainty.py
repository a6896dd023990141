"""The statistics of one fit in decimal arithmetic, for when double-double is not enough.

The covariance of the weights is s² (A + λ PᵀP)⁻¹. At λ = 0 that is the classical result. For ridge
it is the posterior covariance of equation 1.72, which allows for the bias of the penalty.
"""

from decimal import Decimal

import numpy as np

from polysweep.digits import Decimals, floats, precision
from polysweep.fitting.noise.forms import About, from_basis
from polysweep.fitting.solve.kernels.statistics import DIGITS
from polysweep.fitting.solve.precise import Solution, solve_precisely
from polysweep.fitting.solve.problem import Problem
from polysweep.fitting.solve.single import Statistics

_NAN = Decimal("NaN")
_NO_DOF = 1e-9  # Fewer degrees of freedom than this are none.


def solve_for_statistics(problem: Problem, lam: float, degree: int) -> Solution:
    """A solution whose inverse matrix and residual sum of squares are right to 14 digits."""

    def content(solution: Solution) -> bool:
        rounding, total = solution.reach[degree] ** 2, solution.squares(degree, problem.sums)
        allowed = Decimal(DIGITS)
        return bool(solution.condition[degree] < allowed and rounding <= allowed * total)

    with precision(80):
        return solve_precisely(problem, lam, degree, content)


def _free_polynomials(solution: Solution) -> Decimals:
    """The q_k, without the placeholder of a fit through the origin."""
    q = solution.orthonormal()
    if solution.problem.basis.origin:
        q[0] = 0
    return q


def band_of(solution: Solution, noise_sd: Decimal) -> About:
    """Polynomials whose squares sum to the variance of the curve, if τ has this noise."""
    with precision(solution.digits):
        polynomials = _free_polynomials(solution) * noise_sd
    return from_basis(solution.problem.basis, polynomials, solution.digits)


def _totals(solution: Solution) -> tuple[Decimal, Decimal]:
    """What a fit with no slope leaves unexplained; and what the mean does."""
    problem = solution.problem
    system = problem.sums.matrix(solution.exact, solution.digits)
    if problem.basis.origin:
        about_mean = problem.sums.exact.about_mean()
        return system[-1, -1], Decimal(about_mean.numerator) / about_mean.denominator
    if problem.survey.t[0] == problem.survey.t[1]:
        return Decimal(0), Decimal(0)
    about_mean = system[-1, -1] - system[-1, 0] ** 2 / system[0, 0]
    return about_mean, about_mean


def estimate(solution: Solution, known_sd: float | None) -> tuple[Statistics, About]:
    """The statistics and the band. `known_sd` is that of τ; None takes it from the residuals."""
    problem, size = solution.problem, len(solution.pivots)
    sums, rows = problem.sums, problem.rows.count
    with precision(solution.digits):
        fitted = Decimal(size - problem.basis.origin)
        if solution.lam:  # the trace of the hat matrix
            q, system = _free_polynomials(solution), sums.matrix(solution.exact, solution.digits)
            fitted = (q.dot(system[:size, :size]) * q).sum()
        error, dof = solution.squares(size - 1, sums), rows - fitted
        variance = error / dof if dof > _NO_DOF else _NAN
        noise_sd = variance.sqrt() if known_sd is None else Decimal(known_sd)
        r_squared, about_mean = (1 - error / t if t > 0 else _NAN for t in _totals(solution))

        in_powers = solution.orthogonal_powers * (noise_sd / np.sqrt(solution.pivots))[:, None]
        covariance = in_powers.T.dot(in_powers)
        statistics = Statistics(
            residual_sd=float((variance * rows / Decimal(sums.mass)).sqrt()),
            r_squared=float(r_squared),
            r_squared_about_mean=float(about_mean),
            variance=float(variance),
            dof=max(0.0, float(dof)),
            standard_errors=floats(np.sqrt(covariance.diagonal())),
            covariance=floats(covariance),
        )
    return statistics, band_of(solution, noise_sd)
