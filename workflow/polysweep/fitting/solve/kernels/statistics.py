"""The statistics of one fit, in double-double. Every lane holds the same number."""

import numpy as np

from polysweep.arrays import Array
from polysweep.fitting.solve.kernels import double_double as dd
from polysweep.fitting.solve.kernels.double_double import Pair
from polysweep.fitting.solve.kernels.lanes import WIDTH, first, inline, kernel, splat
from polysweep.fitting.solve.kernels.moments import BAND, SQUARE, TARGET
from polysweep.fitting.solve.kernels.solve import (
    CONDITION,
    CORRECTION,
    EPSILON,
    TINY,
    expand_basis,
    squared_error,
)

DIGITS = 1e-14  # The relative error allowed in a statistic.
_LEAST_DOF = 1e-3  # Fewer are the small difference of two numbers.

Found = tuple[bool, tuple[float, float, float, float, float], Array, Array, Array, Array]


@inline
def _minus(a: Pair, b: Pair) -> Pair:
    return dd.add(a, dd.neg(b))


@inline
def _over(a: Pair, b: Pair) -> Pair:
    return dd.tidy(dd.mul(a, dd.reciprocal(b)))


@inline
def _explained(error: Pair, total: Pair, rounding: float) -> float:
    """R², which is 0 if only rounding separates it from that."""
    gain = _minus(total, error)
    return 0.0 if abs(first(gain[0])) <= rounding else first(_over(gain, total)[0])


@inline
def _times(polynomials: Array, expanded: Array) -> Array:
    """From coefficients of the φ_k to those of the form that the φ_k are `expanded` in."""
    count, size = polynomials.shape[1], polynomials.shape[2]
    result = np.empty((2, count, size, WIDTH))
    for row in range(count):
        stop = size - (count - 1 - row)  # Degrees rise by one, up to the last row's.
        for i in range(size):
            total = dd.pair(0.0)
            for k in range(i, stop):
                total = dd.mul_add(dd.get(polynomials, row, k, 0), dd.get(expanded, k, i, 0), total)
            dd.put(result, row, i, 0, dd.two_sum(total[0], total[1]))
    return result


@kernel
def nested(polynomials: Array, low: float, high: float, origin: bool, centres: Array) -> Array:
    """[polynomial, i]: coefficients of the nested form about `centres`, rounded to float64."""
    size = polynomials.shape[2]
    return _times(polynomials, expand_basis(size, low, high, origin, 1.0, centres))[0, :, :, 0]


@kernel
def statistics(
    moments: Array,
    system: Array,
    powers: Array,
    coefficients: Array,
    factors: Array,
    checks: Array,
    degree: int,
    column: int,
    origin: bool,
    ridge: bool,
    rows: int,
    spread: float,
    known_sd: float,
) -> Found:
    """Those of one cell of what `solve` returns. `known_sd` is that of τ, or 0 if it is not known.

    Returns:
        whether the statistics are right to DIGITS
        the residual sd, R², R² about the mean, the variance of τ, and the degrees of freedom
        the standard errors, and the covariance
        the curve [2, 1, k, lane], and the polynomials [2, M, k, lane] of its band
    """
    size, shift, last = degree + 1, int(origin), system.shape[1] - 1
    curve, band = np.empty((2, 1, size, WIDTH)), np.zeros((2, size, size, WIDTH))
    for k in range(size):
        dd.put(curve, 0, k, 0, dd.one_lane(coefficients, degree, k, column))
    fitted = dd.pair(0.0 if ridge else float(size - shift))
    for m in range(shift, size):
        corrected = (splat(1.0), splat(checks[CORRECTION, m, column]))
        for k in range(m + 1):
            dd.put(band, m, k, 0, dd.tidy(dd.mul(dd.one_lane(factors, m, k, column), corrected)))
        if ridge:  # the trace of the hat matrix
            fitted = dd.add(fitted, squared_error(system, band, m, m, 0, False, spread)[0])

    error, bound = squared_error(system, curve, 0, degree, 0, True, spread)
    error, rounding = dd.two_sum(error[0], error[1]), first(bound)
    dof = _minus(dd.pair(float(rows)), fitted)
    variance = _over(error, dof)
    mass = dd.pair(float(rows))
    if moments[0, last, SQUARE]:
        mass = splat(moments[0, last, SQUARE]), splat(moments[1, last, SQUARE])
    place = last if origin else 0
    summed = splat(moments[0, place, TARGET]), splat(moments[1, place, TARGET])
    about_zero = splat(moments[0, 0, BAND]), splat(moments[1, 0, BAND])
    about_mean = _minus(about_zero, dd.mul(summed, _over(summed, mass)))
    figures = (
        first(dd.root(_over(dd.mul(variance, dd.pair(float(rows))), (mass[0], splat(0.0))))[0]),
        _explained(error, about_zero if origin else about_mean, rounding),
        _explained(error, about_mean, rounding),
        first(variance[0]),
        first(dof[0]),
    )

    noise_sd = dd.pair(known_sd) if known_sd else dd.root(variance)
    for m in range(size):
        for k in range(m + 1):
            dd.put(band, m, k, 0, dd.tidy(dd.mul(dd.get(band, m, k, 0), noise_sd)))
    in_powers = _times(band, powers)
    errors, covariance = np.zeros(size), np.zeros((size, size))
    right = (
        checks[CONDITION, degree, column] * EPSILON < DIGITS
        and max(rounding, TINY) < DIGITS * min(first(error[0]), first(about_mean[0]))
        and first(dof[0]) > _LEAST_DOF
    )
    for i in range(shift, size):
        for j in range(shift, i + 1):
            total = dd.pair(0.0)
            for m in range(i, size):
                total = dd.mul_add(dd.get(in_powers, m, i, 0), dd.get(in_powers, m, j, 0), total)
            covariance[i, j] = covariance[j, i] = first(total[0] + total[1])
            if i == j:
                errors[i] = first(dd.root(dd.tidy(total))[0])
        right = right and TINY < covariance[i, i] < 1 / TINY
    return right, figures, errors, covariance, curve, band
