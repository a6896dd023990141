"""The sums of exercise 1.1, A and T, for one set of rows: in double-double, or exactly."""

import math
from decimal import Decimal
from fractions import Fraction
from functools import cached_property

import numpy as np

from polysweep.arrays import Array
from polysweep.digits import Decimals, decimals, precision
from polysweep.fitting.solve.basis import Basis, chebyshev_table
from polysweep.fitting.solve.kernels.moments import merge, sum_blocks
from polysweep.fitting.solve.kernels.solve import normal_equations, squares
from polysweep.fitting.solve.rows import Piece, Rows

_WEIGHT_BITS = 256  # 1/σ² has no finite binary form; this is far past any digit that is kept.


def block_moments(piece: Piece, basis: Basis, reach: float = 1.0) -> Array:
    return sum_blocks(*piece, basis.low, basis.high, basis.unit, basis.origin, basis.size, reach)


class Sums:
    """The moments of `rows` in `basis`. Pass `blocks` of them if they are already known."""

    def __init__(self, rows: Rows, basis: Basis, blocks: list[Array] | None = None):
        self.rows, self.basis, reach = rows, basis, 1.0
        if blocks is None:
            reach = basis.reach(rows.survey.x)
            blocks = list(rows.map(lambda piece: block_moments(piece, basis, reach)))
        moments = merge(blocks[0] if len(blocks) == 1 else np.concatenate(blocks))
        self.system = normal_equations(moments, basis.origin)
        self.mass = float(moments[0, -1, 0]) or float(rows.count)  # Σ (unit/σ)²
        self.target_squares = float(moments[0, 0, 1])
        self._spread = math.sqrt(abs(moments[0, 0, 0])) * reach
        self._matrices: dict[tuple[bool, int], Decimals] = {}

    def squares(self, coefficients: Array, targets: bool = True) -> Array:
        """Sums of squared errors, [M, λ], and a bound on the rounding error of each."""
        return squares(self.system, coefficients, targets, self._spread)

    def matrix(self, exact: bool, digits: int) -> Decimals:
        """[[A, b], [bᵀ, Σ τ²]] in so many digits."""
        if (exact, digits) not in self._matrices:
            with precision(digits):
                if exact:
                    lower = np.vectorize(lambda f: Decimal(f.numerator) / f.denominator)(
                        self._exact
                    )
                else:
                    high, low = decimals(self.system[..., 0])
                    lower = high + low
                self._matrices[exact, digits] = lower + np.tril(lower, -1).T
        return self._matrices[exact, digits]

    @cached_property
    def _exact(self) -> Decimals:
        """The lower triangle in fractions, from power sums in whole numbers."""
        basis, rows = self.basis, self.rows.whole
        shift, size = int(basis.origin), basis.size - basis.origin
        x_unit, t_unit = (
            _last_place(np.append(rows.x, (basis.low, basis.high))),
            _last_place(rows.t),
        )
        low, high = _whole(np.array([basis.low, basis.high]), x_unit)
        weight_unit = 0
        if rows.sigma.size:
            sigma_unit = _last_place(rows.sigma)
            weight_unit = -_WEIGHT_BITS - 2 * math.frexp(rows.sigma.max() / basis.unit)[1]
            one = int(Fraction(basis.unit) ** 2 * Fraction(2) ** (-2 * sigma_unit - weight_unit))

        plain, mixed, targets = np.zeros(2 * size, object), np.zeros(size, object), 0
        for start in range(0, rows.x.size, 4096):
            part = rows.take(slice(start, start + 4096))
            x, t = _whole(part.x, x_unit), _whole(part.t, t_unit)
            weight = one // _whole(part.sigma, sigma_unit) ** 2 if part.sigma.size else x * 0 + 1
            targets += (weight * t).dot(t)
            v, term = 2 * x - (low + high), weight * x * x if shift else weight  # u is v/(high-low)
            for sums, terms in ((plain, term), (mixed, weight * t * x if shift else weight * t)):
                for k in range(sums.size):
                    terms = terms * v if k else terms
                    sums[k] += terms.sum()

        def chebyshev(sums: Decimals, exponent: int) -> Decimals:
            span, top = high - low, sums.size
            scaled = np.array([s * span ** (top - k) for k, s in enumerate(sums)], dtype=object)
            return np.asarray(
                chebyshev_table(top).dot(scaled) * (Fraction(2) ** exponent / span**top)
            )

        plain = chebyshev(plain, weight_unit + 2 * shift * x_unit)
        lower = np.zeros((basis.size + 1, basis.size + 1), object)
        i, j = np.tril_indices(size)
        lower[i + shift, j + shift] = (plain[i + j] + plain[i - j]) / 2
        lower[-1, shift:-1] = chebyshev(mixed, weight_unit + shift * x_unit + t_unit)
        lower[-1, -1] = targets * Fraction(2) ** (weight_unit + 2 * t_unit)
        return lower


def _last_place(values: Array) -> int:
    """The greatest e for which every value is a whole multiple of 2^e."""
    fractions, exponents = np.frexp(values[values != 0])
    bits = np.ldexp(fractions, 53).astype(np.int64)
    return int((exponents + np.frexp(bits & -bits)[1]).min()) - 54 if bits.size else 0


def _whole(values: Array, last_place: int) -> Decimals:
    """values / 2^last_place, as Python's unbounded integers."""
    fractions, exponents = np.frexp(values)
    bits = np.ldexp(fractions, 53).astype(np.int64).astype(object)
    return np.asarray((bits << np.maximum(exponents - last_place, 0).astype(object)) >> 53)
