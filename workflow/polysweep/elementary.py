"""ln and exp of whole arrays, within an ulp or so, from operations that round alike everywhere.

NumPy's own differ in the last bit between processors, and mpmath's take microseconds a value.
"""

import math
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from polysweep.arrays import Array

# ln 2 in two parts. The first is so short that its product with an exponent is exact.
LN2_HIGH = float.fromhex("0x1.62e42fee00000p-1")
_LN2_LOW = float.fromhex("0x1.a39ef35793c76p-33")
_ATANH_SERIES = tuple(2 / k for k in range(23, 1, -2))
_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(14, 1, -1))
_SATURATES = 800.0  # exp has overflowed or underflowed by here.

Real = TypeVar("Real", float, Array)  # The kernels compile the next two functions for one float.


def ln_of_parts(mantissa: Real, exponent: Real) -> Real:
    """ln(mantissa 2^exponent), for a mantissa from √½ to √2."""
    # ln(1 + f) is 2 atanh(s), arranged so that rounding touches only the small terms.
    f = mantissa - 1
    s, half_square = f / (2 + f), f * f / 2
    square, series = s * s, 0 * s
    for coefficient in _ATANH_SERIES:
        series = (series + coefficient) * square
    rest = s * (half_square + series) + exponent * _LN2_LOW
    return exponent * LN2_HIGH + (f - (half_square - rest))


def exp_over_power(x: Real, exponent: Real) -> Real:
    """exp(x) / 2^exponent, for the whole number nearest to x / ln 2."""
    r = (x - exponent * LN2_HIGH) - exponent * _LN2_LOW
    series = 0 * r
    for coefficient in _EXP_SERIES:
        series = (series + coefficient) * r
    return 1 + (r + r * series)


def ln(values: ArrayLike) -> Array:
    """-inf at 0, and NaN below."""
    x = np.asarray(values, dtype=np.float64)
    with np.errstate(all="ignore"):
        exponent = np.frexp(x * math.sqrt(0.5))[1]
        result = ln_of_parts(np.ldexp(x, -exponent), exponent * 1.0)
        ordinary = (x > 0) & (x < np.inf)
        # At 0, infinity and NaN, every processor agrees.
        return np.asarray(result if ordinary.all() else np.where(ordinary, result, np.log(x)))


def exp(values: ArrayLike) -> Array:
    x = np.clip(np.asarray(values, dtype=np.float64), -_SATURATES, _SATURATES)
    with np.errstate(all="ignore"):
        exponent = np.rint(x / LN2_HIGH)
        return np.asarray(np.ldexp(exp_over_power(x, exponent), exponent.astype(np.intc)))
