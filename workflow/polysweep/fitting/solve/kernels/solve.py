"""From the moments to the weights of every (M, λ), with a lane for each λ.

In the basis φ, equation 1.4 is least where K a = b, with K = A + λ PᵀP. C takes the coefficients
a to the weights w, and P takes them to what is penalised. The system of degree M is the leading
block of the largest, so one K = L D Lᵀ for each λ serves every M: with Z = L⁻¹ and y = D⁻¹ Z b,
degree M adds y_M Z_M to the coefficients of degree M - 1.

Through the origin, φ_0 is a placeholder that is zero on every row, and φ_k is x T_(k-1).
"""

import numpy as np

from polysweep.arrays import Array
from polysweep.fitting.solve.kernels import double_double as dd
from polysweep.fitting.solve.kernels.double_double import Pair
from polysweep.fitting.solve.kernels.lanes import (
    WIDTH,
    Lanes,
    fabs,
    fma,
    inline,
    kernel,
    larger,
    load,
    splat,
    sqrt,
    store,
    take,
    unless_below,
)
from polysweep.fitting.solve.kernels.moments import BAND, TARGET, slope, twice_u

EPSILON = 2.0**-98  # The relative error of the moments and of the elimination, with a margin.
DIGITS = 1e-9  # Each weight is right to this fraction of itself,
FLOOR = 1e-7  # or of FLOOR max|t| / max|x|^i if that is larger, which allows for true zeros.
CURVE = 1e-11  # The fitted values are right to this fraction of t.
TINY = 1e-280  # Below this a double-double starts to underflow.
SAFE_RISK = 0.5  # The error bound may be this much of the error allowed.

RISK, CONDITION, CORRECTION = range(3)  # the checks that `solve` returns
_MINUS_LD, _OVER_D, _WEIGHT = range(3)  # its work: a row of -L D, 1/d, and the latest weights
_SCALE, _CARRIED, _ROUNDED = range(3)  # its bounds: sqrt(K_jj), and each weight's two error terms


@inline
def _zeros(rows: int, columns: int, lanes: int) -> Array:
    return np.zeros((2, rows, columns, lanes))


@kernel
def normal_equations(moments: Array, origin: bool) -> Array:
    """The lower triangle of [[A, b], [bᵀ, Σ τ²]], the same in every lane."""
    size, shift = moments.shape[1] - 1, int(origin)
    sums = _zeros(2 * size, 1, WIDTH)  # Σ f² T_k
    system = _zeros(size + 1, size + 1, WIDTH)
    for k in range(2 * size - 1):
        i, j = (k + 1) // 2, k % 2
        total = splat(moments[0, i, j]), splat(moments[1, i, j])
        if k > 1:
            total = dd.add(dd.scale(total, 2.0), dd.neg(dd.get(sums, j, 0, 0)))
        dd.put(sums, k, 0, 0, total)
    for i in range(size - shift):
        for j in range(i + 1):
            total = dd.add(dd.get(sums, i + j, 0, 0), dd.get(sums, i - j, 0, 0))
            dd.put(system, i + shift, j + shift, 0, dd.scale(total, 0.5))
        dd.put(
            system, size, i + shift, 0, (splat(moments[0, i, TARGET]), splat(moments[1, i, TARGET]))
        )
    dd.put(system, size, size, 0, (splat(moments[0, 0, BAND]), splat(moments[1, 0, BAND])))
    return system


@inline
def expand_basis(
    size: int, low: float, high: float, origin: bool, unit: float, centres: Array
) -> Array:
    """[k, i] is the coefficient in φ_k of the product of (x - z) / unit over the first i centres.

    It comes from Chebyshev's recurrence. Through the origin the first centre must be zero.
    """
    terms, shift = _zeros(size, size, WIDTH), int(origin)
    gain = slope(low, high)
    step = dd.tidy(dd.mul(gain, dd.pair(unit)))
    for i in range(shift, size):
        offset = twice_u(splat(centres[i]), low, gain)
        for k in range(i, size):
            if k == shift:
                value = dd.pair(unit if origin else 1.0)
            else:
                value = dd.mul(offset, dd.get(terms, k - 1, i, 0))
                if i:
                    value = dd.mul_add(step, dd.get(terms, k - 1, i - 1, 0), value)
                if k == shift + 1:
                    value = dd.scale(dd.tidy(value), 0.5)
                else:
                    value = dd.add(value, dd.neg(dd.get(terms, k - 2, i, 0)))
            dd.put(terms, k, i, 0, value)
    return terms


@kernel
def to_powers(size: int, low: float, high: float, origin: bool, unit: float) -> Array:
    """C transposed: [k, i] is the coefficient of (x / unit)^i in φ_k."""
    return expand_basis(size, low, high, origin, unit, np.zeros(size))


@kernel
def solve(
    system: Array,
    powers: Array,
    penalised: Array,
    free: int,
    origin: bool,
    lambdas: Array,
    strength: float,
    top_x: float,
    top_t: float,
) -> tuple[Array, Array, Array, Array]:
    """Fit every degree at `strength` times each λ. The first `free` powers go unpenalised.

    Returns, with λ padded to whole lanes:
        weights       [M, power, λ]
        coefficients  [2, M, k, λ]
        factors       [2, M, k, λ]: Z_M / sqrt(d_M), and y_M sqrt(d_M) in the last k
        checks        [RISK, M, λ]: the error bound over the error allowed; see SAFE_RISK
                      [CONDITION, M, λ]: how much the elimination can magnify an error in K
                      [CORRECTION, M, λ]: the relative error of that sqrt(d_M), which is a float64
    """
    size = powers.shape[1]
    padded = -(-lambdas.size // WIDTH) * WIDTH
    weights, checks = np.zeros((size, size, padded)), np.empty((CORRECTION + 1, size, padded))
    coefficients, factors = _zeros(size, size, padded), _zeros(size, size + 1, padded)
    # One allocation, as each costs a twentieth of a small solve. No entry is read before it is set.
    scratch = np.empty((5, 2, max(size, _WEIGHT, _ROUNDED) + 1, size + 1, WIDTH))
    penalty, lower, inverse, work = scratch[0], scratch[1], scratch[2], scratch[3]
    bound = scratch[4, 0]
    for i in range(size):
        for j in range(i + 1):
            total = dd.pair(0.0)
            for p in range(free, j + 1):
                total = dd.mul_add(dd.get(penalised, i, p, 0), dd.get(penalised, j, p, 0), total)
            dd.put(penalty, i, j, 0, dd.tidy(total))
    mass = system[0, int(origin), int(origin), 0] if size > origin else 1.0

    for lane in range(0, padded, WIDTH):
        lam = dd.mul((take(lambdas, lane, lambdas.size), splat(0.0)), dd.pair(strength))
        # K = L D Lᵀ, row by row. b is one more row, and its row of L is y.
        for i in range(size + 1):
            for j in range(min(i + 1, size)):
                total = dd.get(system, i, j, 0)
                if i < size:
                    total = dd.mul_add(lam, dd.get(penalty, i, j, 0), total)
                if origin and i == 0:
                    total = dd.pair(mass)
                if i == j:
                    store(bound, (_SCALE, i, 0), sqrt(fma(lam[0], TINY, larger(total[0], mass))))
                for p in range(j):
                    total = dd.mul_add(dd.get(work, _MINUS_LD, p, 0), dd.get(lower, j, p, 0), total)
                total = dd.two_sum(total[0], total[1])
                if i == j:
                    dd.put(work, _OVER_D, j, 0, dd.reciprocal(total))
                else:
                    dd.put(work, _MINUS_LD, j, 0, dd.neg(total))
                    dd.put(lower, i, j, 0, dd.tidy(dd.mul(total, dd.get(work, _OVER_D, j, 0))))

        # EPSILON reach carried bounds what the error of the sums does to a weight.
        reach, condition = sqrt(splat(system[0, size, size, 0])), splat(0.0)
        for m in range(size):
            # A negative pivot makes this NaN, which fails this degree and every higher one.
            high, low = dd.get(work, _OVER_D, m, 0)
            root = sqrt(high)
            store(checks, (CORRECTION, m, lane), (fma(-root, root, high) + low) / high * 0.5)
            # Row m of Z = L⁻¹. z_size is Σ |Z_mj| sqrt(K_jj).
            y, over_d, z_size = dd.get(lower, size, m, 0), root * root, splat(0.0)
            for j in range(m + 1):
                z = dd.pair(-1.0 if j == m else 0.0)
                for p in range(j, m):
                    z = dd.mul_add(dd.get(lower, m, p, 0), dd.get(inverse, p, j, 0), z)
                z = dd.neg(dd.tidy(z))
                dd.put(inverse, m, j, 0, z)
                dd.put(factors, m, j, lane, dd.mul(z, (root, splat(0.0))))
                a = dd.get(coefficients, m - 1, j, lane) if j < m else dd.pair(0.0)
                dd.put(coefficients, m, j, lane, dd.tidy(dd.mul_add(y, z, a)))
                z_size = fma(fabs(z[0]), load(bound, (_SCALE, j, 0)), z_size)
            store(factors, (0, m, size, lane), y[0] / root)
            reach = fma(fabs(y[0]), z_size, reach)
            condition = fma(z_size * z_size, over_d, condition)

            # From the coefficients to the weights. Adding w * 0 makes the risk of an overflow NaN.
            floor = FLOOR * top_t
            total_risk = condition * (EPSILON / CURVE)
            if m >= origin:
                total_risk = total_risk + TINY / abs(powers[0, m, m, 0])
            for i in range(m + 1):
                column, size_of_terms = dd.pair(0.0), splat(0.0)  # (C Zᵀ)_im
                for j in range(i, m + 1):
                    c, z = dd.get(powers, j, i, 0), dd.get(inverse, m, j, 0)
                    column = dd.mul_add(c, z, column)
                    size_of_terms = fma(fabs(c[0]), fabs(z[0]), size_of_terms)
                column = dd.two_sum(column[0], column[1])
                w, carried, rounded = dd.pair(0.0), splat(0.0), splat(0.0)
                if i < m:
                    w = dd.get(work, _WEIGHT, i, 0)
                    carried, rounded = load(bound, (_CARRIED, i, 0)), load(bound, (_ROUNDED, i, 0))
                w = dd.tidy(dd.mul_add(y, column, w))
                carried = fma(fabs(column[0]), z_size * over_d, carried)
                rounded = fma(size_of_terms, fabs(y[0]), rounded)
                dd.put(work, _WEIGHT, i, 0, w)
                store(bound, (_CARRIED, i, 0), carried)
                store(bound, (_ROUNDED, i, 0), rounded)
                error = fma(fma(reach, carried, rounded), EPSILON, TINY)
                store(weights, (m, i, lane), unless_below(w[0], error))
                total_risk = total_risk + error / (larger(fabs(w[0]), floor) * DIGITS) + w[0] * 0.0
                floor /= top_x
            store(checks, (RISK, m, lane), total_risk)
            store(checks, (CONDITION, m, lane), condition)
    return weights, coefficients, factors, checks


@inline
def squared_error(
    system: Array,
    coefficients: Array,
    row: int,
    degree: int,
    lane: int,
    targets: bool,
    spread: float,
) -> tuple[Pair, Lanes]:
    """Σ (y - τ)², or Σ y² without `targets`, and a bound on its rounding error.

    y is one `row` of the coefficients. `spread` bounds sqrt(Σ φ_k²) for every k.
    """
    last = system.shape[1] - 1
    total = dd.get(system, last, last, 0) if targets else dd.pair(0.0)
    reach = sqrt(total[0])
    for i in range(degree + 1):
        a = dd.get(coefficients, row, i, lane)
        half = dd.mul(dd.scale(dd.get(system, i, i, 0), 0.5), a)
        for j in range(i):
            half = dd.mul_add(dd.get(system, i, j, 0), dd.get(coefficients, row, j, lane), half)
        if targets:
            half = dd.add(half, dd.neg(dd.get(system, last, i, 0)))
        total = dd.mul_add(dd.scale(a, 2.0), half, total)
        reach = fma(fabs(a[0]), spread, reach)
    return total, reach * reach * EPSILON


@kernel
def squares(system: Array, coefficients: Array, targets: bool, spread: float) -> Array:
    """`squared_error` of every cell: [0, M, λ] is the sum, and [1, M, λ] the bound."""
    size = system.shape[1] - 1
    result = np.empty((2, size, coefficients.shape[3]))
    for lane in range(0, result.shape[2], WIDTH):
        for m in range(size):
            total, rounding = squared_error(system, coefficients, m, m, lane, targets, spread)
            store(result, (0, m, lane), total[0] + total[1])
            store(result, (1, m, lane), rounding)
    return result
