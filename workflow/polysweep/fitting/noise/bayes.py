"""The book's Bayesian treatment of a fit, with prior precision α and noise precision β."""

from decimal import Decimal
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from polysweep import elementary
from polysweep.arrays import Array
from polysweep.digits import mp, precision
from polysweep.errors import InputError
from polysweep.fitting.model.model import Model
from polysweep.fitting.noise.textbook import model_of
from polysweep.fitting.noise.uncertainty import solve_for_statistics
from polysweep.fitting.solve.errors import log_determinants, mean_square, rounding_level
from polysweep.fitting.solve.fits import Cell, solve
from polysweep.fitting.solve.problem import Problem

_WIDEST_LN_LAMBDA = 600.0  # λ stays inside the range of a double-double.
# Margins in ln λ: down to noise that is only rounding, and up to a prior that leaves no weights.
_BELOW, _ABOVE = 90.0, 25.0
_FIRST_STEP = 2.0  # in ln λ; no peak of the evidence is narrower
_SETTLED = 1e-6  # in ln λ
_TRIALS = 9  # in each narrowing of the search
_SAME_EVIDENCE = 1e-6


class Posterior(NamedTuple):
    """The Bayesian fit of section 1.2.6."""

    model: Model
    log_evidence: float

    def predictive(self, x: ArrayLike) -> tuple[Array, Array]:
        """The mean m(x) and the standard deviation s(x) of equations 1.69 to 1.72."""
        return self.model.predict(x), self.model.new_reading_sd(self.model.x_scale.forward(x))

    @property
    def beta(self) -> float:
        return 1 / (self.model.noise.sd * self.model.noise.sd)

    @property
    def alpha(self) -> float:
        return self.model.lam * self.beta


def posterior_of(problem: Problem, degree: int, alpha: float, beta: float) -> Posterior:
    """The posterior mean is the ridge fit at λ = α/β."""
    fits = solve(problem, np.array([degree]), np.array([alpha / beta]))
    model = model_of(fits, Cell(0, 0), known_sd=float(1 / mp().sqrt(beta)))
    solution = solve_for_statistics(problem, model.lam, degree)
    with precision(solution.digits):
        # Equation 3.86. Its A is β K in powers of x, and its E(m) is β/2 times the least objective.
        log_noise = (Decimal(beta) / Decimal(str(2 * mp().pi))).ln()
        misfit = Decimal(beta) * solution.least_objective()
        evidence = (problem.rows.count * log_noise - misfit - solution.log_determinant()) / 2
    return Posterior(model, float(evidence))


def most_probable(
    problem: Problem, degree: int, alpha: float | None, beta: float | None
) -> tuple[float, float]:
    """The α and β that maximise the evidence (section 3.5.2), of which one may be given.

    The evidence can have several peaks, and iterating equations 3.92 and 3.95 climbs the nearest.
    So every λ = α/β is tried, each with its best β, and the search narrows on the highest.
    """
    rows = problem.rows.count

    def evidence(ln_lambdas: Array) -> tuple[Array, Array]:
        """Twice equation 3.86, less a constant; and β."""
        lambdas = elementary.exp(ln_lambdas)
        fits = solve(problem, np.array([degree]), lambdas)
        with np.errstate(all="ignore"):
            penalty = lambdas * np.square(fits.weights[0]).sum(axis=1)
            objective = rows * mean_square(fits, problem.sums)[0] + penalty
            betas = np.full(lambdas.size, beta or (alpha / lambdas if alpha else rows / objective))
            occam = log_determinants(fits)[0] - (degree + 1) * ln_lambdas
            found = rows * elementary.ln(betas) - betas * objective - occam
        return np.where(np.isfinite(found), found, -np.inf), betas

    low, high = _search_range(problem, degree, alpha, beta)
    trials = np.arange(low - _FIRST_STEP, high + _FIRST_STEP, _FIRST_STEP)
    found, betas = evidence(trials)
    best = int(found.argmax())
    if beta is None and (
        found[0] >= found[best] - _SAME_EVIDENCE or betas[best] * rounding_level(problem) > 1
    ):
        raise InputError(
            f"The evidence is greatest with no noise at all, as degree {degree} can pass through "
            "every row. Give beta, or lower the degree."
        )
    while trials[1] - trials[0] > _SETTLED:
        low, high = trials[max(best - 1, 0)], trials[min(best + 1, trials.size - 1)]
        trials = np.linspace(low, high, _TRIALS)
        found, betas = evidence(trials)
        best = int(found.argmax())
    return alpha or float(elementary.exp(trials[best]) * betas[best]), float(betas[best])


def _search_range(problem: Problem, degree: int, alpha: float | None, beta: float | None) -> Array:
    """Bounds on ln λ."""
    rows = problem.rows.count
    most_noise = problem.sums.target_squares / rows or 1.0  # if the curve explains nothing
    if alpha:
        least = greatest = elementary.ln([alpha, most_noise]).sum()
    else:  # rough bounds on the eigenvalues of ΦᵀΦ
        width, top = problem.basis.high - problem.basis.low, max(problem.top_x, 1.0)
        least, greatest = 2 * degree * elementary.ln([min(width, 1.0) / (4 * top), top])
        least -= max(elementary.ln([beta, most_noise]).sum(), 0.0) if beta else 0.0
    ends = least - _BELOW, greatest + elementary.ln(rows) + _ABOVE
    return np.asarray(np.clip(ends, -_WIDEST_LN_LAMBDA, _WIDEST_LN_LAMBDA))
