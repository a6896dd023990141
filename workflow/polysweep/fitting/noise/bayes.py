"""The book's Bayesian treatment of a fit, with prior precision α and noise precision β."""

from decimal import Decimal
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from polysweep.arrays import Array
from polysweep.digits import mp, precision
from polysweep.fitting.model.model import Model
from polysweep.fitting.noise.textbook import model_of
from polysweep.fitting.noise.uncertainty import solve_for_statistics
from polysweep.fitting.solve.fits import Cell, solve
from polysweep.fitting.solve.problem import Problem

_WIDEST_LN_LAMBDA = 600.0  # λ stays inside the range of a double-double.
_MARGIN = 40.0  # in ln λ, beyond the eigenvalues, where the penalty is all or nothing
_SETTLED = 1e-6  # in ln λ
_TRIALS = 33  # in each narrowing of the search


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
