"""The solve of kernels/solve.py again, in as many digits as it takes.

It serves the few weights and statistics whose error bound fails in double-double.
"""

from collections.abc import Callable
from decimal import Decimal

import numpy as np

from polysweep.digits import Decimals, precision
from polysweep.fitting.solve.kernels.solve import CURVE, DIGITS, EPSILON, FLOOR
from polysweep.fitting.solve.problem import Problem
from polysweep.fitting.solve.sums import Sums
from polysweep.limits import MAX_DIGITS

_FIRST_DIGITS = 56
_MORE_FOR_EXACT = 60  # digits added on going from the moments to exact sums
_DIGITS_STEP = 40  # Precisions come in few sizes, so that matrices are cached for few.
_LOST_DIGITS = 5  # a margin for the rounding of a whole elimination
# Exact sums can give any accuracy, so they are asked for every digit of a float64.
_EXACT_MARGIN, _EXACT_CURVE = 10**12, Decimal("1e-60")


class Solution:
    """The fits at one λ, from degree 0 to `degree` or to the first pivot that is not positive.

    `exact` takes the sums from whole numbers, not from the double-double moments.
    """

    def __init__(self, problem: Problem, lam: float, degree: int, exact: bool, digits: int):
        self.problem, self.exact, self.digits, size = problem, exact, digits, degree + 1
        with precision(digits):
            system, origin = problem.sums.matrix(exact, digits), int(problem.basis.origin)
            powers, penalty = (matrix[:size, :size] for matrix in problem.matrices(digits))
            self.lam = Decimal(lam) * Decimal(problem.strength)
            k = system[:size, :size] + self.lam * penalty if lam else system[:size, :size].copy()
            mass = (system[origin, origin] if size > origin else 0) or Decimal(1)
            if origin:
                k[0, 0] = mass
            rounding = Decimal(10) ** (_LOST_DIGITS - digits)
            epsilon = rounding if exact else Decimal(EPSILON)
            s = np.sqrt(epsilon * mass + rounding * k.diagonal())

            z, self.pivots = _eliminate(k)
            size, d = len(self.pivots), self.pivots
            powers = powers[:size, :size]
            self.y = z.dot(system[-1, :size]) / d
            self.coefficients = np.cumsum(self.y[:, None] * z, axis=0)
            self.orthogonal, self.orthogonal_powers = z, z.dot(powers)
            weights = np.cumsum(self.y[:, None] * self.orthogonal_powers, axis=0)

            g = abs(z).dot(s[:size])
            self.reach = (epsilon * system[-1, -1]).sqrt() + np.cumsum(abs(self.y) * g)
            self.condition = np.cumsum(g * g / d)
            carried = np.cumsum(abs(self.orthogonal_powers) * (g / d)[:, None], axis=0)
            rounded = np.cumsum(abs(self.y)[:, None] * abs(z).dot(abs(powers)), axis=0)
            error = self.reach[:, None] * carried + rounding * rounded
            top_powers = Decimal(problem.top_x) ** np.arange(size, dtype=object)
            floor = Decimal(FLOOR * problem.top_t) / top_powers
            self.allowed = Decimal(DIGITS) * np.maximum(abs(weights), floor)
            self.weights = np.where(abs(weights) <= error, 0, weights)
            margin, curve = (_EXACT_MARGIN, _EXACT_CURVE) if exact else (2, Decimal(CURVE))
            self._right = (margin * error <= self.allowed).all(axis=1) & (self.condition < curve)

    def is_right(self, degree: int) -> bool:
        return degree < len(self.pivots) and bool(self._right[degree])

    def squares(self, degree: int, sums: Sums) -> Decimal:
        """Σ (y - τ)² over any rows: twice the book's equation 1.2."""
        with precision(self.digits):
            used = [*range(degree + 1), -1]
            system = sums.matrix(self.exact, self.digits)[np.ix_(used, used)]
            a = np.append(self.coefficients[degree, : degree + 1], -1)
            total: Decimal = a.dot(system).dot(a)
            return total if total > (self.reach[degree] ** 2 if self.exact else 0) else Decimal(0)

    def least_objective(self) -> Decimal:
        """Σ (y - τ)² plus the penalty, at the highest degree."""
        with precision(self.digits):
            targets = self.problem.sums.matrix(self.exact, self.digits)[-1, -1]
            return Decimal(targets - (self.y * self.y).dot(self.pivots))

    def log_determinant(self) -> Decimal:
        """ln |K / λ|, with K in powers of x."""
        with precision(self.digits):
            leading = self.orthogonal_powers.diagonal()
            return Decimal((self.pivots / (leading * leading) / self.lam).prod()).ln()

    def orthonormal(self) -> Decimals:
        """The polynomials q_k, with K⁻¹ = Σ q_k q_kᵀ."""
        with precision(self.digits):
            return np.asarray(self.orthogonal / np.sqrt(self.pivots)[:, None])


def _eliminate(k: Decimals) -> tuple[Decimals, Decimals]:
    """Z and d with Z K Zᵀ = diag(d), as far as the pivots are positive. K is overwritten."""
    z, size = np.eye(len(k), dtype=object), 0
    for i in range(len(k)):
        if not k[i, i] > 0:
            break
        ratio, size = k[i + 1 :, i, None] / k[i, i], i + 1
        k[size:, size:] -= ratio * k[i, size:]
        z[size:, :size] -= ratio * z[i, :size]
    return z[:size, :size], k.diagonal()[:size]


def solve_precisely(
    problem: Problem, lam: float, degree: int, content: Callable[[Solution], bool] = lambda _: True
) -> Solution:
    """The cheapest solution that is right at `degree` and exact or good enough for `content`.

    At the limit on digits, it is the best that could be had.
    """
    # A penalty that dwarfs the sums takes that many more digits, or it would swallow them.
    with precision(_FIRST_DIGITS):
        penalty = max(problem.matrices(_FIRST_DIGITS)[1].diagonal()[: degree + 1])
        sums = problem.sums.matrix(False, _FIRST_DIGITS)
        mass = max(sums.diagonal()[:-1]) or 1
        excess = (1 + Decimal(lam) * Decimal(problem.strength) * penalty / mass).adjusted()
    steps = (excess + _DIGITS_STEP * 3 // 4) // _DIGITS_STEP
    digits = min(_FIRST_DIGITS + steps * _DIGITS_STEP, MAX_DIGITS)
    solution = Solution(problem, lam, degree, False, digits)
    while not (solution.exact and digits == MAX_DIGITS):
        if all(map(solution.is_right, range(degree + 1))) and (solution.exact or content(solution)):
            break
        digits = min(2 * digits if solution.exact else digits + _MORE_FOR_EXACT, MAX_DIGITS)
        solution = Solution(problem, lam, degree, True, digits)
    return solution
