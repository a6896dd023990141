"""Quick looks at one column of numbers."""

import numpy as np
from numba.extending import register_jitable

from polysweep.arrays import Array
from polysweep.fitting.solve.kernels.lanes import WIDTH, kernel, larger, splat, stir, store, take

_MANTISSA = (1 << 52) - 1
_ODD = 0x5851F42D4C957F2D  # Multiplying by it, with overflow, loses nothing.
_LOW, _HIGH, _STIRRED = range(3)
_WELL_SPREAD = 1e8  # Below this condition, the rows leave no gap that a nested form must avoid.
_FEW_ROWS = 64  # Searching so few for centres costs nothing.


@kernel
def extent(column: Array) -> tuple[float, float, int]:
    """The least and greatest value, or NaN if any is not finite; and a fingerprint of them all."""
    rows = column.size
    most, negated_least = splat(column[0]), splat(-column[0])
    zero_if_finite, stirred = splat(0.0), splat(1.0)
    for row in range(0, rows, WIDTH):
        values = take(column, row, rows)
        most, negated_least = larger(most, values), larger(negated_least, -values)
        zero_if_finite = zero_if_finite + values * 0.0
        stirred = stir(stirred, values)
    lanes = np.empty((_STIRRED + 1, WIDTH))
    store(lanes, (_LOW, 0), zero_if_finite - negated_least)
    store(lanes, (_HIGH, 0), zero_if_finite + most)
    store(lanes, (_STIRRED, 0), stirred)
    lows, highs, bits = lanes[_LOW], lanes[_HIGH], lanes.view(np.int64)[_STIRRED]
    low, high, check, fingerprint = lows[0], highs[0], 0.0, 0
    for lane in range(WIDTH):
        low, high = min(low, lows[lane]), max(high, highs[lane])
        check += lows[lane] * 0.0
        fingerprint = fingerprint * _ODD + bits[lane]
    return low + check, high + check, fingerprint


@kernel
def finest_and_largest(column: Array) -> tuple[float, float]:
    """The greatest power of two that divides every value, and the largest |value|. 1s for zeros."""
    finest, largest = np.inf, 0.0
    for value in column:
        size = abs(value)
        bits = np.float64(size).view(np.int64)
        without_last_bit = np.int64(bits & (bits - 1)).view(np.float64) if bits & _MANTISSA else 0.0
        if size:
            finest, largest = min(finest, size - without_last_bit), max(largest, size)
    return (finest, largest) if largest else (1.0, 1.0)


@register_jitable  # type: ignore[untyped-decorator]
def has_no_gaps(rows: int, condition: float) -> bool:
    """Whether `leja` may take its points from the range of x, and spare a search of the rows."""
    return rows > _FEW_ROWS and condition < _WELL_SPREAD


@kernel
def leja(x: Array, count: int, origin: bool) -> Array:
    """Points of x, each as far as can be from those before it, by the product of distances.

    The lowest comes first, or 0 for a fit through the origin. The order of x plays no part.
    """
    chosen, distance, furthest = np.zeros(count), np.ones(x.size), 1.0
    for k in range(count):
        if k or not origin:
            chosen[k] = np.inf
            for row in range(x.size):
                distance[row] /= furthest or 1.0
            for row in range(x.size):
                if (distance[row] == 1.0 or not furthest) and x[row] < chosen[k]:
                    chosen[k] = x[row]
        furthest = 0.0
        for row in range(x.size):
            distance[row] *= abs(x[row] - chosen[k])
            furthest = max(furthest, distance[row])
    return chosen
