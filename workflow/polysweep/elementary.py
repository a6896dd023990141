"""ln and exp of whole arrays, within an ulp or so, from operations that round alike everywhere.

NumPy's own differ in the last bit between processors, and mpmath's take microseconds a value.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from polysweep.arrays import Array

# ln 2 in two parts. The first is so short that its product with an exponent is exact.
_LN2_HIGH = float.fromhex("0x1.62e42fee00000p-1")
_LN2_LOW = float.fromhex("0x1.a39ef35793c76p-33")
_ATANH_SERIES = [2 / k for k in range(23, 1, -2)]
_EXP_SERIES = [1 / math.factorial(k) for k in range(14, 1, -1)]
_SATURATES = 800.0  # exp has overflowed or underflowed by here.


def _horner(coefficients: list[float], x: Array) -> Array:
    total = coefficients[0] * x
    for coefficient in coefficients[1:]:
        total += coefficient
        total *= x
    return total


def ln(values: ArrayLike) -> Array:
    """-inf at 0, and NaN below."""
    x = np.asarray(values, dtype=np.float64)
    with np.errstate(all="ignore"):
        exponent = np.frexp(x * math.sqrt(0.5))[1]
        f = np.ldexp(x, -exponent) - 1
        # ln(1 + f) is 2 atanh(s), arranged so that rounding touches only the small terms.
        s, half_square = f / (2 + f), f * f / 2
        rest = s * (half_square + _horner(_ATANH_SERIES, s * s)) + exponent * _LN2_LOW
        result = exponent * _LN2_HIGH + (f - (half_square - rest))
        ordinary = (x > 0) & (x < np.inf)
        # At 0, infinity and NaN, every processor agrees.
        return np.asarray(result if ordinary.all() else np.where(ordinary, result, np.log(x)))


def exp(values: ArrayLike) -> Array:
    x = np.clip(np.asarray(values, dtype=np.float64), -_SATURATES, _SATURATES)
    with np.errstate(all="ignore"):
        exponent = np.rint(x / _LN2_HIGH)
        r = (x - exponent * _LN2_HIGH) - exponent * _LN2_LOW
        return np.asarray(np.ldexp(1 + (r + r * _horner(_EXP_SERIES, r)), exponent.astype(np.intc)))
