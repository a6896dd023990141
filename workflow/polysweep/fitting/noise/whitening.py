"""Least squares in plain float64 under many kinds of noise at once, with a lane for each kind.

These fits only weigh the kinds and the degrees against each other. No weight comes from here.
"""

import numpy as np

from polysweep.arrays import Array
from polysweep.fitting.noise.compiled import kernel, ln
from polysweep.fitting.solve.kernels.lanes import (
    WIDTH,
    Lanes,
    fma,
    inline,
    load,
    splat,
    sqrt,
    store,
    take,
)

TILE = 32  # Levels that are whitened and folded into the triangle together.
NEVER_ZERO = 1e-280  # Added to a squared length, so that a column of zeros divides by nothing.


@inline
def _dot(tile: Array, i: int, j: int, rows: int) -> Lanes:
    even, odd = splat(0.0), splat(0.0)  # Two sums hide the latency of each.
    for row in range(0, rows, 2):
        even = fma(load(tile, (i, row, 0)), load(tile, (j, row, 0)), even)
        odd = fma(load(tile, (i, row + 1, 0)), load(tile, (j, row + 1, 0)), odd)
    return even + odd


@inline
def _fold_in(triangle: Array, tile: Array, rows: int) -> None:
    """Householder's reflections, which make the triangle that of its rows and the tile's."""
    for k in range(len(tile)):
        corner = load(triangle, (k, k, 0))
        length = sqrt(fma(corner, corner, _dot(tile, k, k, rows) + NEVER_ZERO))
        head = corner + length
        scale = -1.0 / (length * head)
        store(triangle, (k, k, 0), length)
        for j in range(k + 1, len(tile)):
            above = load(triangle, (k, j, 0))
            step = fma(head, above, _dot(tile, k, j, rows)) * scale
            store(triangle, (k, j, 0), -fma(step, head, above))
            for row in range(rows):
                store(
                    tile, (j, row, 0), fma(step, load(tile, (k, row, 0)), load(tile, (j, row, 0)))
                )


@kernel
def factorise(
    columns: Array, count: Array, mass: Array, variance: Array, common: Array, rho: Array
) -> tuple[Array, Array]:
    """Whiten `columns`, which is [basis function and then t, level], and take its QR factor.

    In units of one row's standard deviation, a level's mean has the noise a + e. The a have the
    variance `common`, and follow each other as AR(1) with `rho`. e is independent, with the
    variance (1 - common) / count. Kalman's filter makes that independent noise of variance 1.

    `variance` is [kind, level]. Returns each kind's R, and ln det of its correlation matrix.
    """
    (size, levels), kinds = columns.shape, rho.size
    triangles, ln_determinants = np.empty((kinds, size, size)), np.zeros(kinds)
    tile, lanes = np.empty((size, TILE, WIDTH)), np.empty((TILE, WIDTH))
    for first_kind in range(0, kinds, WIDTH):
        used = min(WIDTH, kinds - first_kind)
        triangle, expected = np.zeros((size, size, WIDTH)), np.zeros((size, WIDTH))
        share, carry = take(common, first_kind, kinds), take(rho, first_kind, kinds)
        doubt, fresh = share, share * (1.0 - carry * carry)  # variances of the next a
        for first in range(0, levels, TILE):
            rows, determinant = min(TILE, levels - first), splat(1.0)
            for lane in range(WIDTH):
                for row in range(rows):
                    lanes[row, lane] = variance[first_kind + min(lane, used - 1), first + row]
            for row in range(rows):
                level = first + row
                gain = sqrt(mass[level] / count[level] / load(lanes, (row, 0)))
                spread = doubt + (1.0 - share) * (1.0 / count[level])
                precision = 1.0 / spread
                trust, whiten = doubt * precision, sqrt(precision)
                for k in range(size):
                    guess = load(expected, (k, 0))
                    surprise = gain * columns[k, level] - guess
                    store(tile, (k, row, 0), surprise * whiten)
                    store(expected, (k, 0), carry * fma(trust, surprise, guess))
                doubt = fma(carry * carry, doubt * (1.0 - trust), fresh)
                determinant = determinant * (spread * count[level])
            if rows % 2:
                for k in range(size):
                    store(tile, (k, rows, 0), splat(0.0))
            _fold_in(triangle, tile, rows)
            store(lanes, (0, 0), determinant)
            for lane in range(used):
                ln_determinants[first_kind + lane] += ln(lanes[0, lane])
        for lane in range(used):
            for k in range(size):
                for j in range(size):
                    triangles[first_kind + lane, k, j] = triangle[k, j, lane]
    return triangles, ln_determinants


@kernel
def orthonormal(triangle: Array) -> Array:
    """[k, i] is the coefficient of basis function i in polynomial k: R⁻¹ transposed, less t."""
    size = len(triangle) - 1
    inverse = np.zeros((size, size))
    for k in range(size):
        inverse[k, k] = 1.0
        for j in range(k):
            for i in range(j + 1):
                inverse[k, i] -= triangle[j, k] * inverse[j, i]
        for i in range(k + 1):
            inverse[k, i] /= triangle[k, k]
    return inverse


@kernel
def coefficients(triangle: Array, terms: int) -> Array:
    """Of the fit with so many terms, as one row."""
    size = len(triangle) - 1
    found = np.zeros((1, size))
    for k in range(terms - 1, -1, -1):
        total = triangle[k, size]
        for j in range(k + 1, terms):
            total -= triangle[k, j] * found[0, j]
        found[0, k] = total / triangle[k, k]
    return found
