"""One pass over the rows, which leaves a few dozen sums: the moments.

Row n has basis functions φ_k = f T_k(u) and target τ = t unit/σ, where u is x mapped onto
[-1, 1], T_k is a Chebyshev polynomial, and f is unit/σ, times x for a fit through the origin.
The moments are an array [2, degree + 2, 3] of double-doubles:

          SQUARE        BAND            TARGET
    [0]   Σ φ_0²        Σ τ²            Σ φ_0 τ
    [k]   Σ φ_k²        Σ φ_k φ_(k-1)   Σ φ_k τ
    [-1]  Σ (unit/σ)²                   Σ τ unit/σ
          if there is a σ               if through the origin

As 2 T_i T_j = T_(i+j) + T_|i-j|, these give all of the chapter's A and T (exercise 1.1).
"""

import numpy as np

from polysweep.arrays import Array
from polysweep.fitting.solve.kernels import double_double as dd
from polysweep.fitting.solve.kernels.double_double import Pair
from polysweep.fitting.solve.kernels.lanes import (
    WIDTH,
    Lanes,
    binade,
    fabs,
    fma,
    inline,
    kernel,
    larger,
    live,
    splat,
    take,
)

BLOCK = 1 << 14  # Rows summed together. Fixed, so that the thread count cannot change a bit.
STEPS = 64  # Rows a lane adds up before its sums are tidied.
TILE = STEPS * WIDTH
SQUARE, BAND, TARGET = range(3)
_EVEN_PHI, _ODD_PHI, _TWICE_U, _TAU = range(4)  # what a tile holds for each row
_OFFSET = 3.0  # A sum starts from so many times the most that it can reach. See `_gather`.
_GRID = 6.0  # times the largest φ's binade: adding any φ to that leaves it in its own binade
_ROUNDING_ROOM = 1.01


@inline
def slope(low: float, high: float) -> Pair:
    """The slope of 2u against x."""
    return dd.scale(dd.reciprocal(dd.two_sum(splat(high), splat(-low))), 4.0)


@inline
def twice_u(x: Lanes, low: float, slope: Pair) -> Pair:
    return dd.tidy(dd.mul_add(dd.two_sum(x, splat(-low)), slope, dd.pair(-2.0)))


@inline
def _gather(a: Pair, b: Pair, total: Pair) -> Pair:
    """total + a b, for a total that is offset so far from zero that it stays within a factor 2.

    The subtraction is then exact, which halves the work of `mul_add`.
    """
    high = fma(a[0], b[0], total[0])
    low = fma(a[1], b[0], fma(a[0], b[1], fma(a[0], b[0], total[0] - high)))
    return high, total[1] + low


@inline
def _bank(sums: Array, i: int, j: int, total: Pair, offset: Lanes) -> None:
    dd.put(sums, i, j, 0, dd.add(dd.get(sums, i, j, 0), (total[0] - offset, total[1])))


@inline
def _snap(a: Pair, grid: Lanes) -> Pair:
    """The same number, with its high part a multiple of the last place of `grid`."""
    high = (a[0] + grid) - grid
    return high, (a[0] - high) + a[1]


@inline
def _next_chebyshev(u2: Pair, now: Pair, before: Pair, grid: Lanes) -> Pair:
    """2u now - before. All are snapped to one grid, on which sums need no error term."""
    shifted = grid - before[0]
    rough = fma(u2[0], now[0], shifted)
    low = fma(u2[0], now[0], shifted - rough) + fma(u2[1], now[0], fma(u2[0], now[1], -before[1]))
    high = rough + low
    return high - grid, low - (high - rough)


@inline
def _add_up(high: Array, low: Array) -> tuple[float, float]:
    """The sum of a few double-doubles, taken in order."""
    total = rest = 0.0
    for i in range(high.size):
        joined = total + high[i]
        part = joined - total
        rest += ((total - (joined - part)) + (high[i] - part)) + low[i]
        total = joined + rest
        rest -= total - joined
    return total, rest


@kernel
def merge(parts: Array) -> Array:
    """Add moments [part, 2, k, 3] in order."""
    total = np.empty((2, parts.shape[2], 3))
    for k in range(parts.shape[2]):
        for j in range(3):
            total[0, k, j], total[1, k, j] = _add_up(parts[:, 0, k, j], parts[:, 1, k, j])
    return total


@kernel
def sum_blocks(
    x: Array,
    t: Array,
    sigma: Array,
    low: float,
    high: float,
    unit: float,
    origin: bool,
    size: int,
    reach: float,
) -> Array:
    """The moments of each block of rows. `sigma` may be empty; `reach` bounds every |T_k(u)|."""
    blocks = np.empty((-(-x.size // BLOCK), 2, size + 1, 3))
    tile = np.empty((2, _TAU + 1, min(STEPS, x.size // WIDTH + 1) + 1, WIDTH))
    sums = np.empty((2, size + 1, 3, WIDTH))
    gain, zero = slope(low, high), splat(0.0)
    for block in range(blocks.shape[0]):
        for k in range(size + 1):
            for j in range(3):
                dd.put(sums, k, j, 0, (zero, zero))
        stop = min(x.size, (block + 1) * BLOCK)
        for first in range(block * BLOCK, stop, TILE):
            steps = -(-min(TILE, stop - first) // WIDTH)
            top_f, top_tau, mass, summed = zero, zero, (zero, zero), (zero, zero)
            for step in range(steps):
                row = first + step * WIDTH
                xs, used = take(x, row, stop), live(row, stop)
                f, tau = (used, zero), (used * take(t, row, stop), zero)
                if sigma.size:
                    f = dd.mul(f, dd.reciprocal((take(sigma, row, stop) * (1 / unit), zero)))
                    tau, mass = dd.mul(tau, f), dd.tidy(dd.mul_add(f, f, mass))
                if origin:
                    summed = dd.tidy(dd.mul_add(f, tau, summed))
                    f = dd.mul(f, (xs, zero))
                dd.put(tile, _EVEN_PHI, step, 0, f)
                dd.put(tile, _TWICE_U, step, 0, twice_u(xs, low, gain))
                dd.put(tile, _TAU, step, 0, tau)
                top_f, top_tau = larger(top_f, fabs(f[0])), larger(top_tau, fabs(tau[0]))
            _bank(sums, size, SQUARE, mass, zero)
            _bank(sums, size, TARGET, summed, zero)

            top = top_f * reach
            grid = _GRID * binade(_ROUNDING_ROOM * top)
            phi_phi, phi_tau = _OFFSET * steps * top * top, _OFFSET * steps * top * top_tau
            tau_tau = _OFFSET * steps * top_tau * top_tau
            square, band, target = (phi_phi, zero), (tau_tau, zero), (phi_tau, zero)
            for step in range(steps):
                f, tau = dd.get(tile, _EVEN_PHI, step, 0), dd.get(tile, _TAU, step, 0)
                square, band = _gather(f, f, square), _gather(tau, tau, band)
                target = _gather(f, tau, target)
                phi = dd.scale(dd.mul(f, dd.get(tile, _TWICE_U, step, 0)), 0.5)
                dd.put(tile, _EVEN_PHI, step, 0, _snap(f, grid))
                dd.put(tile, _ODD_PHI, step, 0, _snap(phi, grid))
            for k in range(size):
                now, other = (_ODD_PHI, _EVEN_PHI) if k % 2 else (_EVEN_PHI, _ODD_PHI)
                if k:
                    square, band, target = (phi_phi, zero), (phi_phi, zero), (phi_tau, zero)
                    for step in range(steps):
                        phi, before = dd.get(tile, now, step, 0), dd.get(tile, other, step, 0)
                        square, band = _gather(phi, phi, square), _gather(phi, before, band)
                        target = _gather(phi, dd.get(tile, _TAU, step, 0), target)
                        if k + 1 < size:
                            after = _next_chebyshev(
                                dd.get(tile, _TWICE_U, step, 0), phi, before, grid
                            )
                            dd.put(tile, other, step, 0, after)
                _bank(sums, k, SQUARE, square, phi_phi)
                _bank(sums, k, BAND, band, phi_phi if k else tau_tau)
                _bank(sums, k, TARGET, target, phi_tau)

        for k in range(size + 1):
            for j in range(3):
                blocks[block, 0, k, j], blocks[block, 1, k, j] = _add_up(
                    sums[0, k, j], sums[1, k, j]
                )
    return blocks
