"""The sums of exercise 1.1 in whole numbers, for the few results that double-double cannot give."""

import math
import operator
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

import numpy as np

from polysweep.digits import Decimals
from polysweep.fitting.solve.basis import Basis, chebyshev_table
from polysweep.fitting.solve.kernels.columns import finest_and_largest
from polysweep.fitting.solve.kernels.power_sums import power_sums
from polysweep.fitting.solve.rows import Piece, Rows

_SIGMA_BITS = 256  # 1/σ has no finite binary form; this is far past any digit that is kept.


@dataclass(frozen=True, eq=False)
class PowerSums:
    """Whole numbers, in which x counts in steps of 2^x_place, and likewise t and the weight p."""

    plain: list[int]  # Σ p x^k
    mixed: list[int]  # Σ p t x^k
    targets: int  # Σ p t²
    x_place: int
    t_place: int
    p_place: int

    def in_places(self, x_place: int, t_place: int, p_place: int) -> "PowerSums":
        """The same sums, in steps that are no coarser."""
        x, t, p = self.x_place - x_place, self.t_place - t_place, self.p_place - p_place
        plain = [total << (p + k * x) for k, total in enumerate(self.plain)]
        mixed = [total << (p + t + k * x) for k, total in enumerate(self.mixed)]
        return PowerSums(plain, mixed, self.targets << (p + 2 * t), x_place, t_place, p_place)

    def __add__(self, other: "PowerSums") -> "PowerSums":
        places = (
            min(self.x_place, other.x_place),
            min(self.t_place, other.t_place),
            min(self.p_place, other.p_place),
        )
        a, b = self.in_places(*places), other.in_places(*places)
        plain, mixed = map(operator.add, a.plain, b.plain), map(operator.add, a.mixed, b.mixed)
        return PowerSums(list(plain), list(mixed), a.targets + b.targets, *places)

    def about_mean(self) -> Fraction:
        """Σ p (t - mean t)²."""
        whole = self.targets - Fraction(self.mixed[0] ** 2, self.plain[0])
        return whole * Fraction(2) ** (self.p_place + 2 * self.t_place)

    def lower_triangle(self, basis: Basis) -> Decimals:
        """That of [[A, b], [bᵀ, Σ τ²]], in fractions."""
        shift, size = int(basis.origin), basis.size - basis.origin
        x_place = min(self.x_place, _exponent(finest_and_largest(_ends(basis))[0]))
        sums = self.in_places(x_place, self.t_place, self.p_place)
        low, high = (int(Fraction(end) / Fraction(2) ** x_place) for end in _ends(basis))

        def chebyshev(powers: list[int], place: int) -> Decimals:
            """From Σ x^k to Σ T_k(u), by way of v = 2x - low - high = (high - low) u."""
            span, count = high - low, len(powers)
            mixed_powers, scaled = np.array(powers, dtype=object), np.zeros(count, object)
            for k in range(count):  # mixed_powers[j] is Σ v^k x^j
                scaled[k] = mixed_powers[0] * span ** (count - k)
                mixed_powers = 2 * mixed_powers[1:] - (low + high) * mixed_powers[:-1]
            step = Fraction(2) ** place / span**count
            return np.asarray(chebyshev_table(count).dot(scaled) * step)

        plain = chebyshev(sums.plain[2 * shift :], sums.p_place + 2 * shift * x_place)
        mixed = chebyshev(sums.mixed[shift:], sums.p_place + sums.t_place + shift * x_place)
        lower = np.zeros((basis.size + 1, basis.size + 1), object)
        i, j = np.tril_indices(size)
        lower[i + shift, j + shift] = (plain[i + j] + plain[i - j]) / 2
        lower[-1, shift:-1] = mixed
        lower[-1, -1] = sums.targets * Fraction(2) ** (sums.p_place + 2 * sums.t_place)
        return lower


def _ends(basis: Basis) -> np.ndarray:
    return np.array([basis.low, basis.high])


def _exponent(value: float) -> int:
    """The e with 2^e <= value < 2^(e + 1)."""
    return math.frexp(value)[1] - 1


def _sum_piece(piece: Piece, basis: Basis) -> PowerSums:
    x_step, x_top = finest_and_largest(piece.x)
    t_step, t_top = finest_and_largest(piece.t)
    f_step = 1.0
    if piece.sigma.size:
        f_step = math.ldexp(1.0, -_SIGMA_BITS - _exponent(piece.sigma.max() / basis.unit))
    steps = (x_step, t_step, f_step)
    x_place, t_place, f_place = map(_exponent, steps)
    bits = (_exponent(x_top) + 1 - x_place, _exponent(t_top) + 1 - t_place, 1 - f_place)
    plain = 2 * basis.size - 1
    spelt = power_sums(*piece, basis.unit, steps, bits, plain, basis.size)
    totals = [int.from_bytes(row.tobytes(), "little", signed=True) for row in spelt]
    return PowerSums(totals[:plain], totals[plain:-1], totals[-1], x_place, t_place, 2 * f_place)


def sum_exactly(rows: Rows, basis: Basis) -> PowerSums:
    """One pass, with each row's weight p = (unit/σ)²."""
    return reduce(operator.add, rows.map(lambda p: _sum_piece(p, basis), "Summing exactly"))
