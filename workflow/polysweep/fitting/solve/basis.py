"""The basis that fits are solved in: Chebyshev polynomials of x mapped onto [-1, 1]."""

import math
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

import numpy as np

from polysweep.digits import Decimals


@dataclass(frozen=True)
class Basis:
    """`size` functions of u, which is -1 at x = `low` and 1 at `high`. See kernels/moments.py."""

    low: float
    high: float
    size: int
    origin: bool
    unit: float  # A power of two near the least σ, which keeps the rows' weights at most 1.

    @classmethod
    def spanning(
        cls, x: tuple[float, float], sigma: tuple[float, float] | None, size: int, origin: bool
    ) -> "Basis":
        low, high = x
        if low == high:
            low, high = low - (abs(low) or 1.0), high + (abs(low) or 1.0)
        return cls(
            low, high, size, origin, math.ldexp(0.5, math.frexp(sigma[0])[1]) if sigma else 1.0
        )

    def reach(self, x: tuple[float, float]) -> float:
        """The largest |T_k(u)| over a range of x: 1, unless the range lies partly outside."""
        u = 1 + 2 * max(0.0, self.low - x[0], x[1] - self.high) / (self.high - self.low)
        now, before = 1.0, u
        for _ in range(self.size - 1 if u > 1 else 0):
            now, before = 2 * u * now - before, now
        return now

    def line(self) -> tuple[Decimal, Decimal]:
        """u as offset + gain x, in the current precision."""
        low, high = Decimal(self.low), Decimal(self.high)
        return (low + high) / (low - high), 2 / (high - low)

    def to_powers(self) -> Decimals:
        """C transposed: [k, i] is the coefficient of x^i in basis function k."""
        shift = int(self.origin)
        powers = np.full((self.size, self.size), Decimal(0))
        powers[shift:, shift:] += chebyshev_powers(self.size - shift, *self.line())
        return powers


@cache
def chebyshev_table(size: int) -> Decimals:
    """[k, i] is the whole-number coefficient of u^i in T_k(u)."""
    return chebyshev_powers(size, 0, 1)


def chebyshev_powers(size: int, offset: Decimal | int, gain: Decimal | int) -> Decimals:
    """[k, i] is the coefficient of x^i in T_k(offset + gain x)."""
    powers = np.zeros((size, size), dtype=object)
    powers[:1, :1] = 1
    for k in range(1, size):
        powers[k] = offset * powers[k - 1]
        powers[k, 1:] += gain * powers[k - 1, :-1]
        if k > 1:
            powers[k] = 2 * powers[k] - powers[k - 2]
    return powers
