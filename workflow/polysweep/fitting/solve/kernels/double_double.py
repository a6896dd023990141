"""Double-double arithmetic: a number is the unevaluated sum of two float64, about 32 digits.

An array of them has a leading axis of length 2: the high parts, then the low parts.
"""

from typing import TypeAlias

from polysweep.arrays import Array
from polysweep.fitting.solve.kernels.lanes import Lanes, fma, inline, load, splat, sqrt, store

Pair: TypeAlias = tuple[Lanes, Lanes]


@inline
def pair(value: float) -> Pair:
    return splat(value), splat(0.0)


@inline
def get(array: Array, i: int, j: int, lane: int) -> Pair:
    return load(array, (0, i, j, lane)), load(array, (1, i, j, lane))


@inline
def one_lane(array: Array, i: int, j: int, lane: int) -> Pair:
    """That lane's number in every lane."""
    return splat(array[0, i, j, lane]), splat(array[1, i, j, lane])


@inline
def put(array: Array, i: int, j: int, lane: int, value: Pair) -> None:
    store(array, (0, i, j, lane), value[0])
    store(array, (1, i, j, lane), value[1])


@inline
def two_sum(a: Lanes, b: Lanes) -> Pair:
    """a + b, exactly."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


@inline
def tidy(a: Pair) -> Pair:
    """Move as much as fits from the low part to the high part."""
    high = a[0] + a[1]
    return high, a[1] - (high - a[0])


@inline
def neg(a: Pair) -> Pair:
    return -a[0], -a[1]


@inline
def scale(a: Pair, power_of_two: float) -> Pair:
    return a[0] * power_of_two, a[1] * power_of_two


@inline
def add(a: Pair, b: Pair) -> Pair:
    high, low = two_sum(a[0], b[0])
    return tidy((high, low + (a[1] + b[1])))


@inline
def mul(a: Pair, b: Pair) -> Pair:
    """a b, not tidied."""
    high = a[0] * b[0]
    return high, fma(a[1], b[0], fma(a[0], b[1], fma(a[0], b[0], -high)))


@inline
def mul_add(a: Pair, b: Pair, c: Pair) -> Pair:
    """a b + c, not tidied: a sum of products is tidied once, at its end."""
    product = mul(a, b)
    high, low = two_sum(product[0], c[0])
    return high, (low + product[1]) + c[1]


@inline
def reciprocal(a: Pair) -> Pair:
    guess = 1.0 / a[0]
    return tidy((guess, fma(-guess, a[1], fma(-guess, a[0], 1.0)) * guess))


@inline
def root(a: Pair) -> Pair:
    guess = sqrt(a[0])
    return tidy((guess, (fma(-guess, guess, a[0]) + a[1]) / (guess + guess)))
