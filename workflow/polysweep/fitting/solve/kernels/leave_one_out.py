"""Exact leave-one-out errors of every (M, λ), in one pass over the rows.

Left out, a row would have the residual r / (1 - h), where r and its leverage h are those of the
fit to all rows. With q_k the polynomials that `solve` leaves in its factors, degree M adds q_M² to
h and a multiple of q_M to the fit.
"""

import numpy as np

from polysweep.arrays import Array
from polysweep.fitting.solve.kernels.lanes import (
    WIDTH,
    Lanes,
    fma,
    inline,
    kernel,
    larger,
    live,
    load,
    splat,
    store,
    take,
)
from polysweep.fitting.solve.kernels.moments import slope, twice_u

STEPS = 32
TILE = STEPS * WIDTH
_AT_ONCE, _HALF = 8, 4  # So many steps are summed side by side, which hides the latency of each.
TOTAL, SQUARES, LEVERAGE = range(3)  # Σ d, Σ d² and the greatest h
_RESIDUAL, _H, _D, _REFERENCE_D, _Q = range(5)  # the state of each row; _Q is q_M


@inline
def _add_term(
    sums: tuple[Lanes, ...], phi: Array, k: int, step: int, factor: float
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    return (
        fma(load(phi, (k, step, 0)), factor, sums[0]),
        fma(load(phi, (k, step + 1, 0)), factor, sums[1]),
        fma(load(phi, (k, step + 2, 0)), factor, sums[2]),
        fma(load(phi, (k, step + 3, 0)), factor, sums[3]),
    )


@kernel
def leave_one_out(
    x: Array,
    t: Array,
    sigma: Array,
    low: float,
    high: float,
    unit: float,
    origin: bool,
    factors: Array,
    needed: int,
    scale: float,
    paired: bool,
) -> Array:
    """For each [λ, M]: Σ d, Σ d² and the greatest leverage.

    `factors` is [λ, M, k], and the first `needed` degrees are scored. d is the square of a
    left-out residual times `scale`; if `paired`, less that of the first λ's last degree.
    """
    count, size = factors.shape[0], factors.shape[1]
    sums = np.zeros((count, size, LEVERAGE + 1, WIDTH))
    phi = np.zeros((size + 1, STEPS, WIDTH))  # the last is τ
    state = np.zeros((STEPS, _Q + 1, WIDTH))
    gain, shift = slope(low, high), int(origin)
    for first in range(0, x.size, TILE):
        steps = -(-min(TILE, x.size - first) // (_AT_ONCE * WIDTH)) * _AT_ONCE
        for step in range(steps):
            row = first + step * WIDTH
            xs, f = take(x, row, x.size), live(row, x.size)
            if sigma.size:
                f = f * unit / take(sigma, row, x.size)
            store(phi, (size, step, 0), f * take(t, row, x.size) * scale)
            u2 = twice_u(xs, low, gain)[0]
            now = f * xs if origin else f
            before = now * u2 * 0.5
            for k in range(shift, size):
                store(phi, (k, step, 0), now)
                now, before = fma(u2, now, -before), now
            store(state, (step, _REFERENCE_D, 0), splat(0.0))

        for cell in range(count):
            for step in range(steps):
                store(state, (step, _RESIDUAL, 0), load(phi, (size, step, 0)))
                store(state, (step, _H, 0), splat(0.0))
            for m in range(needed):
                y = factors[cell, m, size] * scale
                total, spread = load(sums, (cell, m, TOTAL, 0)), load(sums, (cell, m, SQUARES, 0))
                top = load(sums, (cell, m, LEVERAGE, 0))
                for step in range(0, steps, _AT_ONCE):
                    first_four = last_four = (splat(0.0), splat(0.0), splat(0.0), splat(0.0))
                    for k in range(m + 1):
                        first_four = _add_term(first_four, phi, k, step, factors[cell, m, k])
                        last_four = _add_term(last_four, phi, k, step + _HALF, factors[cell, m, k])
                    for i in range(_HALF):
                        store(state, (step + i, _Q, 0), first_four[i])
                        store(state, (step + i + _HALF, _Q, 0), last_four[i])
                for step in range(steps):
                    q = load(state, (step, _Q, 0))
                    r = fma(q, -y, load(state, (step, _RESIDUAL, 0)))
                    h = fma(q, q, load(state, (step, _H, 0)))
                    left_out = r / (1.0 - h)
                    d = fma(left_out, left_out, -load(state, (step, _REFERENCE_D, 0)))
                    total, spread, top = total + d, fma(d, d, spread), larger(top, h)
                    store(state, (step, _RESIDUAL, 0), r)
                    store(state, (step, _H, 0), h)
                    store(state, (step, _D, 0), d)
                store(sums, (cell, m, TOTAL, 0), total)
                store(sums, (cell, m, SQUARES, 0), spread)
                store(sums, (cell, m, LEVERAGE, 0), top)
            if paired and cell == 0:
                for step in range(steps):
                    store(state, (step, _REFERENCE_D, 0), load(state, (step, _D, 0)))
    result = np.zeros((count, size, LEVERAGE + 1))
    for cell in range(count):
        for m in range(needed):
            for lane in range(WIDTH):
                result[cell, m, TOTAL] += sums[cell, m, TOTAL, lane]
                result[cell, m, SQUARES] += sums[cell, m, SQUARES, lane]
                result[cell, m, LEVERAGE] = max(
                    result[cell, m, LEVERAGE], sums[cell, m, LEVERAGE, lane]
                )
    return result
