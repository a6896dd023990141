"""The sums of exercise 1.1, A and T, for one set of rows: in double-double, or exactly."""

import math
import operator
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property, reduce

import numpy as np

from polysweep.arrays import Array
from polysweep.digits import Decimals, decimals, precision
from polysweep.fitting.solve.basis import Basis
from polysweep.fitting.solve.exact import PowerSums, sum_exactly
from polysweep.fitting.solve.kernels.moments import BAND, SQUARE, merge, sum_blocks
from polysweep.fitting.solve.kernels.solve import normal_equations
from polysweep.fitting.solve.rows import Piece, Rows

_divide_out = np.frompyfunc(lambda ratio: Decimal(ratio.numerator) / ratio.denominator, 1, 1)


def block_moments(piece: Piece, basis: Basis, reach: float = 1.0) -> Array:
    return sum_blocks(*piece, basis.low, basis.high, basis.unit, basis.origin, basis.size, reach)


class Sums:
    """The moments of `rows` in `basis`. Pass `blocks` of them if they are already known."""

    def __init__(self, rows: Rows, basis: Basis, blocks: list[Array] | None = None):
        self.rows, self.basis, reach = rows, basis, 1.0
        if blocks is None:
            reach = basis.reach(rows.survey.x)
            blocks = list(rows.map(lambda piece: block_moments(piece, basis, reach)))
        parts = blocks[0] if len(blocks) == 1 else np.concatenate(blocks)
        self.moments = parts[0] if len(parts) == 1 else merge(parts)
        self.system = normal_equations(self.moments, basis.origin)
        self.mass: float = self.moments.item(0, -1, SQUARE) or float(rows.count)  # Σ (unit/σ)²
        self.target_squares: float = self.moments.item(0, 0, BAND)
        self.spread = math.sqrt(abs(self.moments.item(0, 0, SQUARE))) * reach  # >= sqrt(Σ φ_k²)
        self._parts: Sequence[Sums] = ()
        self._matrices: dict[tuple[bool, int], Decimals] = {}

    @classmethod
    def joined(cls, rows: Rows, parts: Sequence["Sums"]) -> "Sums":
        """The sums of `rows`, from those of parts that make them up."""
        sums = cls(rows, parts[0].basis, [part.moments[None] for part in parts])
        sums._parts = parts
        return sums

    def without_rows(self) -> "Sums":
        """Sums that can still give any accuracy, as the exact ones are taken now."""
        sums = Sums(self.rows.forgotten(), self.basis, [self.moments[None]])
        sums.exact = self.exact
        return sums

    @cached_property
    def exact(self) -> PowerSums:
        if self._parts:
            return reduce(operator.add, (part.exact for part in self._parts))
        return sum_exactly(self.rows, self.basis)

    @cached_property
    def _fractions(self) -> Decimals:
        return self.exact.lower_triangle(self.basis)

    def matrix(self, exact: bool, digits: int) -> Decimals:
        """[[A, b], [bᵀ, Σ τ²]] in so many digits."""
        if (exact, digits) not in self._matrices:
            with precision(digits):
                if exact:
                    lower = _divide_out(self._fractions)
                else:
                    high, low = decimals(self.system[..., 0])
                    lower = high + low
                self._matrices[exact, digits] = lower + np.tril(lower, -1).T
        return self._matrices[exact, digits]
