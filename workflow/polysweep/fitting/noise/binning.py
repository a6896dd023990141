"""Passes over rows in any order, which sort them into spans of x."""

import numpy as np

from polysweep.arrays import Array
from polysweep.fitting.noise.compiled import kernel
from polysweep.fitting.solve.kernels.lanes import inline

COUNT, MASS, X, RESIDUAL, SQUARE = range(5)  # the totals of a bin
_TOGETHER = 16  # Searches that advance side by side, so that none waits for its own last step.


@inline
def _locate(starts: Array, x: Array) -> np.ndarray:
    """For each x, the index of the last of `starts` that is not above it; 0 if there is none."""
    found = np.zeros(x.size, np.intp)
    for first in range(0, x.size, _TOGETHER):
        stop, left = min(first + _TOGETHER, x.size), starts.size
        while left > 1:
            half = left // 2
            for row in range(first, stop):
                found[row] += half * (starts[found[row] + half] <= x[row])
            left -= half
    return found


@kernel
def bin_totals(starts: Array, x: Array, residuals: Array, sigma: Array, unit: float) -> Array:
    """[bin, total]. But for COUNT, rows weigh (unit/σ)². X is measured from the bin's start."""
    totals, bins = np.zeros((starts.size, 5)), _locate(starts, x)
    for row in range(x.size):
        at, residual = bins[row], residuals[row]
        gain = unit / sigma[row] if sigma.size else 1.0
        weight = gain * gain
        totals[at, COUNT] += 1.0
        totals[at, MASS] += weight
        totals[at, X] += weight * (x[row] - starts[at])
        totals[at, RESIDUAL] += weight * residual
        totals[at, SQUARE] += weight * residual * residual
    return totals
